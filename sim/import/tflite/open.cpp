#include "goldvec/sim/import/tflite/operators.hpp"
#include "goldvec/sim/support/zip_file.hpp"

namespace goldvec::importing {
namespace {

const TfliteOperator* find_operator_named(std::string_view name) {
  for (const auto table : {tflite_layer_operators, tflite_shape_operators}) {
    if (const auto found = table().find(name); found != table().end()) return &found->second;
  }
  return nullptr;
}

/// A tensor's entry in the file.
struct TfliteTensor {
  FlatTable table;

  /// Converters join the names of all that they fuse, and an HDF5 attribute holds only so much.
  std::string_view name() const { return table.bytes(3).substr(0, 60000); }
  int type() const { return table.get<uint8_t>(1); }

  Dims dims() const {
    const std::vector<int32_t> sides = table.list<int32_t>(0);
    return {sides.begin(), sides.end()};
  }

  FileFormat format() const {
    static const std::map<int, FileFormat> formats{
        {0, std::nullopt},     {1, std::nullopt},     {2, NumberFormat{32}}, {3, NumberFormat{8, false}},
        {4, NumberFormat{64}}, {7, NumberFormat{16}}, {9, NumberFormat{8}},  {17, NumberFormat{4}}};
    require(formats.contains(type()), "TFLite data type {} is not supported", type());
    return formats.at(type());
  }

  template <class T>
  Constant parameter(int field) const {
    const FlatTable quantization = table.table(4);
    const std::vector<T> values = quantization.list<T>(field);
    if (values.empty()) return Constant::scalar(0);
    return Constant{{std::ssize(values)}, {values.begin(), values.end()}}.along(quantization.get<int32_t>(6),
                                                                                dims().size());
  }

  bool is_quantized() const { return !table.table(4).bytes(2, sizeof(float)).empty() && format().has_value(); }
  /// Whether a side past the batch is left to be worked out at run time.
  bool has_open_sides() const {
    const std::vector<int32_t> signature = table.list<int32_t>(7);
    return signature.size() > 1 && std::count(signature.begin() + 1, signature.end(), -1) > 0;
  }
  Constant scales() const { return parameter<float>(2); }
  Constant zero_points() const { return parameter<int64_t>(3); }
  Grid grid() const {
    Grid result{.format = format().value(), .rounding = Rounding::half_away};
    result.format.zero_point = zero_points().reshaped({}).integers()[0];
    return result;
  }
};

class TfliteGraph final : public ForeignGraph {
 public:
  TfliteGraph(const fs::path& path, const std::vector<std::string>& stops)
      : path_(path), file_(read_file(path, INT32_MAX - 1)) {
    require(file_.size() > 8 && file_.substr(4, 4) == "TFL3", "not a TFLite file");
    const FlatTable model = FlatTable::root(file_);
    const std::vector<FlatTable> graphs = model.tables(2);
    require(!graphs.empty(), "it holds no graph");
    buffers_ = model.tables(4);
    name_tensors(graphs[0].tables(0));
    for (const std::string& name : names_of(graphs[0], 1)) {
      require(!name.empty(), "an input has no tensor");
      const TfliteTensor& tensor = tensors_.at(name);
      ForeignInput& input = inputs.emplace_back(ForeignInput{name, tensor.dims()});
      if (input.dims.size() > 1) batch_ = std::exchange(input.dims[0], 1);
      if (tensor.is_quantized()) input.format = tensor.format();
      input.takes_pixels = !input.format && tensor.format() == NumberFormat{8, false};
    }
    order = AxisOrder::hwc;
    outputs = stops.empty() ? names_of(graphs[0], 2) : stops;
    list_steps(model.tables(1), graphs[0].tables(3));
    is_quantized = std::any_of(steps.begin(), steps.end(), [&](const Step& step) {
      const auto is_quantized_tensor = [&](const std::string& name) {
        return !name.empty() && tensors_.at(name).is_quantized();
      };
      return std::ranges::any_of(step.outputs, is_quantized_tensor);
    });
    for (const ForeignInput& input : inputs) is_quantized = is_quantized || input.format;
  }

  std::unique_ptr<Runtime> runtime(std::optional<Arithmetic>& arithmetic) const override {
    for (const char* name : {"tflite", "tflite_single"}) {
      if (arithmetic == find_row(kArithmetics, name))
        return tflite_runtime(std::exchange(arithmetic, std::nullopt)->product);
    }
    return tflite_runtime();
  }

  void run(Importer& importer) const override {
    std::map<std::string, Value> given;
    for (int i = 0; i < std::ssize(inputs); ++i) {
      Value& input = given[inputs[i].name] = importer.input(i, inputs[i].dims);
      if (const TfliteTensor& tensor = tensors_.at(inputs[i].name); tensor.is_quantized())
        input = importer.dequantize(input, tensor.grid(), tensor.scales());
    }
    run_steps(
        importer, *this, given, [&](const std::string& name) { return stored(name); },
        [&](const Step& step, const Arguments& arguments) { return compute(importer, step, arguments); });
  }

  /// Exporters append it to the file as a zip archive.
  std::string description() const override {
    constexpr uint64_t kLongest = 1 << 22;
    std::string text;
    try {
      ZipFile zip(path_, "TFLite");
      zip.for_each_member([&](const std::string& member) {
        if (member.find("meta") != std::string::npos && text.empty()) text = zip.read(kLongest);
      });
    } catch (const InputError&) {
      return "";
    }
    return text;
  }

 private:
  /// A name that is missing or repeated gets '#' and the tensor's number.
  void name_tensors(const std::vector<FlatTable>& tables) {
    std::map<std::string_view, int> uses;
    size_t total = 0;
    for (const FlatTable& table : tables) {
      total += TfliteTensor{table}.name().size();
      require(total <= file_.size() + (1 << 24), "its tensors' names are longer than the file");
      ++uses[TfliteTensor{table}.name()];
    }
    for (const FlatTable& table : tables) {
      const std::string_view name = TfliteTensor{table}.name();
      names_.push_back(name.empty() || uses[name] > 1 ? fmt::format("{}#{}", name, names_.size()) : std::string(name));
      require(tensors_.emplace(names_.back(), TfliteTensor{table}).second, "two tensors are named {}",
              printable(names_.back()));
    }
  }

  Item compute(Importer& importer, const Step& step, const Arguments& arguments) const {
    using enum TfliteOperator::Scales;
    const TfliteTensor& output = tensors_.at(step.outputs[arguments.output]);
    Dims dims = output.dims();
    if (dims.size() > 1 && dims[0] == batch_ && !arguments.is_constant(0)) dims[0] = 1;
    const TfliteOperator& op = *find_operator_named(step.kind);
    require(arguments.output == 0 || step.kind.starts_with("SPLIT") || step.kind == "UNPACK",
            "only its first output can be used");
    require(!output.is_quantized() || op.scales != unsupported, "it is supported only in float");
    if (output.is_quantized() && op.scales == ignored) require_one_grid(step, output);
    const FlatTable& options = options_[step.index];
    Item result = op.compute({arguments, options, dims, output.format(), batch_, importer});
    const int fused = op.activation_field < 0 ? 0 : options.get<uint8_t>(op.activation_field);
    if (fused != 0) result = compute_each(importer, tflite_limits(fused), result);
    const auto* value = std::get_if<Value>(&result);
    if (value == nullptr) return result;
    if (output.is_quantized()) return importer.quantize(*value, output.grid(), output.scales(), false);
    // A view shares its signal with the tensor that it was made from, which may have other readers.
    if (step.kind != "DEQUANTIZE" && tflite_layer_operators().contains(step.kind)) importer.mark_as_float(*value);
    return result;
  }

  std::vector<std::string> names_of(const FlatTable& table, int field) const {
    std::vector<std::string> result;
    require(table.bytes(field, 4).size() <= 4 * 256, "an operator has over 256 tensors");
    for (const int32_t index : table.list<int32_t>(field)) {
      require(index < std::ssize(names_), "there is no tensor {}", index);
      result.push_back(index < 0 ? "" : names_[index]);
    }
    return result;
  }

  void list_steps(const std::vector<FlatTable>& codes, const std::vector<FlatTable>& operators) {
    require(operators.size() <= 4 * kMaxLayers, "it is over the limit of {} operators", 4 * kMaxLayers);
    for (const FlatTable& table : operators) {
      require(table.get<uint32_t>(0) < codes.size(), "an operator has no code");
      const FlatTable& entry = codes[table.get<uint32_t>(0)];
      const int code = std::max<int>(entry.get<uint8_t>(0), entry.get<int32_t>(3));
      const std::string_view custom = entry.bytes(1);
      Step step{custom.empty() ? tflite_operator_name(code) : "custom operator " + std::string(custom), "",
                names_of(table, 1), names_of(table, 2), steps.size()};
      if (find_operator_named(step.kind) == nullptr) step.refusal = refusal_of(step.kind);
      step.name = step.outputs.empty() ? "" : step.outputs[0];
      if (step.kind == "RESHAPE" && states_its_shape(step)) step.inputs.resize(1);
      steps.push_back(std::move(step));
      options_.push_back(table.table(4));
    }
    steps = steps_towards(outputs, std::move(steps));
  }

  /// If so, what computes the shape at run time is not needed.
  bool states_its_shape(const Step& step) const {
    if (step.inputs.size() < 2 || step.inputs[0].empty() || step.name.empty()) return true;
    const TfliteTensor& output = tensors_.at(step.name);
    return !output.has_open_sides() && count_of(output.dims()) == count_of(tensors_.at(step.inputs[0]).dims());
  }

  void require_one_grid(const Step& step, const TfliteTensor& output) const {
    for (const std::string& name : step.inputs) {
      if (name.empty() || !tensors_.at(name).is_quantized()) continue;
      const TfliteTensor& input = tensors_.at(name);
      require(
          input.scales().values == output.scales().values && input.zero_points().values == output.zero_points().values,
          "its inputs and output must have one scale and zero point");
    }
  }

  Constant stored(const std::string& name) const {
    require(tensors_.contains(name), "the file has no such tensor");
    const TfliteTensor& tensor = tensors_.at(name);
    const auto index = tensor.table.get<uint32_t>(2);
    require(index < buffers_.size() && !tensor.table.table(6), "its data is missing or sparse");
    // Large files keep their data after the tables.
    const auto offset = buffers_[index].get<uint64_t>(1);
    const std::string_view bytes = offset > 1 && offset < file_.size()
                                       ? std::string_view(file_).substr(offset, buffers_[index].get<uint64_t>(2))
                                       : buffers_[index].bytes(0);
    Constant result{tensor.dims(), {}, tensor.format()};
    const int64_t count = count_of(result.dims);
    result.values = result.format.has_value() ? decode_integers(bytes, *result.format, count)
                                              : decode_reals(bytes, tensor.type() == 1 ? 16 : 32, count);
    // A bias's own scales are never used.
    return tensor.is_quantized() && result.format->bits <= 16
               ? result.quantized_by(tensor.scales(), tensor.zero_points())
               : result;
  }

  fs::path path_;
  std::string file_;
  std::vector<FlatTable> buffers_;
  std::vector<std::string> names_;
  std::map<std::string, TfliteTensor> tensors_;
  std::vector<FlatTable> options_;  ///< of each operator
  int64_t batch_ = 1;
};

}  // namespace

std::unique_ptr<ForeignGraph> open_tflite(const fs::path& path, const std::vector<std::string>& outputs) {
  return std::make_unique<TfliteGraph>(path, outputs);
}

}  // namespace goldvec::importing
