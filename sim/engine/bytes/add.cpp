#include <numeric>

#include "goldvec/sim/engine/buffer.hpp"
#include "goldvec/sim/engine/bytes/byte_stage.hpp"
#include "goldvec/sim/support/integers.hpp"

namespace goldvec::engine {
namespace {

/// Reads the tensors as rows of several pixels, so that whole vectors fit however few channels there are.
class Add final : public PreparedLayer {
 public:
  explicit Add(const LayerSource& source)
      : PreparedLayer(source),
        columns_(std::lcm(layer.shape.channels, kernels.lanes)),
        stage_(source, repeated_channels(), corrections()) {
    const std::vector<int32_t>& given = layer.get<InputMultipliers>().values;
    for (const int first : {0, layer.shape.channels}) {
      for (const int channel : repeated_channels()) multipliers_.push_back(given[first + channel]);
    }
  }

  void run(std::span<const int8_t* const> inputs, const Destination& to) const override {
    const size_t size = layer.shape.size();
    const int whole_rows = static_cast<int>(size / columns_);
    const int block = ceil_div(2048, columns_);
    parallel_ranges(whole_rows, tasks_for(static_cast<int64_t>(size) * 6 / kernels.lanes), [&](int first, int last) {
      for (int row = first; row < last; row += block) {
        const size_t at = static_cast<size_t>(row) * columns_;
        add_rows(inputs[0] + at, inputs[1] + at, std::min(block, last - row), columns_, at, to);
      }
    });
    if (const size_t rest = size % columns_; rest > 0) {
      auto* padded = Scratch::local().image.reserve<int8_t>(size_t{2} * columns_);
      std::copy_n(inputs[0] + size - rest, rest, padded);
      std::copy_n(inputs[1] + size - rest, rest, padded + columns_);
      add_rows(padded, padded + columns_, 1, static_cast<int>(rest), size - rest, to);
    }
  }

 private:
  std::vector<int> repeated_channels() const {
    std::vector<int> channels(columns_);
    for (int i = 0; i < columns_; ++i) channels[i] = i % layer.shape.channels;
    return channels;
  }

  std::vector<int64_t> corrections() const {
    const std::vector<int32_t>& given = layer.get<InputMultipliers>().values;
    std::vector<int64_t> result(layer.shape.channels);
    for (size_t i = 0; i < given.size(); ++i) {
      result[i % result.size()] -= int64_t{given[i]} * signed_zero_point(formats[i / result.size()]);
    }
    return result;
  }

  void add_rows(const int8_t* first, const int8_t* second, int rows, int columns, size_t at,
                const Destination& to) const {
    auto* sums = Scratch::local().sums.reserve<int32_t>(static_cast<size_t>(rows) * columns_);
    kernels.add({first, second, flip_to_signed(formats[0]), flip_to_signed(formats[1]), multipliers_.data(),
                 &multipliers_[columns_], rows, columns_, sums});
    stage_.write({sums, columns_, rows, 0, columns, at, columns_}, to);
  }

  int columns_;
  ByteStage stage_;
  std::vector<int32_t> multipliers_;
};

}  // namespace

std::unique_ptr<PreparedLayer> make_byte_add(const LayerSource& source) { return std::make_unique<Add>(source); }

}  // namespace goldvec::engine
