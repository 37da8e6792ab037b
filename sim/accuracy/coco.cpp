// COCO's annotation and result files.

#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "goldvec/sim/accuracy/predictions.hpp"

namespace goldvec {
namespace {

template <class Use>
auto with_json(const fs::path& path, Use use) {
  const std::string text = read_file(path);
  return located(path.string(), [&] {
    try {
      // Masks are most of a COCO file, and are not needed.
      const auto keep = [](int, nlohmann::json::parse_event_t event, const nlohmann::json& value) {
        return event != nlohmann::json::parse_event_t::key || value != "segmentation";
      };
      return use(text.find("\"segmentation\"") == std::string::npos ? nlohmann::json::parse(text)
                                                                    : nlohmann::json::parse(text, keep));
    } catch (const nlohmann::json::exception& error) {
      reject("not COCO JSON: {}", error.what());
    }
  });
}

template <class Items>
std::map<int64_t, int> index_by_id(const Items& items) {
  std::map<int64_t, int> indices;
  for (const auto& item : items)
    require(indices.try_emplace(item.id, indices.size()).second, "the id {} is used twice", item.id);
  return indices;
}

int look_up(const std::map<int64_t, int>& indices, int64_t id, std::string_view key) {
  const auto found = indices.find(id);
  require(found != indices.end(), "{} {} is not in the data set", key, id);
  return found->second;
}

int look_up(const std::map<int64_t, int>& indices, const nlohmann::json& entry, const char* key) {
  return look_up(indices, entry.at(key).get<int64_t>(), std::string_view(key));
}

/// Labelling tools leave notes as JSON too.
std::vector<fs::path> annotation_files(const fs::path& folder) {
  for (const std::string_view subfolder : {".", "annotations"}) {
    std::vector<fs::path> files = find_files(folder, {subfolder}, name_list("json"));
    std::erase_if(files, [](const fs::path& file) { return read_file(file).find("\"images\"") == std::string::npos; });
    if (!files.empty()) return files;
  }
  return {};
}

fs::path picture_folder(const fs::path& annotations, const std::string& first_name) {
  const fs::path beside = fs::absolute(annotations).parent_path();
  const std::string stem = annotations.stem().string();
  // instances_val2017.json goes with val2017/.
  const std::string split_name = stem.substr(stem.rfind('_') + 1);
  for (const fs::path& base : {beside, beside.parent_path()}) {
    for (const fs::path& folder : {base / split_name, base / "images" / split_name, base / "images", base}) {
      if (fs::exists(folder / first_name)) return folder;
    }
  }
  return beside / "images";
}

/// A shard that found nothing cannot say which it is, so each empty file stands for one.
void require_every_shard(const std::set<std::string>& labels, size_t empty_files) {
  if (labels.empty()) return;
  const size_t count = Shard::parse(*labels.begin()).count;
  std::set<size_t> given;
  for (const std::string& label : labels) {
    const Shard shard = Shard::parse(label);
    require(shard.count == count, "the detections mix shards of {} and of {}", count, shard.count);
    given.insert(shard.index);
  }
  size_t missing = 0;
  while (given.contains(missing)) ++missing;
  require(given.size() + empty_files >= count,
          "the detections are of {} of {} shards, so the score would be too low; none is from shard {}/{}",
          given.size() + empty_files, count, missing, count);
}

}  // namespace

std::optional<Dataset> read_coco(const fs::path& path) {
  const std::vector<fs::path> files = extension_of(path) == "json" ? std::vector{path} : annotation_files(path);
  if (files.empty()) return std::nullopt;
  require(files.size() == 1, "{}: the folder holds {} JSON files; name the one with the labels", path.string(),
          files.size());
  return with_json(files[0], [&](const nlohmann::json& json) {
    Dataset dataset{.format = "COCO", .label_files = files};
    const auto by_id = [](const auto& a, const auto& b) { return a.id < b.id; };
    for (const auto& entry : json.at("categories")) dataset.categories.push_back({entry.at("id"), entry.at("name")});
    const fs::path folder = picture_folder(files[0], json.at("images").at(0).at("file_name"));
    for (const auto& entry : json["images"])
      dataset.pictures.push_back({folder / entry.at("file_name").get<std::string>(), entry.at("id")});
    std::sort(dataset.categories.begin(), dataset.categories.end(), by_id);
    std::sort(dataset.pictures.begin(), dataset.pictures.end(), by_id);
    const auto categories = index_by_id(dataset.categories);
    const auto pictures = index_by_id(dataset.pictures);
    for (const auto& entry : json.at("annotations")) {
      const auto kind = entry.value("iscrowd", 0) != 0 ? LabelledObject::Kind::crowd : LabelledObject::Kind::normal;
      dataset.pictures[look_up(pictures, entry, "image_id")].objects.push_back(
          {look_up(categories, entry, "category_id"), entry.at("bbox"), kind});
    }
    return dataset;
  });
}

std::vector<ResultRow> to_result_rows(const Dataset& dataset, const Predictions& predictions) {
  std::vector<ResultRow> rows;
  for (const auto& [picture, found] : predictions) {
    for (const auto& [category, score, box] : found) {
      const int64_t category_id = category == Prediction::kNoCategory ? category : dataset.categories[category].id;
      rows.push_back({static_cast<double>(dataset.pictures[picture].id), box[0], box[1], box[2], box[3], score,
                      static_cast<double>(category_id)});
    }
  }
  return rows;
}

Predictions from_result_rows(const Dataset& dataset, std::span<const ResultRow> rows) {
  auto categories = index_by_id(dataset.categories);
  categories.try_emplace(Prediction::kNoCategory, Prediction::kNoCategory);
  const auto pictures = index_by_id(dataset.pictures);
  Predictions predictions;
  for (size_t picture = 0; picture < dataset.pictures.size(); ++picture) predictions.try_emplace(picture);
  for (const ResultRow& row : rows) {
    require(std::all_of(row.begin(), row.end(), [](double value) { return std::abs(value) < 0x1p53; }),
            "a detection holds a NaN or too large a number");
    const auto& [picture, left, top, width, height, score, category] = row;
    predictions[look_up(pictures, std::llround(picture), std::string_view("image_id"))].push_back(
        {look_up(categories, std::llround(category), std::string_view("category_id")),
         score,
         {left, top, width, height}});
  }
  return predictions;
}

void write_predictions(const fs::path& path, const Dataset& dataset, const Predictions& predictions, Shard shard) {
  const std::string origin = shard.count > 1 ? fmt::format(R"(, "shard": "{}/{}")", shard.index, shard.count) : "";
  std::vector<std::string> lines;
  for (const ResultRow& row : to_result_rows(dataset, predictions)) {
    lines.push_back(fmt::format(R"({{"image_id": {:.0f}, "category_id": {:.0f}, "bbox": [{}], "score": {}{}}})", row[0],
                                row[6], fmt::join(std::span(row).subspan(1, 4), ", "), row[5], origin));
  }
  write_file(path, fmt::format("[\n{}\n]\n", fmt::join(lines, ",\n")), FileKind::detections);
}

Predictions read_predictions(std::span<const fs::path> paths, const Dataset& dataset) {
  std::vector<ResultRow> rows;
  std::map<double, const fs::path*> file_of_picture;
  std::set<std::string> shards;
  std::set<fs::path> empty_files;
  for (const fs::path& path : paths) {
    with_json(path, [&](const nlohmann::json& json) {
      if (json.empty()) empty_files.insert(fs::canonical(path));
      for (const auto& entry : json) {
        if (entry.contains("shard")) shards.insert(entry["shard"].get<std::string>());
        const Rectangle box = entry.at("bbox");
        rows.push_back(
            {entry.at("image_id"), box[0], box[1], box[2], box[3], entry.at("score"), entry.at("category_id")});
        require(file_of_picture.try_emplace(rows.back()[0], &path).first->second == &path,
                "an earlier file has detections for the same pictures");
      }
    });
  }
  require_every_shard(shards, empty_files.size());
  return from_result_rows(dataset, rows);
}

}  // namespace goldvec
