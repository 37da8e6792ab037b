#include "goldvec/golden/targets/rtl_described.hpp"

#include "goldvec/golden/rtl/layer_facts.hpp"
#include "goldvec/hw/compiler/tiling.hpp"
#include "goldvec/sim/ops/operators.hpp"
#include "goldvec/sim/support/integers.hpp"

namespace goldvec {
namespace {

using rtl::Cargo;
using StreamBytes = std::vector<std::byte>;

bool is_tensor(const Cargo& cargo) {
  return cargo.kind == Cargo::Kind::input || cargo.kind == Cargo::Kind::second_input;
}

/// Empty for what the layer does not have.
IntegerArray parameter_values(const Cargo& cargo, const Layer& layer) {
  if (cargo.kind == Cargo::Kind::weights && layer.is(ops::conv)) {
    const Weights& weights = weights_of(layer);
    return WeightSlots(cargo.layout, weights.sides).arrange(weights.values);
  }
  if (is_tensor(cargo) || cargo.kind == Cargo::Kind::weights || !layer.op->accumulates()) return {};
  const StandardStage stage = rtl::standard_stage(layer);
  const StandardStage stored = stage.format.fits_a_byte() ? stage.for_bytes() : stage;
  const Fields fields = fields_of(stored);
  return find_field(fields, name_of(cargo.kind))->integer_list();
}

int element_bits(const Cargo& cargo, Storage storage) { return cargo.bits != 0 ? cargo.bits : storage.bits(); }

/// Whether `value` fits in `bits`, as a signed or as an unsigned number.
bool fits_either_way(int64_t value, int bits) {
  return NumberFormat{bits}.holds(value) || NumberFormat{bits, false}.holds(value);
}

/// Little-endian elements, with no gaps between them.
StreamBytes encode_elements(const IntegerArray& values, const Cargo& cargo) {
  const int bits = element_bits(cargo, values.storage());
  StreamBytes bytes(ceil_div<size_t>(values.size() * bits, 8));
  size_t place = 0;
  for (const int64_t value : values.values()) {
    if (!fits_either_way(value, bits))
      throw compiler::Unsupported(
          fmt::format("its {} of {} does not fit in {} bits", name_of(cargo.kind), value, bits));
    for (int bit = 0; bit < bits; ++bit, ++place)
      bytes[place / 8] |= static_cast<std::byte>((value >> bit & 1) << place % 8);
  }
  return bytes;
}

/// One layer's streams and registers, but for its input tensors.
class DescribedLayer {
 public:
  DescribedLayer(rtl::Setup setup, const rtl::Interface& design, fs::path file, const Model& model, const Layer& layer)
      : setup_(std::move(setup)),
        file_(std::move(file)),
        index_(static_cast<int>(&layer - model.layers.data())),
        wiring_(design.wiring),
        cargo_(design.inputs),
        output_(design.output),
        output_format_(layer.quantization),
        output_bits_(element_bits(design.output, layer.storage())) {
    if (output_bits_ < output_format_.bits)
      throw compiler::Unsupported(
          fmt::format("its output has {} bits, and the stream's elements have {}", output_format_.bits, output_bits_));
    for (const auto& [name, quantity] : design.pins) wiring_.pins[name] = quantity(model, layer);
    for (const auto& [offset, quantity] : design.writes) writes_.push_back({offset, quantity(model, layer)});
    for (const std::vector<Cargo>& stream : cargo_) {
      std::vector<StreamBytes>& arrays = parameters_.emplace_back();
      for (const Cargo& cargo : stream) arrays.push_back(encode_elements(parameter_values(cargo, layer), cargo));
    }
  }

  DeviceTrace operator()(const Inputs& inputs, Tensor& output) const {
    return located(file_.string(), [&] { return run(inputs, output); });
  }

 private:
  DeviceTrace run(const Inputs& inputs, Tensor& output) const {
    auto bench = std::make_unique<rtl::Bench>(*setup_.design, wiring_, setup_.conditions_for(*inputs[0]));
    std::vector<StreamBytes> streams;
    std::vector<rtl::Packet> packets;
    for (size_t i = 0; i < cargo_.size(); ++i) streams.push_back(stream_bytes(i, inputs, bench->input_beat_bytes(i)));
    for (StreamBytes& stream : streams) packets.push_back({stream});
    const Slots slots(output_.layout, output.shape());
    StreamBytes results(ceil_div<size_t>(slots.count() * output_bits_, 8));
    DeviceTrace trace{.layout = output_.layout};
    setup_.run(bench, index_, [&] {
      for (const pl::RegisterWrite& write : writes_) bench->write(write);
      trace.cycles = bench->run(packets, {results});
    });
    trace.stream.resize(slots.count(), output.storage());
    for (size_t slot = 0; slot < slots.count(); ++slot) trace.stream.set(slot, element(results, slot));
    slots.for_each([&](size_t index, size_t slot) {
      const int64_t value = element(results, slot);
      if (!NumberFormat::of(output.storage()).holds(value))
        rtl::violation("element {} of {} is {}, which is not {}", slot, wiring_.output, value,
                       output_format_.fits_a_byte() ? "a byte" : output_format_.name());
      output.set(index, value);
    });
    return trace;
  }

  /// Each array begins a beat.
  StreamBytes stream_bytes(size_t stream, const Inputs& inputs, size_t beat) const {
    StreamBytes bytes;
    for (size_t i = 0; i < cargo_[stream].size(); ++i) {
      const Cargo& cargo = cargo_[stream][i];
      const StreamBytes array = is_tensor(cargo) ? tensor_bytes(cargo, inputs) : parameters_[stream][i];
      if (array.empty()) continue;
      bytes.resize(round_up(bytes.size(), beat));
      bytes.insert(bytes.end(), array.begin(), array.end());
    }
    return bytes;
  }

  StreamBytes tensor_bytes(const Cargo& cargo, const Inputs& inputs) const {
    const size_t which = cargo.kind == Cargo::Kind::input ? 0 : 1;
    if (which >= inputs.size()) return {};
    const Tensor& tensor = *inputs[which];
    return encode_elements(Slots(cargo.layout, tensor.shape(), Side::input).arrange(tensor), cargo);
  }

  int64_t element(const StreamBytes& results, size_t slot) const {
    uint64_t pattern = 0;
    for (int bit = 0; bit < output_bits_; ++bit) {
      const size_t place = slot * output_bits_ + bit;
      pattern |= (std::to_integer<uint64_t>(results[place / 8]) >> place % 8 & 1) << bit;
    }
    const int64_t value = NumberFormat{output_bits_, output_format_.is_signed}.wrapped(static_cast<int64_t>(pattern));
    // A value may be extended by its sign or by zeros.
    return fits_either_way(value, output_format_.bits) ? output_format_.wrapped(value) : value;
  }

  rtl::Setup setup_;
  fs::path file_;
  int index_;
  rtl::Wiring wiring_;
  std::vector<std::vector<Cargo>> cargo_;
  Cargo output_;
  NumberFormat output_format_;
  int output_bits_;
  std::vector<pl::RegisterWrite> writes_;
  std::vector<std::vector<StreamBytes>> parameters_;
};

}  // namespace

DeviceLayer prepare_described(const rtl::Setup& setup, const rtl::Interface& design, const fs::path& file,
                              const Model& model, const Layer& layer) {
  bool runs = std::count(design.ops.begin(), design.ops.end(), layer.op) > 0;
  for (const std::string& name : design.layers) {
    // A vector file that `shrink` cut holds only one of the layers named.
    if (model.size() == std::ssize(layer.inputs) + 1 && !model.layer_index(name)) continue;
    runs = runs || &model.layers[located(file.string() + ": layers", [&] { return model.find_layer(name); })] == &layer;
  }
  return runs ? DescribedLayer(setup, design, file, model, layer) : DeviceLayer{};
}

}  // namespace goldvec
