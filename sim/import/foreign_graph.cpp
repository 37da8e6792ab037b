#include "goldvec/sim/import/foreign_graph.hpp"

#include "goldvec/sim/float/run_float.hpp"
#include "goldvec/sim/import/failures.hpp"
#include "goldvec/sim/import/float_backend.hpp"

namespace goldvec::importing {
namespace {

/// The tensors that the steps have made, each kept until its last reader has had it.
class Tensors {
 public:
  Tensors(const ForeignGraph& graph, std::function<Constant(const std::string&)> stored) : stored_(std::move(stored)) {
    for (const Step& step : graph.steps) {
      for (const std::string& name : step.inputs) ++reads_[name];
    }
    for (const std::string& name : graph.outputs) ++reads_[name];
  }

  bool is_read(const std::string& name) { return !name.empty() && reads_[name] > 0; }
  /// Null for the output of a step that failed.
  void put(const std::string& name, std::shared_ptr<const Item> item) { made_[name] = std::move(item); }

  bool is_computed(const std::string& name) const {
    const auto found = made_.find(name);
    return found != made_.end() && std::get_if<Value>(found->second.get()) != nullptr;
  }

  std::shared_ptr<const Item> take(const std::string& name) {
    const auto found = made_.find(name);
    if (found == made_.end())
      return std::make_shared<Item>(located("tensor " + printable(name), [&] { return stored_(name); }));
    return --reads_[name] > 0 ? found->second : std::move(found->second);
  }

 private:
  std::function<Constant(const std::string&)> stored_;
  std::map<std::string, int> reads_;
  std::map<std::string, std::shared_ptr<const Item>> made_;
};

/// Returns false if an input is missing, since an earlier step failed.
bool run_step(Importer& importer, const Step& step, Tensors& tensors,
              const std::function<Item(const Step&, const Arguments&)>& compute) {
  require(step.refusal.empty(), "{}", step.refusal);
  Arguments arguments{.items = {}, .output_count = step.outputs.size()};
  for (const std::string& name : step.inputs) {
    arguments.items.push_back(name.empty() ? nullptr : tensors.take(name));
    if (!name.empty() && !arguments.items.back()) return false;
  }
  for (const std::string& name : step.outputs) {
    if (tensors.is_read(name)) {
      Item result = compute(step, arguments);
      if (auto* value = std::get_if<Value>(&result)) importer.name(*value, name);
      tensors.put(name, std::make_shared<Item>(std::move(result)));
    }
    ++arguments.output;
  }
  return true;
}

}  // namespace

std::vector<Step> steps_towards(const std::vector<std::string>& outputs, std::vector<Step> steps) {
  std::map<std::string_view, size_t> maker;
  for (size_t i = 0; i < steps.size(); ++i) {
    for (const std::string& name : steps[i].outputs) maker[name] = i;
  }
  maker.erase("");
  std::vector<std::vector<size_t>> readers(steps.size());
  std::vector<int> missing_inputs(steps.size());
  std::set<size_t> needed;
  std::vector<size_t> pending;
  const auto need = [&](const std::string& name) {
    const auto found = maker.find(name);
    if (found != maker.end() && needed.insert(found->second).second) pending.push_back(found->second);
    return found;
  };
  for (const std::string& name : outputs) need(name);
  std::set<size_t> ready;
  while (!pending.empty()) {
    const size_t step = pending.back();
    pending.pop_back();
    for (const std::string& name : steps[step].inputs) {
      const auto source = need(name);
      if (source == maker.end()) continue;
      readers[source->second].push_back(step);
      ++missing_inputs[step];
    }
    if (missing_inputs[step] == 0) ready.insert(step);
  }
  std::vector<Step> sorted;
  while (!ready.empty()) {
    const size_t step = ready.extract(ready.begin()).value();
    sorted.push_back(std::move(steps[step]));
    for (const size_t reader : readers[step]) {
      if (--missing_inputs[reader] == 0) ready.insert(reader);
    }
  }
  require(sorted.size() == needed.size(), "some of its nodes read one another in a circle");
  return sorted;
}

std::string refusal_of(std::string_view kind) {
  const auto names_any = [name = lower(kind)](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&](std::string_view word) { return name.find(word) != std::string::npos; });
  };
  if (names_any({"lstm", "gru", "rnn", "svdf"})) return "recurrent layers are out of scope";
  if (names_any({"fft", "dft", "stft", "mfcc", "spectrogram", "melweight", "window", "signal", "complex", "audio"}) &&
      !names_any({"reduce"}))
    return "signal-processing operators are out of scope";
  if (names_any({"dynamicquantize"}))
    return "it finds its scale at run time, which no fixed integer model can; quantize the float file here, or with "
           "quantize_static";
  return "this operator is not supported";
}

const Item& Arguments::item(size_t index) const {
  require(has(index), "input {} is missing", index);
  return *items[index];
}

std::vector<Item> Arguments::all() const {
  std::vector<Item> list;
  for (size_t i = 0; i < items.size(); ++i) list.push_back(item(i));
  return list;
}

const Constant& Arguments::constant(size_t index) const {
  require(is_constant(index), "input {} must be a constant", index);
  return std::get<Constant>(item(index));
}

const Value& Arguments::value(size_t index) const {
  require(!is_constant(index), "input {} cannot be a constant", index);
  return std::get<Value>(item(index));
}

void run_steps(Importer& importer, const ForeignGraph& graph, const std::map<std::string, Value>& inputs,
               const std::function<Constant(const std::string&)>& stored,
               const std::function<Item(const Step&, const Arguments&)>& compute) {
  Tensors tensors(graph, stored);
  for (auto [name, input] : inputs) {
    importer.name(input, name);
    tensors.put(name, std::make_shared<Item>(input));
  }
  Failures failures;
  for (const Step& step : graph.steps) {
    std::vector<std::string> computed_inputs;
    for (const std::string& name : step.inputs) {
      if (tensors.is_computed(name) && !inputs.contains(name)) computed_inputs.push_back(name);
    }
    try {
      if (run_step(importer, step, tensors, compute)) continue;
    } catch (const InputError& error) {
      failures.add(step.kind, step.name, error.what());
    }
    for (const std::string& name : computed_inputs) failures.add_last_good(name);
    for (const std::string& name : step.outputs) tensors.put(name, nullptr);
  }
  for (const std::string& name : graph.outputs) {
    if (tensors.is_computed(name)) failures.add_last_good(name);
  }
  failures.require_none();
  require(!graph.outputs.empty(), "the graph has no output");
  for (const std::string& name : graph.outputs) {
    located("output " + printable(name), [&] {
      const std::shared_ptr<const Item> item = tensors.take(name);
      require(std::holds_alternative<Value>(*item), "it does not depend on the input");
      importer.output(std::get<Value>(*item));
    });
  }
}

Constant compute_now(Arguments arguments, AxisOrder order,
                     const std::function<Item(Importer&, const Arguments&)>& layer) {
  const Constant given = arguments.constant(0).real();
  const Shape shape = picture_shape({count_of(given.dims)}, AxisOrder::hwc);
  FloatBackend backend(std::array{input_node("input", shape)});
  Importer importer(backend, order, {{shape, AxisOrder::hwc, false}});
  // A copy comes first, so that no arithmetic is taken for the input's preparation.
  const Value copy = importer.concatenate({importer.input(0, {1, shape.channels})}, 1);
  arguments.items[0] = std::make_shared<Item>(Importer::reshape(copy, given.dims));
  const Value result = std::get<Value>(layer(importer, arguments));
  const Value row = importer.concatenate({Importer::reshape(result, {1, -1})}, 1);
  FloatTensor input = make_tensor<float>(shape);
  std::ranges::copy(given.values, input.data());
  std::vector<FloatTensor> tensors;
  run_float(backend.draft(), list_of(std::move(input)), tensors);
  const std::span<const float> values = elements(tensors[row.signal]);
  return {result.dims,
          {values.begin(), values.end()},
          importer.holds_indices(result) ? FileFormat(NumberFormat{64}) : given.format};
}

}  // namespace goldvec::importing
