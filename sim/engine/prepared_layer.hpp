#pragma once

#include <functional>
#include <memory>

#include "goldvec/sim/engine/buffer.hpp"
#include "goldvec/sim/engine/paths.hpp"
#include "goldvec/sim/ops/operators.hpp"

namespace goldvec::engine {

/// What a layer is prepared from. The result keeps a copy, and the layer must outlive it.
struct LayerSource {
  const Layer& layer;
  std::vector<Shape> shapes;          ///< of its inputs
  std::vector<NumberFormat> formats;  ///< the same
  const Kernels& kernels;
  Winograd winograd;
};

/// The memory to which a layer's results go, in their own storage: its outputs, or its sums in their place.
struct Destination {
  int8_t* bytes = nullptr;
  int8_t* sums = nullptr;
  /// Write the 2x2 max pool of the output instead. Only for layers whose can_pool() is true.
  bool pooled = false;
};

/// One layer, with its weights packed for this CPU.
class PreparedLayer : public LayerSource {
 public:
  explicit PreparedLayer(const LayerSource& source) : LayerSource(source) {}
  PreparedLayer(const PreparedLayer&) = delete;
  PreparedLayer& operator=(const PreparedLayer&) = delete;
  virtual ~PreparedLayer() = default;

  /// `inputs` point to each input's memory.
  virtual void run(std::span<const int8_t* const> inputs, const Destination& to) const = 0;
  virtual bool can_pool() const { return false; }
  /// For the benchmark's per-layer table.
  virtual std::string_view method() const { return ""; }

  /// The same on tensors, which it checks.
  void run_outputs(const Inputs& inputs, Tensor& output) const;
  Tensor run_sums(const Inputs& inputs) const;
};

/// `layer` may be a changed copy of one of the model's layers.
std::unique_ptr<PreparedLayer> prepare_layer(const Model& model, const Layer& layer, const EngineOptions& options);

/// For every operator that only rearranges values, at any width.
std::unique_ptr<PreparedLayer> make_route(const LayerSource& source);
std::unique_ptr<PreparedLayer> make_reorg(const LayerSource& source);
std::unique_ptr<PreparedLayer> make_upsample(const LayerSource& source);
std::unique_ptr<PreparedLayer> make_shuffle(const LayerSource& source);
std::unique_ptr<PreparedLayer> make_pad(const LayerSource& source);
std::unique_ptr<PreparedLayer> make_strided(const LayerSource& source);
std::unique_ptr<PreparedLayer> make_concat(const LayerSource& source);
std::unique_ptr<PreparedLayer> make_extreme(const LayerSource& source);

/// How many tasks are worth starting for a job of about `cycles` on one core.
int tasks_for(int64_t cycles);

/// Cuts 0..count into at most `tasks` even ranges, and runs `work(first, last)` on each.
void parallel_ranges(int count, int tasks, const std::function<void(int, int)>& work);

}  // namespace goldvec::engine
