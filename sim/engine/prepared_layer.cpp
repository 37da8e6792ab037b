#include "goldvec/sim/engine/prepared_layer.hpp"

#include "goldvec/sim/engine/bytes/byte_layers.hpp"
#include "goldvec/sim/engine/pixel_sums.hpp"
#include "goldvec/sim/engine/wide/wide_layers.hpp"
#include "goldvec/sim/ops/operators.hpp"
#include "goldvec/sim/support/parallel.hpp"

namespace goldvec::engine {

namespace {

struct Maker {
  const Operator* op;
  /// May return null for a layer that it does not suit.
  std::unique_ptr<PreparedLayer> (*make)(const LayerSource&);
};

constexpr std::array kByteMakers{Maker{&ops::conv, make_depthwise_conv},    Maker{&ops::conv, make_winograd_conv},
                                 Maker{&ops::conv, make_direct_conv},       Maker{&ops::maxpool, make_byte_maxpool},
                                 Maker{&ops::avgpool, make_byte_avgpool},   Maker{&ops::add, make_byte_add},
                                 Maker{&ops::lookup, make_byte_lookup},     Maker{&ops::mean, make_byte_mean},
                                 Maker{&ops::mean_float32, make_byte_mean}, Maker{&ops::mul, make_byte_mul},
                                 Maker{&ops::matmul, make_byte_matmul},     Maker{&ops::bilinear, make_byte_bilinear}};

constexpr std::array kAnyWidthMakers{Maker{&ops::conv, make_plane_conv},
                                     Maker{&ops::conv, make_product_sums},
                                     Maker{&ops::avgpool, make_product_sums},
                                     Maker{&ops::add, make_product_sums},
                                     Maker{&ops::maxpool, make_wide_maxpool},
                                     Maker{&ops::lookup, make_wide_lookup},
                                     Maker{&ops::route, make_route},
                                     Maker{&ops::reorg, make_reorg},
                                     Maker{&ops::upsample, make_upsample},
                                     Maker{&ops::shuffle, make_shuffle},
                                     Maker{&ops::pad, make_pad},
                                     Maker{&ops::softmax, make_softmax},
                                     Maker{&ops::softmax_float32, make_softmax},
                                     Maker{&ops::softmax_int16, make_softmax},
                                     Maker{&ops::log_softmax, make_softmax},
                                     Maker{&ops::strided, make_strided},
                                     Maker{&ops::concat, make_concat},
                                     Maker{&ops::maximum, make_extreme},
                                     Maker{&ops::minimum, make_extreme},
                                     Maker{&ops::argmax, make_argmax},
                                     Maker{&ops::mul, make_wide_mul},
                                     Maker{&ops::matmul, make_wide_matmul},
                                     Maker{&ops::bilinear, make_wide_bilinear},
                                     Maker{&ops::bilinear_float32, make_float_bilinear}};

std::unique_ptr<PreparedLayer> first_that_suits(std::span<const Maker> makers, const LayerSource& source) {
  for (const Maker& maker : makers) {
    if (maker.op != source.layer.op) continue;
    if (auto prepared = maker.make(source)) return prepared;
  }
  return nullptr;
}

std::vector<const int8_t*> memory_of(const PreparedLayer& prepared, const Inputs& inputs) {
  require_inputs(prepared.layer, prepared.shapes, prepared.formats, inputs);
  std::vector<const int8_t*> memory;
  for (const Tensor* input : inputs) memory.push_back(input->data());
  return memory;
}

}  // namespace

std::unique_ptr<PreparedLayer> prepare_layer(const Model& model, const Layer& layer, const EngineOptions& options) {
  const LayerSource source{layer, model.input_shapes(layer), model.input_formats(layer), *choose_path(options).kernels,
                           options.winograd};
  if (auto prepared = is_byte_layer(source) ? first_that_suits(kByteMakers, source) : nullptr) return prepared;
  if (auto prepared = first_that_suits(kAnyWidthMakers, source)) return prepared;
  return make_from_definition(source);
}

void PreparedLayer::run_outputs(const Inputs& inputs, Tensor& output) const {
  output.resize(layer.shape, layer.storage());
  run(memory_of(*this, inputs), {.bytes = output.data()});
}

Tensor PreparedLayer::run_sums(const Inputs& inputs) const {
  require(layer.op->accumulates(), "layer {} has no accumulators", layer.name);
  Tensor sums(layer.shape, layer.sum_storage());
  run(memory_of(*this, inputs), {.sums = sums.data()});
  return sums;
}

int tasks_for(int64_t cycles) {
  // Below this, waking another core costs more than it saves.
  constexpr int64_t kLeastCycles = 6000;
  return cycles < 2 * kLeastCycles ? 1 : static_cast<int>(std::min<int64_t>(cycles / kLeastCycles, thread_count()));
}

void parallel_ranges(int count, int tasks, const std::function<void(int, int)>& work) {
  tasks = std::min(tasks, count);
  if (tasks <= 1) return work(0, count);
  const auto start = [&](int64_t task) { return static_cast<int>(count * task / tasks); };
  parallel_for(tasks,
               [&](size_t task) { work(start(static_cast<int64_t>(task)), start(static_cast<int64_t>(task) + 1)); });
}

}  // namespace goldvec::engine
