#include "goldvec/sim/float/convolve.hpp"

#include "goldvec/sim/support/integers.hpp"
#include "goldvec/sim/support/parallel.hpp"

namespace goldvec {
namespace {

/// One filter per channel makes for matrices too thin to multiply well.
void convolve_depthwise(const FloatLayer& layer, const FloatTensor& input, FloatTensor& output) {
  const int channels = layer.shape.channels;
  FloatTensor taps = make_tensor<float>({layer.window.y.size, layer.window.x.size, channels});
  for_each_position(shape_of(taps),
                    [&](Position at) { taps(at.y, at.x, at.channel) = layer.weights(at.channel, at.y, at.x, 0); });
  parallel_for(layer.shape.height, [&](size_t row) {
    for (int column = 0; column < layer.shape.width; ++column) {
      float* sum = &output(row, column, 0);
      std::copy(layer.bias.begin(), layer.bias.end(), sum);
      for_each_tap(layer.window, shape_of(input), {static_cast<int>(row), column, 0},
                   [&](int ky, int kx, int y, int x) {
                     const float* weights = &taps(ky, kx, 0);
                     const float* cell = &input(y, x, 0);
                     for (int c = 0; c < channels; ++c) sum[c] += weights[c] * cell[c];
                   });
    }
  });
}

}  // namespace

void gemm(const GemmArguments& arguments) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) return gemm_avx512(arguments);
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return gemm_avx2(arguments);
#endif
  gemm_baseline(arguments);
}

void gather_window(const FloatLayer& layer, const FloatTensor& input, size_t pixel, int group, float* row) {
  const Shape shape = shape_of(input);
  const ptrdiff_t channels = shape.channels / layer.groups;
  const Position at = layer.shape.position(pixel * layer.shape.channels);
  std::fill_n(row, layer.window.taps() * channels, 0.0F);
  for_each_tap(layer.window, shape, at, [&](int ky, int kx, int y, int x) {
    std::copy_n(input.data() + shape.index({y, x, 0}) + group * channels, channels,
                row + (ky * layer.window.x.size + kx) * channels);
  });
}

void convolve(const FloatLayer& layer, FloatInputs inputs, FloatTensor& output) {
  const FloatTensor& input = *inputs[0];
  const ptrdiff_t channels = layer.shape.channels;
  if (layer.groups == channels && layer.weights.shape(3) == 1) return convolve_depthwise(layer, input, output);
  const ptrdiff_t filters = channels / layer.groups;
  const auto depth = static_cast<ptrdiff_t>(layer.weights.size()) / channels;
  // Blocks depend on the layer alone, so that the thread count cannot change the order of a sum.
  const size_t pixels = layer.shape.pixels();
  const size_t blocks = ceil_div<size_t>(pixels, 768);
  parallel_for(blocks, [&](size_t block) {
    const size_t first = pixels * block / blocks;
    const auto rows = static_cast<ptrdiff_t>(pixels * (block + 1) / blocks - first);
    thread_local std::vector<float> windows;
    windows.resize(std::max<size_t>(windows.size(), rows * depth));
    float* out = output.data() + first * channels;
    for (int group = 0; group < layer.groups; ++group) {
      for (ptrdiff_t row = 0; row < rows; ++row) gather_window(layer, input, first + row, group, &windows[row * depth]);
      gemm({windows.data(), layer.weights.data() + group * filters * depth, out + group * filters, rows, filters, depth,
            depth, depth, channels});
    }
    for (ptrdiff_t row = 0; row < rows; ++row) {
      for (ptrdiff_t c = 0; c < channels; ++c) out[row * channels + c] += layer.bias[c];
    }
  });
}

}  // namespace goldvec
