#pragma once

#include <string_view>

namespace goldvec::text {

/// What a label or heading says of its values.
enum class Role {
  data,
  index,      ///< counts the rows, and so must count them rightly
  position,   ///< such as a row or channel, if it counts like one
  aside,      ///< times, side signals and a simulator's own figures
  reference,  ///< what the bench expected, which is never what the device gave
  handshake,  ///< a row counts only where this is 1
};

/// `label` is in lower case.
Role role_of(std::string_view label);

/// Whether the words are a unit of time.
bool is_time_unit(std::string_view words);

/// A handshake's label without its own name: "m_axis_" for "m_axis_tvalid".
std::string_view stream_of(std::string_view label);

/// Whether the line names the probes of a capture by Vivado's ILA.
bool is_ila_heading(std::string_view line);

/// Whether it is the last line that a simulator prints before the bench does, and so heads no columns.
bool starts_simulation(std::string_view line);
bool ends_simulation(std::string_view line);

/// Whether the words, after a value, only say that it is the last.
bool is_end_mark(std::string_view words);

}  // namespace goldvec::text
