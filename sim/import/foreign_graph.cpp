#include "goldvec/sim/import/foreign_graph.hpp"

namespace goldvec::importing {
namespace {

/// Each cause once, with the nodes that share it.
class Failures {
 public:
  void add(const Step& step, const std::string& cause) {
    const std::string key = printable(step.kind) + cause;
    const auto found = std::find_if(groups_.begin(), groups_.end(),
                                    [&](const Group& group) { return group.kind + group.cause == key; });
    (found == groups_.end() ? groups_.emplace_back(Group{printable(step.kind), cause}) : *found)
        .nodes.push_back(printable(step.name));
    ++count_;
  }

  void require_none() const {
    std::vector<std::string> parts;
    for (const auto& [kind, cause, nodes] : groups_)
      parts.push_back(fmt::format("{} '{}': {}", kind, fmt::join(nodes, "', '"), cause));
    require(parts.empty(), "{} cannot be imported. {}", counted(count_, "node"), fmt::join(parts, ". "));
  }

 private:
  struct Group {
    std::string kind, cause;
    std::vector<std::string> nodes{};
  };

  std::vector<Group> groups_;
  int count_ = 0;
};

}  // namespace

std::vector<Step> steps_towards(const std::vector<std::string>& outputs, std::vector<Step> steps) {
  std::set<std::string> needed(outputs.begin(), outputs.end());
  std::vector<Step> kept;
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    if (std::none_of(step->outputs.begin(), step->outputs.end(),
                     [&](const std::string& name) { return !name.empty() && needed.contains(name); }))
      continue;
    needed.insert(step->inputs.begin(), step->inputs.end());
    kept.push_back(std::move(*step));
  }
  std::reverse(kept.begin(), kept.end());
  return kept;
}

const Item& Arguments::item(size_t index) const {
  require(has(index), "input {} is missing", index);
  return *items[index];
}

const Constant& Arguments::constant(size_t index) const {
  require(is_constant(index), "input {} must be a constant", index);
  return std::get<Constant>(item(index));
}

const Value& Arguments::value(size_t index) const {
  require(!is_constant(index), "input {} cannot be a constant", index);
  return std::get<Value>(item(index));
}

const Dims& Arguments::dims(size_t index) const {
  return std::visit([](const auto& tensor) -> const Dims& { return tensor.dims; }, item(index));
}

void run_steps(Importer& importer, std::span<const Step> steps, const std::map<std::string, Value>& inputs,
               const std::vector<std::string>& outputs, const std::function<Constant(const std::string&)>& stored,
               const std::function<Item(const Step&, const Arguments&)>& compute) {
  std::map<std::string, int> reads;
  for (const Step& step : steps) {
    for (const std::string& name : step.inputs) ++reads[name];
  }
  for (const std::string& name : outputs) ++reads[name];
  // Null for the output of a step that failed.
  std::map<std::string, std::shared_ptr<const Item>> made;
  for (const auto& [name, input] : inputs) {
    made[name] = std::make_shared<Item>(input);
    importer.name(input, name);
  }
  const auto take = [&](const std::string& name) -> std::shared_ptr<const Item> {
    const auto found = made.find(name);
    if (found == made.end())
      return std::make_shared<Item>(located("tensor " + printable(name), [&] { return stored(name); }));
    return --reads[name] > 0 ? found->second : std::move(found->second);
  };
  Failures failures;
  for (const Step& step : steps) {
    std::shared_ptr<const Item> result;
    try {
      require(step.is_known, "this operator is not supported");
      Arguments arguments;
      bool is_reached = true;
      for (const std::string& name : step.inputs)
        is_reached = (arguments.items.emplace_back(name.empty() ? nullptr : take(name)) || name.empty()) && is_reached;
      for (size_t i = 1; i < step.outputs.size(); ++i)
        require(step.outputs[i].empty() || reads[step.outputs[i]] == 0, "only its first output can be used");
      if (is_reached) result = std::make_shared<Item>(compute(step, arguments));
      if (const auto* value = std::get_if<Value>(result.get())) importer.name(*value, step.outputs[0]);
    } catch (const InputError& error) {
      failures.add(step, error.what());
    }
    for (const std::string& name : step.outputs) made[name] = result;
  }
  failures.require_none();
  require(!outputs.empty(), "the graph has no output");
  for (const std::string& name : outputs) {
    located("output " + printable(name), [&] {
      const std::shared_ptr<const Item> item = take(name);
      require(std::holds_alternative<Value>(*item), "it does not depend on the input");
      importer.output(std::get<Value>(*item));
    });
  }
}

Item compute_pair(Importer& importer, Operation operation, const Item& first, const Item& second) {
  const auto* a = std::get_if<Constant>(&first);
  const auto* b = std::get_if<Constant>(&second);
  if (a == nullptr && b == nullptr) return importer.combine(operation, std::get<Value>(first), std::get<Value>(second));
  if (a == nullptr || b == nullptr) {
    operation.swapped = a != nullptr;
    return importer.apply(operation, std::get<Value>(a != nullptr ? second : first), a != nullptr ? *a : *b);
  }
  const Dims dims = broadcast_dims(a->dims, b->dims);
  if (dims != a->dims && dims != b->dims) require_modest(count_of(dims), "a computed constant");
  Constant result = a->real().broadcast(dims);
  const Constant other = b->real().broadcast(dims);
  for (size_t i = 0; i < result.values.size(); ++i) {
    const double exact = operation(result.values[i], other.values[i]);
    result.values[i] = result.format.has_value()
                           ? std::clamp<double>(static_cast<double>(round_real(exact, Rounding::toward_zero)),
                                                static_cast<double>(result.format->lowest()),
                                                static_cast<double>(result.format->highest()))
                           : static_cast<float>(exact);
  }
  return result;
}

Item reshaped(const Item& item, const Dims& dims) {
  if (const auto* constant = std::get_if<Constant>(&item))
    return constant->reshaped(Importer::resolve(dims, constant->dims));
  return Importer::reshape(std::get<Value>(item), dims);
}

Item transposed(const Importer& importer, const Item& item, const Dims& permutation) {
  if (const auto* constant = std::get_if<Constant>(&item)) return constant->transposed(permutation);
  return importer.transpose(std::get<Value>(item), permutation);
}

}  // namespace goldvec::importing
