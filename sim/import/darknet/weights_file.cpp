#include "goldvec/sim/import/darknet/weights_file.hpp"

#include <bit>
#include <fstream>

#include "goldvec/sim/ops/operators.hpp"

namespace goldvec::darknet {
namespace {

static_assert(std::endian::native == std::endian::little, "weights files are read in place");

template <class T>
std::vector<T> read_values(std::istream& file, size_t count) {
  std::vector<T> values(count);
  file.read(reinterpret_cast<char*>(values.data()), static_cast<std::streamsize>(count * sizeof(T)));
  require(file.good(), "the file cannot be read");
  return values;
}

void read_convolution(std::istream& file, bool batch_normalized, BatchNorm batch_norm, FloatLayer& layer) {
  const auto [filters, height, width, channels] = layer.weights.shape();
  const size_t taps = height * width;
  layer.bias = read_values<float>(file, filters);
  // A connected layer has its batch norm after its weights.
  const auto weight_bytes = static_cast<std::streamoff>(layer.weights.size() * sizeof(float));
  const std::streampos start = file.tellg();
  const bool norm_comes_last = layer.name.ends_with(kConnected);
  if (norm_comes_last) file.seekg(start + weight_bytes);
  const std::vector<float> norm = read_values<float>(file, batch_normalized ? 3 * filters : 0);
  if (norm_comes_last) file.seekg(start);
  for (size_t filter = 0; filter < filters; ++filter) {
    double gain = 1;
    if (batch_normalized) {
      const double variance = norm[2 * filters + filter];
      require(variance >= 0 && std::isfinite(variance), "filter {} has the variance {}", filter, variance);
      gain =
          norm[filter] / (batch_norm == BatchNorm::training ? std::sqrt(variance + 1e-5) : std::sqrt(variance) + 1e-6);
      layer.bias[filter] = static_cast<float>(layer.bias[filter] - norm[filters + filter] * gain);
    }
    const std::vector<float> planar = read_values<float>(file, channels * taps);
    float* folded = &layer.weights(filter, 0, 0, 0);
    bool finite = std::isfinite(layer.bias[filter]);
    for (size_t tap = 0; tap < taps; ++tap) {
      for (size_t c = 0; c < channels; ++c)
        finite &= std::isfinite(*folded++ = static_cast<float>(planar[c * taps + tap] * gain));
    }
    require(finite, "filter {} holds a NaN or an infinity", filter);
  }
  file.seekg(start + weight_bytes + static_cast<std::streamoff>(norm.size() * sizeof(float)));
}

}  // namespace

int64_t count_parameters(const Blueprint& blueprint) {
  const Network& network = blueprint.network;
  int64_t count = 0;
  for (int i = 0; i < network.size(); ++i) {
    if (!network.layers[i].is(ops::conv)) continue;
    const auto [filters, height, width, channels] = weight_shape(network, network.layers[i]);
    count += static_cast<int64_t>(filters * (height * width * channels + (blueprint.batch_normalized[i] ? 4 : 1)));
  }
  return count;
}

void read_weights(const fs::path& path, BatchNorm batch_norm, Blueprint& blueprint) {
  const uint64_t size = size_of_file(path);
  located(path.string(), [&] {
    std::ifstream file(path, std::ios::binary);
    constexpr uint64_t kShortHeader = 16;
    const auto version = size < kShortHeader ? std::vector<int32_t>(2) : read_values<int32_t>(file, 2);
    // From version 0.2 on, the count of pictures seen takes 8 bytes.
    const uint64_t header = kShortHeader + (int64_t{version[0]} * 10 + version[1] >= 2 ? 4 : 0);
    const uint64_t expected = header + sizeof(float) * count_parameters(blueprint);
    require(size == expected, "the file has {} bytes, but the cfg needs {}", size, expected);
    require(version[0] <= 1000 && version[1] <= 1000,
            "version {}.{} stores transposed weights, which is not implemented", version[0], version[1]);
    file.seekg(static_cast<std::streamoff>(header));
    Network& network = blueprint.network;
    for (int i = 0; i < network.size(); ++i) {
      FloatLayer& layer = network.layers[i];
      if (!layer.is(ops::conv)) continue;
      layer.weights.resize(weight_shape(network, layer));
      located("layer " + layer.name, [&] { read_convolution(file, blueprint.batch_normalized[i], batch_norm, layer); });
    }
  });
}

}  // namespace goldvec::darknet
