#include "goldvec/golden/rtl/setup.hpp"

#include <numeric>

namespace goldvec::rtl {

Conditions Setup::conditions_for(const Tensor& input) const {
  Conditions own = conditions;
  own.seed = std::accumulate(input.data(), input.data() + input.size(), conditions.seed,
                             [](uint64_t seed, int8_t byte) { return 31 * seed + static_cast<uint8_t>(byte); });
  return own;
}

void Setup::run(std::unique_ptr<Bench>& bench, int layer, const std::function<void()>& use) const {
  std::optional<PendingFile> file;
  if (layer == recorded_layer) bench->record(file.emplace(waveform).path());
  std::exception_ptr broken;
  try {
    use();
  } catch (const std::logic_error&) {
    broken = std::current_exception();
  }
  if (broken || file) bench.reset();
  if (file) file->commit();
  if (broken) std::rethrow_exception(broken);
}

}  // namespace goldvec::rtl
