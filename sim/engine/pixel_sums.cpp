#include "goldvec/sim/engine/pixel_sums.hpp"

#include "goldvec/sim/engine/bytes/byte_stage.hpp"
#include "goldvec/sim/engine/wide/general_stage.hpp"

namespace goldvec::engine {
namespace {

/// Reads values of an input, less an offset.
template <class Value>
void load_less(int64_t offset, const int8_t* memory, Storage storage, size_t first, std::span<Value> values) {
  visit_storage(storage, [&]<class T>(T) {
    const T* cells = reinterpret_cast<const T*>(memory) + first;
    const auto less = static_cast<Value>(offset);
    for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<Value>(static_cast<Value>(cells[i]) - less);
  });
}

/// Forms the sums of each row of the output, and finishes them. `Sum` is int32_t for a byte layer, and else int64_t.
template <class Sum>
class RowSums : public PreparedLayer {
 public:
  explicit RowSums(const LayerSource& source)
      : PreparedLayer(source), pitch_(round_up(layer.shape.channels, std::max(kernels.lanes, kProductLanes))) {
    const int channels = layer.shape.channels;
    if constexpr (kIsShort) stage_.emplace(source, padded_columns(channels, 1, 1), std::vector<int64_t>(channels));
  }

  void run(std::span<const int8_t* const> inputs, const Destination& to) const final {
    const Shape out = layer.shape;
    parallel_ranges(out.height, tasks_for(static_cast<int64_t>(out.size())), [&](int first, int last) {
      Sum* sums = Scratch::local().sums.reserve<Sum>(out.width * pitch_);
      for (int y = first; y < last; ++y) {
        sum_row(inputs, y, sums);
        if constexpr (kIsShort) {
          stage_->write({sums, pitch_, out.width, 0, out.channels, out.index({y, 0, 0}), out.channels}, to);
        } else {
          finish_block(*this, {sums, pitch_, out.width, 0, out.channels, out.index({y, 0, 0})}, to);
        }
      }
    });
  }

 protected:
  static constexpr bool kIsShort = sizeof(Sum) == sizeof(int32_t);
  /// A byte less its zero point fits 16 bits, and such products are the quickest.
  using Value = std::conditional_t<kIsShort, int16_t, int64_t>;

  /// One row of an input, less its zero point.
  const Value* centred_row(std::span<const int8_t* const> inputs, int input, int y, Buffer& room) const {
    const size_t length = shapes[input].index({1, 0, 0});
    const std::span values(room.reserve<Value>(length), length);
    load_less(formats[input].zero_point, inputs[input], formats[input].storage(), y * length, values);
    return values.data();
  }

  ptrdiff_t pitch_;  ///< from one pixel's sums to the next's

 private:
  virtual void sum_row(std::span<const int8_t* const> inputs, int y, Sum* sums) const = 0;

  std::optional<ByteStage> stage_;
};

template <class Sum>
class Mul final : public RowSums<Sum> {
 public:
  using RowSums<Sum>::RowSums;

 private:
  void sum_row(std::span<const int8_t* const> inputs, int y, Sum* sums) const override {
    const Shape other = this->shapes[1];
    const int channels = this->layer.shape.channels;
    const auto* first = this->centred_row(inputs, 0, y, Scratch::local().image);
    const auto* second = this->centred_row(inputs, 1, other.height == 1 ? 0 : y, Scratch::local().words);
    for (int x = 0; x < this->layer.shape.width; ++x) {
      if (other.channels == 1) {
        for (int c = 0; c < channels; ++c) sums[c] = Sum{first[c]} * second[0];
      } else {
        for (int c = 0; c < channels; ++c) sums[c] = Sum{first[c]} * second[c];
      }
      sums += this->pitch_;
      first += channels;
      second += other.width == 1 ? 0 : other.channels;
    }
  }
};

class WideMatMul final : public RowSums<int64_t> {
 public:
  using RowSums::RowSums;

 private:
  void sum_row(std::span<const int8_t* const> inputs, int y, int64_t* sums) const override {
    const int channels = layer.shape.channels;
    const int64_t* left = centred_row(inputs, 0, y, Scratch::local().image);
    const int64_t* right = centred_row(inputs, 1, y, Scratch::local().words);
    for (int x = 0; x < layer.shape.width; ++x, sums += pitch_) {
      std::fill_n(sums, channels, 0);
      for (ptrdiff_t k = 0; k < shapes[0].channels; ++k) {
        const int64_t factor = *left++;
        for (int c = 0; c < channels; ++c) sums[c] += factor * right[k * channels + c];
      }
    }
  }
};

/// Blends two whole rows first, and then the columns of the result.
template <class Sum>
class Bilinear final : public RowSums<Sum> {
 public:
  using RowSums<Sum>::RowSums;

 private:
  void sum_row(std::span<const int8_t* const> inputs, int y, Sum* sums) const override {
    const auto& [cells, weights] = this->layer.template get<Blends>();
    const Shape out = this->layer.shape;
    const ptrdiff_t channels = out.channels;
    const auto blend = [&weights = weights](size_t pair, const auto* first, const auto* second, ptrdiff_t count,
                                            Sum* result) {
      const Sum first_weight = weights[pair];
      const Sum second_weight = weights[pair + 1];
      for (ptrdiff_t i = 0; i < count; ++i) result[i] = first_weight * first[i] + second_weight * second[i];
    };
    const size_t rows = size_t{2} * y;
    const ptrdiff_t length = this->shapes[0].width * channels;
    Sum* line = Scratch::local().products.reserve<Sum>(length);
    blend(rows, this->centred_row(inputs, 0, cells[rows], Scratch::local().image),
          this->centred_row(inputs, 0, cells[rows + 1], Scratch::local().words), length, line);
    for (int x = 0; x < out.width; ++x) {
      const size_t pair = size_t{2} * (out.height + x);
      blend(pair, line + cells[pair] * channels, line + cells[pair + 1] * channels, channels, sums + x * this->pitch_);
    }
  }
};

class FloatBilinear final : public PreparedLayer {
 public:
  using PreparedLayer::PreparedLayer;

  void run(std::span<const int8_t* const> inputs, const Destination& to) const override {
    const Shape out = layer.shape;
    parallel_ranges(out.height, tasks_for(2 * static_cast<int64_t>(out.size())), [&](int first, int last) {
      const size_t length = out.index({1, 0, 0});
      const std::span levels(Scratch::local().sums.reserve<float>(length), length);
      for (int y = first; y < last; ++y) {
        blend_row(inputs[0], y, levels.data());
        store(levels, to.bytes + y * length * layer.storage().bytes);
      }
    });
  }

 private:
  bool is_onnx() const { return layer.get<RealBlends>().rule == BlendRule::onnx; }

  const float* real_row(const int8_t* input, int y, Buffer& room) const {
    const size_t length = shapes[0].index({1, 0, 0});
    const std::span values(room.reserve<float>(length), length);
    load_less(is_onnx() ? formats[0].zero_point : 0, input, formats[0].storage(), y * length, values);
    const auto step = static_cast<float>(is_onnx() ? layer.get<RealBlends>().input_scale[0] : 1);
    for (float& value : values) value *= step;
    return values.data();
  }

  void blend_row(const int8_t* input, int y, float* sums) const {
    const auto& blends = layer.get<RealBlends>();
    const ptrdiff_t channels = layer.shape.channels;
    const size_t rows = size_t{2} * y;
    const float* upper = real_row(input, blends.cells[rows], Scratch::local().image);
    const float* lower = real_row(input, blends.cells[rows + 1], Scratch::local().words);
    const auto up = static_cast<float>(blends.shares[rows]);
    const auto down = static_cast<float>(blends.shares[rows + 1]);
    const bool multiplies_shares_first = is_onnx();
    for (int x = 0; x < layer.shape.width; ++x, sums += channels) {
      const size_t pair = size_t{2} * (layer.shape.height + x);
      const auto left = static_cast<float>(blends.shares[pair]);
      const auto right = static_cast<float>(blends.shares[pair + 1]);
      const ptrdiff_t a = blends.cells[pair] * channels;
      const ptrdiff_t b = blends.cells[pair + 1] * channels;
      if (multiplies_shares_first) {
        for (ptrdiff_t c = 0; c < channels; ++c)
          sums[c] = left * up * upper[a + c] + right * up * upper[b + c] + left * down * lower[a + c] +
                    right * down * lower[b + c];
      } else {
        for (ptrdiff_t c = 0; c < channels; ++c)
          sums[c] = upper[a + c] * up * left + lower[a + c] * down * left + upper[b + c] * up * right +
                    lower[b + c] * down * right;
      }
    }
  }

  void store(std::span<const float> sums, int8_t* memory) const {
    const Quantization& own = layer.quantization;
    const auto zero_point = static_cast<int>(is_onnx() ? own.zero_point : 0);
    const auto limited = [lowest = static_cast<float>(own.lowest() - zero_point),
                          highest = static_cast<float>(own.highest() - zero_point)](float value) {
      return std::min(highest, std::max(lowest, value));
    };
    visit_storage(layer.storage(), [&]<class T>(T) {
      const auto store_by = [&](auto level) {
        std::transform(sums.begin(), sums.end(), reinterpret_cast<T*>(memory), [=](float sum) {
          const int value = static_cast<int>(level(sum)) + zero_point;
          return static_cast<T>(value);
        });
      };
      if (!is_onnx()) return store_by([=](float sum) { return limited(sum + 0.5F); });
      store_by([=, scale = static_cast<float>(own.scales[0])](float sum) {
        return limited(sum / scale) + kRounder - kRounder;
      });
    });
  }
};

template <class Prepared>
std::unique_ptr<PreparedLayer> make_if_exact(const LayerSource& source) {
  return source.layer.accumulator.is_exact() ? std::make_unique<Prepared>(source) : nullptr;
}

}  // namespace

std::unique_ptr<PreparedLayer> make_byte_mul(const LayerSource& source) { return make_if_exact<Mul<int32_t>>(source); }
std::unique_ptr<PreparedLayer> make_wide_mul(const LayerSource& source) { return make_if_exact<Mul<int64_t>>(source); }
std::unique_ptr<PreparedLayer> make_wide_matmul(const LayerSource& source) { return make_if_exact<WideMatMul>(source); }
std::unique_ptr<PreparedLayer> make_byte_bilinear(const LayerSource& source) {
  return make_if_exact<Bilinear<int32_t>>(source);
}
std::unique_ptr<PreparedLayer> make_wide_bilinear(const LayerSource& source) {
  return make_if_exact<Bilinear<int64_t>>(source);
}
std::unique_ptr<PreparedLayer> make_float_bilinear(const LayerSource& source) {
  return std::make_unique<FloatBilinear>(source);
}

}  // namespace goldvec::engine
