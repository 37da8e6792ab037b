#include "goldvec/sim/accuracy/dataset.hpp"

#include <map>

#include "goldvec/sim/import/darknet/builtin.hpp"

namespace goldvec {
namespace {

/// COCO and VOC spell some of the same classes differently.
std::string canonical_class(std::string_view name) {
  static const std::map<std::string, std::string> kSynonyms{
      {"aeroplane", "airplane"}, {"motorbike", "motorcycle"}, {"sofa", "couch"}, {"tvmonitor", "tv"}};
  std::string letters = lower(name);
  std::erase_if(letters, [](char c) { return c == ' ' || c == '_' || c == '-'; });
  return kSynonyms.contains(letters) ? kSynonyms.at(letters) : letters;
}

constexpr std::string_view kVocNames =
    "aeroplane bicycle bird boat bottle bus car cat chair cow diningtable dog horse motorbike person pottedplant sheep "
    "sofa train tvmonitor";

}  // namespace

std::vector<fs::path> find_files(const fs::path& folder, std::initializer_list<std::string_view> subfolders,
                                 std::span<const std::string_view> extensions) {
  for (const std::string_view name : subfolders) {
    std::vector<fs::path> files =
        fs::is_directory(folder / name) ? list_folder(folder / name, extensions) : std::vector<fs::path>{};
    if (!files.empty()) return files;
  }
  return {};
}

int Dataset::category_for(std::string_view label) {
  const bool numeric = !label.empty() && label.find_first_not_of("0123456789") == std::string_view::npos;
  const Category wanted =
      numeric ? Category{parse_number<int32_t>(label), ""} : Category{std::ssize(categories), std::string(label)};
  const auto same = [&](const Category& known) {
    return known.name == wanted.name && (!numeric || known.id == wanted.id);
  };
  const auto index = std::find_if(categories.begin(), categories.end(), same) - categories.begin();
  if (index == std::ssize(categories)) categories.push_back(wanted);
  return static_cast<int>(index);
}

Dataset Dataset::read(const fs::path& path) {
  require(fs::exists(path), "{}: no such file or folder", path.string());
  for (const auto reader : {read_coco, read_voc, read_yolo_labels, read_class_table, read_class_folders}) {
    std::optional<Dataset> dataset = reader(path);
    if (!dataset) continue;
    require(!dataset->pictures.empty(), "{}: the data set has no pictures", path.string());
    return std::move(*dataset);
  }
  reject("{}: found no COCO JSON, VOC XML, YOLO text labels, CSV of classes or folders of classes", path.string());
}

ClassMap::ClassMap(const NetworkInfo& network, const Dataset& dataset) {
  require(!network.heads.empty() && network.heads[0].kind == dataset.kind, "the labels are {}, which {} does not give",
          name_of(dataset.kind), network.name);
  const int classes = network.heads[0].classes;
  const std::vector<Category>& categories = dataset.categories;
  category_of.resize(classes);
  if (std::all_of(categories.begin(), categories.end(),
                  [](const Category& category) { return category.name.empty(); })) {
    for (int i = 0; i < std::ssize(categories); ++i) {
      require(categories[i].id < classes, "the labels use class {}, but the network has {} classes", categories[i].id,
              classes);
      category_of[categories[i].id] = i;
    }
    return;
  }
  const std::string coco = darknet::coco_names();
  std::vector<std::string_view> class_names(network.class_names.begin(), network.class_names.end());
  if (class_names.empty() && dataset.format == "COCO" && std::ssize(categories) == classes) {
    assumption = "The network has no class names, so its classes are taken to be the categories in order of id.";
    for (int i = 0; i < classes; ++i) category_of[i] = i;
    return;
  }
  if (class_names.empty()) {
    require(classes == 20 || classes == 80,
            "the labels name their classes, but the network does not; quantize it with --names");
    class_names = classes == 20 ? split(kVocNames, " ") : split(coco, "\n");
    assumption = fmt::format("The network has no class names, so its {} classes are taken to be {}'s.", classes,
                             classes == 20 ? "VOC" : "COCO");
  }
  std::map<std::string, int> by_name;
  for (int i = 0; i < std::ssize(categories); ++i) by_name[canonical_class(categories[i].name)] = i;
  for (int i = 0; i < std::min<ptrdiff_t>(classes, std::ssize(class_names)); ++i) {
    if (const auto found = by_name.find(canonical_class(class_names[i])); found != by_name.end())
      category_of[i] = found->second;
  }
  require(std::count(category_of.begin(), category_of.end(), std::nullopt) < classes,
          "the network and the labels have no class name in common");
  std::vector<std::string> unknown;
  for (int i = 0; i < std::ssize(categories); ++i) {
    if (std::count(category_of.begin(), category_of.end(), i) == 0) unknown.push_back(categories[i].name);
  }
  if (unknown.empty()) return;
  const std::string listed = printable(fmt::format("'{}'", fmt::join(unknown, "', '")));
  // A detector may well know fewer classes than are labelled, but a classifier must answer for every picture.
  require(dataset.kind == HeadKind::boxes, "the labels use {}, which the network's class names lack", listed);
  assumption += fmt::format("{}Labels that the network's class names lack are left out: {}",
                            assumption.empty() ? "" : " ", listed);
}

}  // namespace goldvec
