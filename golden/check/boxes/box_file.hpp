#pragma once

#include <array>
#include <optional>

#include "goldvec/sim/graph/graph.hpp"

namespace goldvec {

struct Box {
  int class_index = 0;
  double score = 0;
  std::array<double, 4> corners{};  ///< x1, y1, x2, y2
};

/// The detections that a board or its software printed.
struct BoxFile {
  /// By the name of their picture, which is empty where the file gives none.
  std::vector<std::pair<std::string, std::vector<Box>>> pictures;
  /// How far printing may have moved a value.
  double score_error = 0;
  double corner_error = 0;
};

/// Whether it is JSON, or a table with the headings of a score and a box.
bool is_box_file(const fs::path& path);

/// Reads a table with headings, what `detect --json` prints, or lines of such JSON. Classes are numbers or names.
BoxFile read_box_file(const fs::path& path, const NetworkInfo& network);

}  // namespace goldvec
