#pragma once

#include <functional>
#include <memory>

#include "goldvec/sim/engine/paths.hpp"
#include "goldvec/sim/graph/model.hpp"

namespace goldvec::engine {

/// What a step is built from. The step keeps a copy, and the layer must outlive it.
struct StepSource {
  const Layer& layer;
  std::vector<Shape> shapes;
  std::vector<ByteType> types;
  const Kernels& kernels;
  Winograd winograd;
};

/// Where a step's results go: bytes, or the accumulators in their place.
struct Destination {
  int8_t* bytes = nullptr;
  int32_t* accumulators = nullptr;
  /// Write the 2x2 max pool of the output instead. Only for steps whose can_pool() is true.
  bool pooled = false;
};

/// One layer, with its weights packed for this CPU.
class Step : public StepSource {
 public:
  explicit Step(const StepSource& source) : StepSource(source) {}
  Step(const Step&) = delete;
  Step& operator=(const Step&) = delete;
  virtual ~Step() = default;

  virtual void run(std::span<const int8_t* const> inputs, const Destination& to) const = 0;
  virtual bool can_pool() const { return false; }
  /// For the benchmark's per-layer table.
  virtual std::string_view method() const { return ""; }
};

std::unique_ptr<Step> make_step(const StepSource& source);

std::unique_ptr<Step> make_direct_conv(const StepSource& source);
std::unique_ptr<Step> make_maxpool(const StepSource& source);
std::unique_ptr<Step> make_avgpool(const StepSource& source);
std::unique_ptr<Step> make_add(const StepSource& source);
std::unique_ptr<Step> make_route(const StepSource& source);
std::unique_ptr<Step> make_reorg(const StepSource& source);
std::unique_ptr<Step> make_upsample(const StepSource& source);
std::unique_ptr<Step> make_shuffle(const StepSource& source);
std::unique_ptr<Step> make_lookup(const StepSource& source);
std::unique_ptr<Step> make_mean(const StepSource& source);
std::unique_ptr<Step> make_softmax(const StepSource& source);
/// These two return null for layers that they do not suit.
std::unique_ptr<Step> make_winograd_conv(const StepSource& source);
std::unique_ptr<Step> make_depthwise_conv(const StepSource& source);

/// How many tasks are worth starting for a job of about `cycles` on one core.
int tasks_for(int64_t cycles);

/// Cuts 0..count into at most `tasks` even ranges, and runs `work(first, last)` on each.
void parallel_ranges(int count, int tasks, const std::function<void(int, int)>& work);

/// XORed into a byte, gives its value as a signed byte (less 128 if it was unsigned).
inline uint8_t flip_to_signed(ByteType type) { return type.is_signed ? 0 : 0x80; }

/// The zero point of that signed reading.
inline int signed_zero_point(ByteType type) { return type.zero_point - flip_to_signed(type); }

}  // namespace goldvec::engine
