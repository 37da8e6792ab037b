// What the library that is built from a design offers to goldvec.
#pragma once

#include <cstddef>
#include <cstdint>

namespace goldvec::rtl {

struct PortEntry {
  const char* name;
  void* value;  ///< little-endian, and zero above `bits`
  int bits;
  bool is_input;
};

/// Those that return text return null, or why the design stopped the simulation.
struct Entries {
  /// Registers that nothing initialises get random values from `seed`. The design's files lie in `folder`.
  void* (*create)(int seed, const char* folder);
  void (*destroy)(void* design);
  const PortEntry* (*ports)(void* design, size_t* count);
  const char* (*evaluate)(void* design);
  /// From now on, each evaluation is a step of the waveform. Only a build for waveforms has it.
  const char* (*record)(void* design, const char* path);
};

inline constexpr const char* kEntriesSymbol = "goldvec_entries";

}  // namespace goldvec::rtl
