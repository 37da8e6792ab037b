// Data sets with a label file per picture, or a class per picture.

#include <map>
#include <pugixml.hpp>

#include "goldvec/sim/accuracy/dataset.hpp"
#include "goldvec/sim/image/image.hpp"
#include "goldvec/sim/support/table_file.hpp"

namespace goldvec {
namespace {

/// Visits each line that is not a comment, and names the file and line in any error.
template <class Visit>
void for_each_line(const fs::path& path, Visit visit) {
  const std::string text = read_file(path);
  int number = 0;
  for (const std::string_view line : located(path.string(), [&] { return lines_of(text); })) {
    ++number;
    if (!is_comment(line)) located(fmt::format("{}: line {}", path.string(), number), [&] { visit(line); });
  }
}

LabelledPicture& add_picture(Dataset& dataset, const fs::path& file) {
  return dataset.pictures.emplace_back(LabelledPicture{file, std::ssize(dataset.pictures)});
}

/// Pairs pictures with their label files.
class FilesByStem {
 public:
  explicit FilesByStem(std::span<const fs::path> files) {
    for (const fs::path& file : files) files_.emplace(lower(file.stem().string()), file);
  }

  /// The file named as `other` is, but for its extension; failing that, in another letter case. Null if there is none.
  const fs::path* partner_of(const fs::path& other) const {
    const auto [first, last] = files_.equal_range(lower(other.stem().string()));
    const auto is_exact = [&](const auto& entry) { return entry.second.stem() == other.stem(); };
    const auto exact = std::count_if(first, last, is_exact);
    require((exact > 0 ? exact : std::distance(first, last)) <= 1, "{}: more than one file goes with it",
            other.string());
    return first == last ? nullptr : &(exact > 0 ? std::find_if(first, last, is_exact) : first)->second;
  }

 private:
  std::multimap<std::string, fs::path> files_;
};

void add_yolo_object(std::span<const std::string_view> fields, Shape shape, Dataset& dataset) {
  require(fields.size() == 5, "expected class, centre x, centre y, width and height, not {} values", fields.size());
  // NumPy writes class 1 as 1.000e+00.
  const auto number = parse_number<double>(fields[0]);
  require(number >= 0 && number <= UINT16_MAX && number == std::floor(number), "{} is not the number of a class",
          number);
  const auto scaled = [&](int field, double lowest, int pixels) {
    const auto value = parse_number<double>(fields[field]);
    require(value >= lowest && value <= 1.5, "{} is not a fraction of the picture", value);
    return value * pixels;
  };
  const double width = scaled(3, 0, shape.width);
  const double height = scaled(4, 0, shape.height);
  dataset.pictures.back().objects.push_back(
      {dataset.category_for(std::to_string(static_cast<int>(number))),
       {scaled(1, -0.5, shape.width) - width / 2, scaled(2, -0.5, shape.height) - height / 2, width, height}});
}

bool names_a_picture(std::string_view cell) { return has_image_extension(cell); }
bool heads_the_classes(std::string_view cell) { return lower(cell) == "class" || lower(cell) == "label"; }

/// A class table's cells, parted by the separator that sets a picture or the classes' heading apart.
std::vector<std::string_view> class_table_cells(std::string_view line) {
  for (const char separator : {'\t', ';'}) {
    std::vector<std::string_view> cells = cells_of(line, separator);
    if (cells.size() > 1 && (std::any_of(cells.begin(), cells.end(), names_a_picture) ||
                             std::any_of(cells.begin(), cells.end(), heads_the_classes)))
      return cells;
  }
  return cells_of(line, ',');
}

std::string_view class_in(std::vector<std::string_view> cells, std::optional<size_t> column) {
  if (column) {
    require(*column < cells.size() && !cells[*column].empty(), "the picture has no class");
    return cells[*column];
  }
  std::erase(cells, "");
  require(cells.size() > 1, "the picture has no class");
  require(cells.size() == 2, "of {} values, no heading 'class' or 'label' says which is the class", cells.size());
  return cells[names_a_picture(cells[0]) ? 1 : 0];
}

}  // namespace

std::optional<Dataset> read_voc(const fs::path& path) {
  std::vector<fs::path> labels = find_files(path, {"Annotations", "annotations", "."}, name_list("xml"));
  if (labels.empty()) return std::nullopt;
  const FilesByStem pictures(find_files(path, {"JPEGImages", "images", ".", "../JPEGImages"}, kImageExtensions));
  std::erase_if(labels, [&](const fs::path& file) {
    return pictures.partner_of(file) == nullptr && read_file(file).find("<annotation") == std::string::npos;
  });
  if (labels.empty()) return std::nullopt;
  Dataset dataset{.format = "VOC", .label_files = labels};
  for (const fs::path& label : labels) {
    const std::string text = read_file(label);
    located(label.string(), [&] {
      pugi::xml_document document;
      const pugi::xml_parse_result parsed = document.load_buffer(text.data(), text.size());
      require(parsed, "byte {}: not XML: {}", parsed.offset, parsed.description());
      require(!document.child("annotation").empty(), "not VOC XML: it has no <annotation>");
      const fs::path* file = pictures.partner_of(label);
      require(file != nullptr, "its picture is missing");
      LabelledPicture& picture = add_picture(dataset, *file);
      for (const pugi::xml_node object : document.child("annotation").children("object")) {
        const auto edge = [&](const char* name) {
          return located(name, [&] { return parse_number<double>(trim(object.child("bndbox").child_value(name))); });
        };
        // VOC counts pixels from 1, and includes both ends.
        const Rectangle box{edge("xmin") - 1, edge("ymin") - 1, edge("xmax") - edge("xmin") + 1,
                            edge("ymax") - edge("ymin") + 1};
        const auto kind = trim(object.child_value("difficult")) == "1" ? LabelledObject::Kind::difficult
                                                                       : LabelledObject::Kind::normal;
        picture.objects.push_back({dataset.category_for(trim(object.child_value("name"))), box, kind});
      }
    });
  }
  return dataset;
}

std::optional<Dataset> read_yolo_labels(const fs::path& path) {
  const FilesByStem labels(find_files(path, {"labels", ".", "../labels"}, name_list("txt")));
  const std::vector<fs::path> files = find_files(path, {"images", ".", "../images"}, kImageExtensions);
  if (std::none_of(files.begin(), files.end(), [&](const fs::path& file) { return labels.partner_of(file); }))
    return std::nullopt;
  Dataset dataset{"YOLO"};
  for (const fs::path& file : files) {
    add_picture(dataset, file);
    // By this format's custom, a picture without objects may have no file.
    const fs::path* label = labels.partner_of(file);
    if (label == nullptr) continue;
    const Shape shape = image_shape(file);
    for_each_line(dataset.label_files.emplace_back(*label), [&](std::string_view line) {
      const std::vector<std::string_view> fields = split(line.substr(0, line.find('#')), " \t,;");
      if (!fields.empty()) add_yolo_object(fields, shape, dataset);
    });
  }
  return dataset;
}

std::optional<Dataset> read_class_table(const fs::path& path) {
  if (extension_of(path) != "csv" && extension_of(path) != "tsv") return std::nullopt;
  Dataset dataset{.format = "CSV", .kind = HeadKind::classes, .label_files = {path}};
  std::optional<size_t> class_column;
  for_each_line(path, [&](std::string_view line) {
    if (split(line, ",;\t\" ").empty()) return;
    const std::vector<std::string_view> cells = class_table_cells(line);
    const auto file = std::find_if(cells.begin(), cells.end(), names_a_picture);
    // Titles and headings come before the first picture.
    if (dataset.pictures.empty() && !class_column && file == cells.end()) {
      const auto heading = std::find_if(cells.begin(), cells.end(), heads_the_classes);
      if (heading != cells.end() && std::ssize(cells) - std::count(cells.begin(), cells.end(), "") > 1)
        class_column = heading - cells.begin();
      return;
    }
    require(file != cells.end(), "expected a JPEG or PNG file and its class");
    const std::string label = unescaped(class_in(cells, class_column));
    add_picture(dataset, path.parent_path() / unescaped(*file)).objects.push_back({dataset.category_for(label)});
    require(dataset.categories.back().name.empty() == dataset.categories[0].name.empty(),
            "with '{}', some classes are whole numbers and some are not", printable(label));
  });
  return dataset;
}

std::optional<Dataset> read_class_folders(const fs::path& path) {
  if (!fs::is_directory(path)) return std::nullopt;
  std::vector<fs::path> folders(fs::directory_iterator(path), {});
  std::erase_if(folders, [](const fs::path& folder) { return folder.filename().string().starts_with('.'); });
  std::sort(folders.begin(), folders.end());
  Dataset dataset{"folders", HeadKind::classes};
  for (const fs::path& folder : folders) {
    for (const fs::path& file : find_files(folder, {"."}, kImageExtensions))
      add_picture(dataset, file).objects.push_back({dataset.category_for(folder.filename().string())});
  }
  return dataset.categories.size() > 1 ? std::optional(dataset) : std::nullopt;
}

}  // namespace goldvec
