#pragma once

#include <optional>

#include "goldvec/sim/graph/graph.hpp"
#include "goldvec/sim/support/files.hpp"

namespace goldvec {

/// Left, top, width and height, in pixels.
using Rectangle = std::array<double, 4>;

struct LabelledObject {
  /// The last two count neither as found nor as missed. A crowd may absorb any number of detections.
  enum class Kind { normal, crowd, difficult };

  int class_index;
  Rectangle box{};  ///< unused in a classification set
  Kind kind = Kind::normal;
};

struct LabelledPicture {
  fs::path file;
  int64_t id;
  std::vector<LabelledObject> objects{};
};

struct Category {
  int64_t id;
  std::string name;  ///< empty if the labels give only numbers
};

struct Dataset {
  std::string_view format;
  HeadKind kind = HeadKind::boxes;
  std::vector<Category> categories{};
  std::vector<LabelledPicture> pictures{};  ///< in order of id

  std::vector<fs::path> label_files{};

  /// A COCO JSON file, a CSV of file and class, or a folder of: one such JSON file, VOC XML, YOLO text labels, or a
  /// subfolder of pictures per class.
  static Dataset read(const fs::path& path);

  /// The index of the category with this name or number, which is added if it is new.
  int category_for(std::string_view label);
};

/// Each returns nothing if `path` is not of its kind.
std::optional<Dataset> read_coco(const fs::path& path);
std::optional<Dataset> read_voc(const fs::path& path);
std::optional<Dataset> read_yolo_labels(const fs::path& path);
std::optional<Dataset> read_class_table(const fs::path& path);
std::optional<Dataset> read_class_folders(const fs::path& path);

/// The files with one of `extensions` in the first of `folder`'s `subfolders` that has any; "." is the folder itself.
std::vector<fs::path> find_files(const fs::path& folder, std::initializer_list<std::string_view> subfolders,
                                 std::span<const std::string_view> extensions);

/// For each of a network's classes, its category in a data set, if it has one.
struct ClassMap {
  std::vector<std::optional<int>> category_of;
  std::string assumption{};  ///< what had to be assumed, or left out, to match the classes

  ClassMap(const NetworkInfo& network, const Dataset& dataset);
};

}  // namespace goldvec
