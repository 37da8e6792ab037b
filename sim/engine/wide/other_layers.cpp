// The layers at any width that have no sums.

#include "goldvec/sim/arithmetic/softmax.hpp"
#include "goldvec/sim/engine/wide/wide_layers.hpp"
#include "goldvec/sim/reference/reference.hpp"

namespace goldvec::engine {
namespace {

class WideMaxPool final : public PreparedLayer {
 public:
  using PreparedLayer::PreparedLayer;

  void run(std::span<const int8_t* const> inputs, const Destination& to) const override {
    const auto cycles = static_cast<int64_t>(layer.shape.size()) * layer.window.taps() / 4;
    visit_storage(layer.storage(), [&]<class T>(T) {
      parallel_ranges(layer.shape.height, tasks_for(cycles), [&](int first, int last) {
        for (int row = first; row < last; ++row)
          pool_row(reinterpret_cast<const T*>(inputs[0]), row, reinterpret_cast<T*>(to.bytes));
      });
    });
  }

 private:
  template <class T>
  void pool_row(const T* input, int row, T* output) const {
    const Shape in = shapes[0];
    const int top = layer.window.y.start(row);
    for (int column = 0; column < layer.shape.width; ++column) {
      T* largest = output + layer.shape.index({row, column, 0});
      std::fill_n(largest, in.channels, std::numeric_limits<T>::lowest());
      const int left = layer.window.x.start(column);
      for (int y = std::max(top, 0); y < std::min(top + layer.window.y.size, in.height); ++y) {
        for (int x = std::max(left, 0); x < std::min(left + layer.window.x.size, in.width); ++x) {
          const T* cells = input + in.index({y, x, 0});
          for (int c = 0; c < in.channels; ++c) largest[c] = std::max(largest[c], cells[c]);
        }
      }
    }
  }
};

/// A layer that maps each pixel's values to as many others.
class PixelMap : public PreparedLayer {
 public:
  using PreparedLayer::PreparedLayer;

  void run(std::span<const int8_t* const> inputs, const Destination& to) const final {
    const size_t channels = layer.shape.channels;
    const int tasks = tasks_for(4 * static_cast<int64_t>(layer.shape.size()));
    parallel_ranges(static_cast<int>(layer.shape.pixels()), tasks, [&](int first_pixel, int last_pixel) {
      std::vector<int64_t> values(channels);
      for (size_t first = first_pixel * channels; first < last_pixel * channels; first += channels) {
        load_integers(inputs[0] + first * formats[0].storage().bytes, formats[0].storage(), values);
        map(values);
        store_integers(values, layer.storage(), to.bytes + first * layer.storage().bytes);
      }
    });
  }

 private:
  virtual void map(std::span<int64_t> pixel) const = 0;
};

class WideLookup final : public PixelMap {
 public:
  using PixelMap::PixelMap;

 private:
  void map(std::span<int64_t> pixel) const override {
    const auto length = static_cast<int64_t>(LookupTable::row_length(formats[0]));
    layer.get<LookupTable>().entries.visit([&](auto entries) {
      const int64_t row_step = std::ssize(entries) == length ? 0 : length;
      for (int64_t c = 0; c < std::ssize(pixel); ++c)
        pixel[c] = entries[c * row_step + (pixel[c] < 0 ? pixel[c] + length : pixel[c])];
    });
  }
};

class Softmax final : public PixelMap {
 public:
  using PixelMap::PixelMap;

 private:
  void map(std::span<int64_t> pixel) const override {
    if (layer.is(ops::softmax_int16)) {
      const auto& tables = layer.get<SoftmaxTables>();
      return interpolated_softmax(pixel, tables.to_table, tables.entries);
    }
    if (const auto* tables = layer.find<LogSoftmaxTables>())
      return fixed_log_softmax(pixel, tables->exponentials, tables->depths, tables->to_output, layer.quantization);
    const auto softmax = layer.is(ops::softmax) ? fixed_softmax : float_softmax;
    softmax(pixel, layer.get<RealConstants>().values, layer.quantization);
  }
};

class ArgMax final : public PreparedLayer {
 public:
  using PreparedLayer::PreparedLayer;

  void run(std::span<const int8_t* const> inputs, const Destination& to) const override {
    const int tasks = tasks_for(static_cast<int64_t>(shapes[0].size()));
    parallel_ranges(static_cast<int>(layer.shape.pixels()), tasks, [&](int first, int last) {
      const std::span places(Scratch::local().sums.reserve<int64_t>(last - first), last - first);
      visit_storage(formats[0].storage(), [&]<class T>(T) {
        find_largest(reinterpret_cast<const T*>(inputs[0]) + ptrdiff_t{first} * shapes[0].channels, places);
      });
      store_integers(places, layer.storage(), to.bytes + ptrdiff_t{first} * layer.storage().bytes);
    });
  }

 private:
  /// Finding the largest value first, and then its place, leaves no branch in the long loop.
  template <class T>
  void find_largest(const T* cells, std::span<int64_t> places) const {
    const int channels = shapes[0].channels;
    const bool takes_last = layer.get<TieRule>().takes_last;
    for (int64_t& place : places) {
      T largest = cells[0];
      for (int c = 1; c < channels; ++c) largest = std::max(largest, cells[c]);
      place = takes_last ? channels - 1 : 0;
      while (cells[place] != largest) place += takes_last ? -1 : 1;
      cells += channels;
    }
  }
};

class FromDefinition final : public PreparedLayer {
 public:
  using PreparedLayer::PreparedLayer;

  void run(std::span<const int8_t* const> inputs, const Destination& to) const override {
    std::vector<Tensor> tensors(inputs.size());
    std::vector<Operand> operands;
    for (size_t i = 0; i < inputs.size(); ++i) {
      tensors[i].resize(shapes[i], formats[i].storage());
      std::copy_n(inputs[i], tensors[i].bytes().size(), tensors[i].data());
      operands.push_back({&tensors[i], formats[i]});
    }
    const bool wants_sums = to.sums != nullptr;
    const auto element = wants_sums ? reference::sum_at : reference::output_at;
    Tensor result(layer.shape, wants_sums ? layer.sum_storage() : layer.storage());
    for_each_position(layer.shape, [&](Position at) { result.put(at, element(layer, operands, at)); });
    std::copy_n(result.data(), result.bytes().size(), wants_sums ? to.sums : to.bytes);
  }
};

}  // namespace

std::unique_ptr<PreparedLayer> make_wide_maxpool(const LayerSource& source) {
  return std::make_unique<WideMaxPool>(source);
}

std::unique_ptr<PreparedLayer> make_wide_lookup(const LayerSource& source) {
  const bool goes_by_channel = source.formats.size() == 1 && source.layer.get<LookupTable>().rows.empty();
  return goes_by_channel ? std::make_unique<WideLookup>(source) : nullptr;
}

std::unique_ptr<PreparedLayer> make_softmax(const LayerSource& source) { return std::make_unique<Softmax>(source); }

std::unique_ptr<PreparedLayer> make_argmax(const LayerSource& source) { return std::make_unique<ArgMax>(source); }

std::unique_ptr<PreparedLayer> make_from_definition(const LayerSource& source) {
  return std::make_unique<FromDefinition>(source);
}

}  // namespace goldvec::engine
