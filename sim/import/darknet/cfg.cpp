#include "goldvec/sim/import/darknet/cfg.hpp"

#include <algorithm>

#include "goldvec/sim/graph/graph.hpp"

namespace goldvec::darknet {
namespace {

constexpr std::string_view kTrainingKeys =
    "absolute adam angle assisted_excitation beta_nms bias_match burnin_update class_scale classfix clip "
    "cls_normalizer "
    "coord_scale counters_per_class delta_normalizer dont_update dontsave dot dropblock dropblock_size_abs "
    "dropblock_size_rel focal_loss grad_centr ignore_thresh iou_loss iou_normalizer iou_thresh iou_thresh_kind jitter "
    "label_smooth_eps learning_rate log map mask_scale max max_delta noloss noobject_scale obj_normalizer object_scale "
    "objectness_smooth onlyforward probability random rescore resize show_details smooth sqrt stopbackward stream "
    "thresh train_only_bn truth truth_thresh wait_stream";

/// Features that we lack, each as a cfg spells it when it is off.
constexpr std::string_view kSwitchedOff =
    "alpha=1 antialiasing=0 background=0 beta=1 bin_output=0 binary=0 cbn=0 coordconv=0 coords=4 dilation=1 dontload=0 "
    "dontloadscales=0 extra=0 flatten=0 flipped=0 groups=1 maxpool_depth=0 new_coords=0 numload=0 reverse=0 rotate=0 "
    "scale=1 spatial=0 stretch=0 stretch_sway=0 sway=0 temperature=1 weights_type=none xnor=0";

bool is_listed(std::string_view list, std::string_view word) {
  const std::vector<std::string_view> words = split(list, " ");
  return std::find(words.begin(), words.end(), word) != words.end();
}

/// "1.00" as "1".
std::string_view without_zero_fraction(std::string_view value) {
  const size_t last = value.find_last_not_of('0');
  return last != std::string_view::npos && value[last] == '.' ? value.substr(0, last) : value;
}

}  // namespace

void Section::require_all_read() const {
  for (const auto& [key, entry] : entries_) {
    const std::string setting = fmt::format("{}={}", key, without_zero_fraction(entry.value));
    require(entry.read || is_listed(kTrainingKeys, key) || is_listed(kSwitchedOff, setting),
            "{} (line {}) is not implemented", printable(key + "=" + entry.value), entry.line);
  }
}

std::vector<Section> parse_cfg(std::string_view text) {
  std::vector<Section> sections;
  int number = 0;
  for (const std::string_view raw : lines_of(text)) {
    ++number;
    std::string line = lower(raw.substr(0, raw.find_first_of("#;")));
    std::erase_if(line, [](char c) { return c == ' ' || c == '\t'; });
    line.erase(line.find_last_not_of(',') + 1);
    if (line.empty()) continue;
    if (line.starts_with('[') && line.ends_with(']')) {
      require(sections.size() < kMaxLayers, "line {}: over the limit of {} layers", number, kMaxLayers);
      sections.emplace_back(line.substr(1, line.size() - 2), number);
      continue;
    }
    const size_t equals = line.find('=');
    require(equals != std::string::npos && !sections.empty(),
            "line {}: '{}' is neither a [section] nor a key=value inside one", number, printable(raw));
    sections.back().add(line.substr(0, equals), line.substr(equals + 1), number);
  }
  return sections;
}

}  // namespace goldvec::darknet
