#include "goldvec/sim/import/tflite/operators.hpp"

namespace goldvec::importing {
namespace {

/// A tensor's entry in the file.
struct TfliteTensor {
  FlatTable table;

  std::string name() const { return std::string(table.bytes(3)); }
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

  bool is_quantized() const { return format().has_value() && !table.table(4).bytes(2, sizeof(float)).empty(); }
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
  TfliteGraph(const fs::path& path, const std::vector<std::string>& outputs)
      : file_(read_file(path, INT32_MAX - 1)), outputs_(outputs) {
    require(file_.size() > 8 && file_.substr(4, 4) == "TFL3", "not a TFLite file");
    const FlatTable model = FlatTable::root(file_);
    const std::vector<FlatTable> graphs = model.tables(2);
    require(!graphs.empty(), "it holds no graph");
    buffers_ = model.tables(4);
    for (const FlatTable& table : graphs[0].tables(0)) {
      const TfliteTensor tensor{table};
      // Names may be missing, or repeated.
      const std::string name = tensor.name().substr(0, 1024);
      names_.push_back(name.empty() || tensors_.contains(name) ? fmt::format("{}#{}", name, names_.size()) : name);
      require(tensors_.emplace(names_.back(), tensor).second, "two tensors are named {}", printable(names_.back()));
    }
    for (const std::string& name : names_of(graphs[0], 1)) {
      require(!name.empty(), "an input has no tensor");
      const TfliteTensor& tensor = tensors_.at(name);
      ForeignInput& input = inputs.emplace_back(ForeignInput{name, tensor.dims()});
      if (input.dims.size() > 1) batch_ = std::exchange(input.dims[0], 1);
      if (tensor.is_quantized()) input.format = tensor.format();
    }
    order = AxisOrder::hwc;
    if (outputs.empty()) outputs_ = names_of(graphs[0], 2);
    list_steps(model.tables(1), graphs[0].tables(3));
    is_quantized = std::any_of(steps_.begin(), steps_.end(), [&](const Step& step) {
      return step.is_known && !step.outputs[0].empty() && tensors_.at(step.outputs[0]).is_quantized();
    });
    for (const ForeignInput& input : inputs) require(is_quantized || !input.format, "only its input is quantized");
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
        importer, steps_, given, outputs_, [&](const std::string& name) { return stored(name); },
        [&](const Step& step, const Arguments& arguments) -> Item {
          require(!step.outputs[0].empty(), "it has no output");
          const TfliteTensor& output = tensors_.at(step.outputs[0]);
          Dims dims = output.dims();
          if (dims.size() > 1 && dims[0] == batch_ && !arguments.is_constant(0)) dims[0] = 1;
          const auto& [op, options] = operators_[step.index];
          if (output.is_quantized() && keeps_grid(*op)) require_one_grid(step);
          Item result = compute(*op, {arguments, options, dims, importer});
          const auto* value = std::get_if<Value>(&result);
          if (value == nullptr || !output.is_quantized()) return result;
          return importer.quantize(*value, output.grid(), output.scales(), false);
        });
  }

 private:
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
      const TfliteOperator* op = find_tflite_operator(code);
      const std::string_view custom = entry.bytes(1);
      Step step{op != nullptr    ? std::string(op->name)
                : custom.empty() ? fmt::format("operator {}", code)
                                 : printable(custom),
                "",
                names_of(table, 1),
                names_of(table, 2),
                steps_.size(),
                op != nullptr && op->compute != nullptr};
      step.name = step.outputs.empty() ? "" : step.outputs[0];
      // The file states each shape, so what computes one at run time is not needed.
      if (step.kind == "RESHAPE") step.inputs.resize(1);
      steps_.push_back(std::move(step));
      operators_.emplace_back(op, table.table(4));
    }
    steps_ = steps_towards(outputs_, std::move(steps_));
  }

  void require_one_grid(const Step& step) const {
    const TfliteTensor& output = tensors_.at(step.outputs[0]);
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

  std::string file_;
  std::vector<FlatTable> buffers_;
  std::vector<std::string> names_;
  std::map<std::string, TfliteTensor> tensors_;
  std::vector<std::pair<const TfliteOperator*, FlatTable>> operators_;
  std::vector<Step> steps_;
  std::vector<std::string> outputs_;
  int64_t batch_ = 1;
};

}  // namespace

std::unique_ptr<ForeignGraph> open_tflite(const fs::path& path, const std::vector<std::string>& outputs) {
  return std::make_unique<TfliteGraph>(path, outputs);
}

}  // namespace goldvec::importing
