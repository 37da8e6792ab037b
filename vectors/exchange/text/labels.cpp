#include "goldvec/vectors/exchange/text/labels.hpp"

#include "goldvec/sim/support/names.hpp"

namespace goldvec::text {
namespace {

constexpr auto kHandshakes = name_list("tvalid", "tready", "valid", "ready", "vld", "rdy");
constexpr auto kReferences =
    name_list("exp", "expect", "expected", "gold", "golden", "ref", "reference", "want", "wanted");
constexpr auto kIndices = name_list("i", "idx", "index", "addr", "address");
constexpr auto kPositions =
    name_list("j", "k", "n", "r", "c", "x", "y", "h", "w", "row", "col", "column", "ch", "chan", "channel", "filter",
              "pixel", "pix", "case", "frame", "layer", "sample", "beat", "word", "count", "cnt");
constexpr auto kAsides =
    name_list("t", "time", "cycle", "cycles", "cyc", "clk", "clock", "iteration", "errors", "warnings", "line", "last",
              "tlast", "keep", "tkeep", "strb", "tstrb", "tuser", "tid", "tdest", "trigger", "gap", "stall");

/// The runs of letters, without any bit range at the end.
std::vector<std::string_view> words_of(std::string_view label) {
  return split(label.substr(0, label.find('[')), " \t_/.:=-*$@#()0123456789");
}

template <class Names>
bool is_among(const Names& names, std::string_view word) {
  return std::count(names.begin(), names.end(), word) > 0;
}

}  // namespace

Role role_of(std::string_view label) {
  std::vector<std::string_view> words = words_of(label);
  // A port's direction, as in valid_o or valid_out, and a unit, as in time_ns, say nothing of its role.
  const bool has_suffix = words.size() > 1 && label.find('_') != std::string_view::npos &&
                          (is_among(name_list("i", "o", "in", "out"), words.back()) || is_time_unit(words.back()));
  if (has_suffix) words.pop_back();
  if (words.empty()) return Role::data;
  // A hierarchy's names belong to the design, and only the last part to the signal.
  const std::vector<std::string_view> own = words_of(label.substr(label.find_last_of("/.") + 1));
  if (std::any_of(own.begin(), own.end(), [](std::string_view word) { return is_among(kReferences, word); }))
    return Role::reference;
  if (is_among(kHandshakes, words.back())) return Role::handshake;
  if (is_among(kIndices, words.back())) return Role::index;
  // "y0" and "y1" are outputs, not rows.
  if (is_among(kPositions, words.back()) && std::isdigit(static_cast<unsigned char>(label.back())) == 0)
    return Role::position;
  return is_among(kAsides, words.back()) || label.starts_with("sample in ") ? Role::aside : Role::data;
}

bool is_ila_heading(std::string_view line) {
  constexpr std::string_view kFirstName = "sample in buffer";
  const auto is_same_letter = [](char wanted, char given) { return wanted == (given | 0x20); };
  line.remove_prefix(line.starts_with('"') ? 1 : 0);
  return line.size() >= kFirstName.size() &&
         std::equal(kFirstName.begin(), kFirstName.end(), line.begin(), is_same_letter);
}

bool starts_simulation(std::string_view line) {
  return is_among(name_list("run -all", "run all", "Generating csim.exe"), trim(line));
}

bool ends_simulation(std::string_view line) {
  return line.find("$finish") != std::string_view::npos || line.find("$stop") != std::string_view::npos;
}

bool is_end_mark(std::string_view words) {
  return is_among(name_list("last", "tlast", "done", "end", "eof", "eol"), words);
}

bool is_time_unit(std::string_view words) {
  return is_among(name_list("fs", "ps", "ns", "us", "ms", "s"), words.substr(0, words.find(' ')));
}

std::string_view stream_of(std::string_view label) {
  for (const std::string_view name : kHandshakes) {
    if (const size_t found = label.rfind(name); found != std::string_view::npos) return label.substr(0, found);
  }
  return label;
}

}  // namespace goldvec::text
