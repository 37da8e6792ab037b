#include "goldvec/golden/check/boxes/box_file.hpp"

#include <fstream>
#include <nlohmann/json.hpp>

#include "goldvec/sim/support/table_file.hpp"

namespace goldvec {
namespace {

// The headings that stand for each column.
constexpr std::string_view kScore = "score confidence conf prob probability";
constexpr std::string_view kClass = "class class_id class_index cls label name";
constexpr std::string_view kPicture = "image picture case file filename";
constexpr std::array<std::string_view, 4> kCorners{"x1 xmin x_min left", "y1 ymin y_min top", "x2 xmax x_max right",
                                                   "y2 ymax y_max bottom"};
constexpr std::array<std::string_view, 2> kCentre{"cx x_center center_x", "cy y_center center_y"};
constexpr std::array<std::string_view, 2> kSize{"w width", "h height"};

bool is_json(const fs::path& path) { return extension_of(path) == "json" || extension_of(path) == "jsonl"; }

std::optional<std::string_view> cell_under(const TableRow& row, std::string_view headings) {
  for (const std::string_view heading : split(headings, " ")) {
    if (const auto found = row.cells.find(std::string(heading)); found != row.cells.end()) return found->second;
  }
  return std::nullopt;
}

std::string_view needed_cell(const TableRow& row, std::string_view headings) {
  const std::optional<std::string_view> cell = cell_under(row, headings);
  require(cell.has_value(), "there is no value under any of the headings {}", fmt::join(split(headings, " "), ", "));
  return *cell;
}

/// The heading of the scores, if one of the first lines has it beside that of a box's side.
std::optional<std::string> score_heading(const fs::path& path) {
  std::string start(4096, '\n');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  start = lower(start);
  for (const std::string_view line : split(start, "\r\n")) {
    const std::vector<std::string_view> words = split(line, ",;\t \"\xEF\xBB\xBF");
    const auto find = [&](std::string_view headings) {
      return std::ranges::find_first_of(words, split(headings, " "));
    };
    const bool has_side = find(kCorners[2]) != words.end() || find(kSize[0]) != words.end();
    if (!is_comment(line) && has_side && find(kScore) != words.end()) return std::string(*find(kScore));
  }
  return std::nullopt;
}

/// The unit of the last decimal place that any of the values uses. Software may cut the rest off, or round it.
double last_place(std::span<const double> values, int fewest_places) {
  constexpr int kMostPlaces = 6;
  int places = fewest_places;
  const auto has_more = [&](double value) {
    const double scaled = value * std::pow(10, places);
    return std::abs(scaled - std::round(scaled)) > 1e-6;
  };
  while (places < kMostPlaces && std::ranges::any_of(values, has_more)) ++places;
  return std::pow(10, -places);
}

class BoxFileReader {
 public:
  explicit BoxFileReader(const NetworkInfo& network) : network_(network) {}

  void add_row(const TableRow& row) {
    const auto number = [&](std::string_view headings) {
      // A spreadsheet that parts its cells by semicolons writes decimal commas.
      std::string text(needed_cell(row, headings));
      std::ranges::replace(text, ',', '.');
      return parse_number<double>(text);
    };
    Box box{class_of(unescaped(needed_cell(row, kClass))), number(kScore)};
    for (const int axis : {0, 1}) {
      const bool has_end = cell_under(row, kCorners[2 + axis]) || !cell_under(row, kSize[axis]);
      const bool is_centred = !has_end && cell_under(row, kCentre[axis]);
      const double first = number(is_centred ? kCentre[axis] : kCorners[axis]);
      const double second = number(has_end ? kCorners[2 + axis] : kSize[axis]);
      box.corners[axis] = is_centred ? first - second / 2 : first;
      box.corners[2 + axis] = has_end ? second : box.corners[axis] + second;
      printed_sides_.insert(printed_sides_.end(), {first, second});
      has_sizes_ = has_sizes_ || !has_end;
    }
    boxes_of(unescaped(cell_under(row, kPicture).value_or(""))).push_back(box);
  }

  void add_json(const nlohmann::json& json) {
    const bool is_list = json.is_array();
    const std::string picture = is_list ? "" : json.value("image", "");
    if (!picture.empty()) boxes_of(picture);
    for (const nlohmann::json& entry : is_list ? json : json.at("detections")) {
      const nlohmann::json& kind = entry.at("class");
      require(entry.at("box").size() == 4, "a box is x1, y1, x2 and y2");
      const Box box{class_of(kind.is_string() ? kind.get<std::string>() : kind.dump()), entry.at("score"),
                    entry.at("box")};
      printed_sides_.insert(printed_sides_.end(), box.corners.begin(), box.corners.end());
      boxes_of(entry.value("image", picture)).push_back(box);
    }
  }

  BoxFile finish() {
    std::vector<double> scores;
    for (const auto& [picture, boxes] : file_.pictures) {
      for (const Box& box : boxes) scores.push_back(box.score);
    }
    require(std::ranges::all_of(scores, [](double score) { return score >= 0 && score <= 1; }),
            "a score must lie in 0..1");
    file_.score_error = last_place(scores, 2);
    file_.corner_error = last_place(printed_sides_, 0) * (has_sizes_ ? 2 : 1);
    return std::move(file_);
  }

 private:
  int class_of(const std::string& text) const {
    const bool is_number = !text.empty() && text.find_first_not_of("0123456789.") == std::string::npos;
    const double number = is_number ? parse_number<double>(text) : -1;
    if (is_number && number == std::floor(number) && number <= INT32_MAX) return static_cast<int>(number);
    const std::vector<std::string>& names = network_.class_names;
    const auto found = std::ranges::find(names, lower(text), lower);
    require(found != names.end(), "the model has no class '{}'", printable(text));
    return static_cast<int>(found - names.begin());
  }

  std::vector<Box>& boxes_of(const std::string& picture) {
    const auto [entry, is_new] = places_.try_emplace(picture, file_.pictures.size());
    if (is_new) file_.pictures.push_back({picture, {}});
    return file_.pictures[entry->second].second;
  }

  const NetworkInfo& network_;
  BoxFile file_;
  std::map<std::string, size_t> places_;
  std::vector<double> printed_sides_;
  bool has_sizes_ = false;
};

}  // namespace

bool is_box_file(const fs::path& path) { return fs::is_regular_file(path) && (is_json(path) || score_heading(path)); }

BoxFile read_box_file(const fs::path& path, const NetworkInfo& network) {
  BoxFileReader reader(network);
  if (!is_json(path)) {
    for_each_table_row(path, score_heading(path).value_or("score"), [&](const TableRow& row) { reader.add_row(row); });
    return located(path.string(), [&] { return reader.finish(); });
  }
  std::istringstream text(read_file(path));
  return located(path.string(), [&] {
    try {
      for (nlohmann::json json; !(text >> std::ws).eof();) {
        text >> json;
        reader.add_json(json);
      }
    } catch (const nlohmann::json::exception& error) {
      reject("these are not boxes as `goldvec detect --json` prints them: {}", printable(error.what()));
    }
    return reader.finish();
  });
}

}  // namespace goldvec
