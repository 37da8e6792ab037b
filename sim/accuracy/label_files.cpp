// Data sets with a label file per picture, or a class per picture.

#include <map>
#include <pugixml.hpp>

#include "goldvec/sim/accuracy/dataset.hpp"
#include "goldvec/sim/image/image.hpp"

namespace goldvec {
namespace {

/// Calls visit(fields) for each line that has any, and names the file and line in any error.
template <class Visit>
void for_each_row(const fs::path& path, std::string_view separators, Visit visit) {
  const std::string text = read_file(path);
  int number = 0;
  for (const std::string_view line : located(path.string(), [&] { return lines_of(text); })) {
    ++number;
    std::vector<std::string_view> fields = split(line.starts_with('#') ? "" : line, separators);
    for (std::string_view& field : fields) field = trim(field);
    std::erase(fields, "");
    if (!fields.empty()) located(fmt::format("{}: line {}", path.string(), number), [&] { visit(fields); });
  }
}

LabelledPicture& add_picture(Dataset& dataset, const fs::path& file) {
  return dataset.pictures.emplace_back(LabelledPicture{file, std::ssize(dataset.pictures)});
}

std::map<fs::path, fs::path> by_stem(std::span<const fs::path> files) {
  std::map<fs::path, fs::path> found;
  for (const fs::path& file : files)
    require(found.try_emplace(file.stem(), file).second, "{}: another file has the same name but for its extension",
            file.string());
  return found;
}

}  // namespace

std::optional<Dataset> read_voc(const fs::path& path) {
  const std::vector<fs::path> labels = find_files(path, {"Annotations", "annotations", "."}, name_list("xml"));
  if (labels.empty()) return std::nullopt;
  const auto pictures = by_stem(find_files(path, {"JPEGImages", "images", ".", "../JPEGImages"}, kImageExtensions));
  Dataset dataset{.format = "VOC", .label_files = labels};
  for (const fs::path& label : labels) {
    located(label.string(), [&] {
      pugi::xml_document document;
      const pugi::xml_parse_result parsed = document.load_file(label.c_str());
      require(parsed && !document.child("annotation").empty(), "not VOC XML: {}",
              parsed ? "it has no <annotation>" : parsed.description());
      require(pictures.contains(label.stem()), "its picture is missing");
      LabelledPicture& picture = add_picture(dataset, pictures.at(label.stem()));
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
  const auto labels = by_stem(find_files(path, {"labels", ".", "../labels"}, name_list("txt")));
  const std::vector<fs::path> files = find_files(path, {"images", ".", "../images"}, kImageExtensions);
  if (std::none_of(files.begin(), files.end(), [&](const fs::path& file) { return labels.contains(file.stem()); }))
    return std::nullopt;
  Dataset dataset{"YOLO"};
  for (const fs::path& file : files) {
    LabelledPicture& picture = add_picture(dataset, file);
    // By this format's custom, a picture without objects may have no file.
    if (!labels.contains(file.stem())) continue;
    const Shape shape = image_shape(file);
    for_each_row(dataset.label_files.emplace_back(labels.at(file.stem())), " \t,;",
                 [&](std::span<const std::string_view> fields) {
                   require(fields.size() == 5, "expected class, centre x, centre y, width and height, not {} values",
                           fields.size());
                   const auto scaled = [&](int field, int pixels) {
                     const auto value = parse_number<double>(fields[field]);
                     require(value >= -0.5 && value <= 1.5, "{} is not a fraction of the picture", value);
                     return value * pixels;
                   };
                   const double width = scaled(3, shape.width);
                   const double height = scaled(4, shape.height);
                   picture.objects.push_back(
                       {dataset.category_for(std::to_string(parse_number<uint16_t>(fields[0]))),
                        {scaled(1, shape.width) - width / 2, scaled(2, shape.height) - height / 2, width, height}});
                 });
  }
  return dataset;
}

std::optional<Dataset> read_class_table(const fs::path& path) {
  if (extension_of(path) != "csv" && extension_of(path) != "tsv") return std::nullopt;
  Dataset dataset{.format = "CSV", .kind = HeadKind::classes, .label_files = {path}};
  std::optional<size_t> class_column;
  for_each_row(path, ",;\t\"", [&](std::span<const std::string_view> fields) {
    const auto file =
        std::find_if(fields.begin(), fields.end(), [](std::string_view field) { return has_image_extension(field); });
    // Titles and headings come before the first picture.
    if (dataset.pictures.empty() && file == fields.end()) {
      const auto heading = std::find_if(fields.begin(), fields.end(), [](std::string_view field) {
        return lower(field) == "class" || lower(field) == "label";
      });
      if (heading != fields.end()) class_column = heading - fields.begin();
      return;
    }
    require(file != fields.end() && fields.size() > 1, "expected a picture's file and its class");
    require(fields.size() == 2 || class_column.value_or(SIZE_MAX) < fields.size(),
            "of {} values, no heading 'class' or 'label' says which is the class", fields.size());
    const std::string_view label = fields[fields.size() > 2 ? *class_column : file == fields.begin() ? 1 : 0];
    add_picture(dataset, path.parent_path() / *file).objects.push_back({dataset.category_for(label)});
    require(dataset.categories.back().name.empty() == dataset.categories[0].name.empty(),
            "with '{}', some classes are whole numbers and some are not", printable(label));
  });
  return dataset;
}

std::optional<Dataset> read_class_folders(const fs::path& path) {
  if (!fs::is_directory(path)) return std::nullopt;
  std::vector<fs::path> folders(fs::directory_iterator(path), {});
  std::sort(folders.begin(), folders.end());
  Dataset dataset{"folders", HeadKind::classes};
  for (const fs::path& folder : folders) {
    for (const fs::path& file : find_files(folder, {"."}, kImageExtensions))
      add_picture(dataset, file).objects.push_back({dataset.category_for(folder.filename().string())});
  }
  return dataset.categories.size() > 1 ? std::optional(dataset) : std::nullopt;
}

}  // namespace goldvec
