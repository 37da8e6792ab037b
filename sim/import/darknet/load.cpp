#include "goldvec/sim/import/darknet/load.hpp"

#include <nlohmann/json.hpp>

#include "goldvec/sim/import/darknet/builtin.hpp"
#include "goldvec/sim/import/darknet/random_weights.hpp"
#include "goldvec/sim/support/table_file.hpp"

namespace goldvec::darknet {
namespace {

constexpr uint64_t kMaxTextBytes = 1 << 24;

bool is_utf8_text(std::string_view text) {
  const auto written = [&](auto on_bad_bytes) { return nlohmann::json(text).dump(-1, ' ', false, on_bad_bytes); };
  return text.find('\0') == std::string_view::npos &&
         written(nlohmann::json::error_handler_t::ignore) == written(nlohmann::json::error_handler_t::replace);
}

/// Empty for a blank line or a comment. A lone '#' or ',' is a name, as in a network that reads characters.
std::string name_on(std::string_view line) {
  if (line.size() == 1) return std::string(line);
  if (line.starts_with('#')) return "";
  line = line.substr(0, std::min(line.find(" # "), line.find("\t# ")));
  return unescaped(cells_of(line.substr(0, line.find_last_not_of(",; \t") + 1), '\n')[0]);
}

std::vector<std::string> parse_names(std::string_view text, const NetworkInfo& network) {
  std::vector<std::string> result;
  int number = 0;
  for (const std::string_view line : lines_of(text)) {
    ++number;
    std::string name = name_on(line);
    require(is_utf8_text(name), "line {}: this is not UTF-8 text; save the file as UTF-8", number);
    if (!name.empty()) result.push_back(std::move(name));
  }
  const size_t classes = network.heads.empty() ? result.size() : network.heads[0].classes;
  // Darknet's ImageNet list goes on past the 1,000 classes that its classifiers use.
  const bool spare_allowed = !network.heads.empty() && network.heads[0].kind == HeadKind::classes && classes == 1000;
  require(result.size() == classes || (spare_allowed && result.size() > 2 * classes),
          "{} names, but the network has {} classes", result.size(), classes);
  result.resize(classes);
  return result;
}

}  // namespace

std::vector<std::string> read_names(const Source& source, const NetworkInfo& network) {
  if (source.names.empty() && !fs::exists(source.names_path())) return {};
  const std::string text = read_file(source.names_path(), kMaxTextBytes);
  return located(source.names_path().string(), [&] { return parse_names(text, network); });
}

Network load(const Source& source) {
  const bool builtin = !fs::is_regular_file(source.network) && !fs::path(source.network).has_extension();
  const std::string cfg = builtin ? located("the network is not a cfg file, and as a built-in name",
                                            [&] { return find_row(kBuiltins, source.network).cfg(); })
                                  : read_file(source.network, kMaxTextBytes);
  Blueprint blueprint = located(source.network, [&] { return read_layers(cfg, source.size); });
  require(count_parameters(blueprint) <= kMaxNetworkElements, "{}: over the limit of {} weights", source.network,
          kMaxNetworkElements);
  Network& network = blueprint.network;
  network.name = fs::path(source.network).stem().string();
  network.resize = source.resize.value_or(Resize::letterbox);
  network.class_names = read_names(source, network);
  if (builtin && network.class_names.empty()) network.class_names = parse_names(coco_names(), network);
  if (source.random_seed) {
    require(source.weights.empty(), "give weights or a seed for random weights, not both");
    network.weights_source = fmt::format("random (seed {})", *source.random_seed);
    randomize_weights(*source.random_seed, network);
  } else {
    require(!source.weights.empty() || fs::exists(source.weights_path()),
            "{}: give --weights FILE or --random-weights SEED", source.network);
    network.weights_source = source.weights_path().filename().string();
    read_weights(source.weights_path(), source.batch_norm, blueprint);
  }
  return std::move(network);
}

}  // namespace goldvec::darknet
