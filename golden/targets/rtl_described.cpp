#include "goldvec/golden/targets/rtl_described.hpp"

#include "goldvec/hw/compiler/tiling.hpp"
#include "goldvec/sim/ops/operator.hpp"
#include "goldvec/sim/support/integers.hpp"

namespace goldvec {
namespace {

using rtl::Cargo;
using StreamBytes = std::vector<std::byte>;

std::vector<int32_t> widened(std::span<const int8_t> bytes, bool is_signed) {
  std::vector<int32_t> values;
  for (const int8_t byte : bytes) values.push_back(ByteType{is_signed}.value(byte));
  return values;
}

bool is_tensor(const Cargo& cargo) {
  return cargo.kind == Cargo::Kind::input || cargo.kind == Cargo::Kind::second_input;
}

/// Empty for what the layer does not have.
std::vector<int32_t> parameter_values(const Cargo& cargo, const Layer& layer) {
  switch (cargo.kind) {
    case Cargo::Kind::weights:
      if (!layer.is(ops::conv)) return {};
      return widened(arrange_weights(cargo.layout, layer.weights).bytes, layer.weights.is_signed);
    case Cargo::Kind::bias:
      return layer.stage.bias;
    case Cargo::Kind::multiplier:
      return layer.stage.multiplier;
    case Cargo::Kind::negative_multiplier:
      return layer.stage.negative_multiplier;
    case Cargo::Kind::shift:
      return layer.stage.shift;
    case Cargo::Kind::table:
      return widened(layer.stage.table, layer.quantization.is_signed);
    default:
      return {};
  }
}

/// Little-endian elements.
StreamBytes encode_elements(std::span<const int32_t> values, const Cargo& cargo) {
  StreamBytes bytes;
  for (const int64_t value : values) {
    if (value < -(int64_t{1} << (cargo.bits - 1)) || value >= int64_t{1} << cargo.bits)
      throw compiler::Unsupported(
          fmt::format("its {} of {} does not fit in {} bits", name_of(cargo.kind), value, cargo.bits));
    for (int bit = 0; bit < cargo.bits; bit += 8) bytes.push_back(static_cast<std::byte>(value >> bit));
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
        input_types_(model.input_types(layer)),
        output_type_(layer.quantization) {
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
    const Slots slots(output_.layout, shape_of(output));
    StreamBytes results(slots.count() * output_.bits / 8);
    DeviceTrace trace{.layout = output_.layout};
    setup_.run(bench, index_, [&] {
      for (const pl::RegisterWrite& write : writes_) bench->write(write);
      trace.cycles = bench->run(packets, {results});
    });
    for (size_t slot = 0; slot < slots.count(); ++slot)
      trace.stream.push_back(static_cast<int8_t>(element(results, slot)));
    slots.for_each([&](size_t index, size_t slot) {
      const int64_t value = element(results, slot);
      // Bytes may be extended by their sign or by zeros.
      if (value < output_type_.lowest() || value > 255)
        rtl::violation("element {} of {} is {}, which is not a byte", slot, wiring_.output, value);
      output.flat(index) = trace.stream[slot];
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
    const std::vector<int8_t> arranged = Slots(cargo.layout, shape_of(tensor), Side::input).arrange(tensor.data());
    return encode_elements(widened(arranged, input_types_[which].is_signed), cargo);
  }

  int64_t element(const StreamBytes& results, size_t slot) const {
    const size_t bytes = output_.bits / 8;
    int64_t value = 0;
    for (size_t i = 0; i < bytes; ++i) value |= std::to_integer<int64_t>(results[slot * bytes + i]) << (8 * i);
    return output_type_.is_signed ? sign_extend(value, output_.bits) : value;
  }

  rtl::Setup setup_;
  fs::path file_;
  int index_;
  rtl::Wiring wiring_;
  std::vector<std::vector<Cargo>> cargo_;
  Cargo output_;
  std::vector<ByteType> input_types_;
  ByteType output_type_;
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
