#pragma once

#include "goldvec/sim/import/items.hpp"
#include "goldvec/sim/import/runtime.hpp"
#include "goldvec/sim/support/files.hpp"

namespace goldvec::importing {

struct ForeignInput {
  std::string name;
  Dims dims;  ///< with a batch of 1
  FileFormat format{};
  bool takes_pixels = false;  ///< the file declares that it is 0..255
};

/// A node, by the names of its tensors.
struct Step {
  std::string kind;
  std::string name;
  std::vector<std::string> inputs;  ///< an empty one is left out
  std::vector<std::string> outputs;
  size_t index = 0;       ///< in the file
  std::string refusal{};  ///< why no node of its kind can be imported, if none can
};

/// A network file that is open.
class ForeignGraph {
 public:
  virtual ~ForeignGraph() = default;

  std::vector<ForeignInput> inputs;
  std::vector<std::string> outputs;
  /// Those on the way to the outputs, each after the ones that it reads.
  std::vector<Step> steps;
  AxisOrder order = AxisOrder::chw;
  bool is_quantized = false;

  /// Whose integers the file's are. `arithmetic` is dropped if it only names that runtime, or a form of it.
  virtual std::unique_ptr<Runtime> runtime(std::optional<Arithmetic>& arithmetic) const = 0;
  /// Gives `importer` every step.
  virtual void run(Importer& importer) const = 0;
  /// What its exporter wrote about it, as Python or JSON writes a dictionary. It may be empty.
  virtual std::string description() const = 0;
};

/// `outputs` names the tensors at which to stop, in place of the graph's own outputs.
std::unique_ptr<ForeignGraph> open_onnx(const fs::path& path, const std::vector<std::string>& outputs);
std::unique_ptr<ForeignGraph> open_tflite(const fs::path& path, const std::vector<std::string>& outputs);

/// The steps that `outputs` depend on. They keep the file's order, but a step comes after those that it reads.
std::vector<Step> steps_towards(const std::vector<std::string>& outputs, std::vector<Step> steps);

/// Why an operator that has no handler is refused.
std::string refusal_of(std::string_view kind);

/// A step's inputs.
struct Arguments {
  std::vector<std::shared_ptr<const Item>> items;
  size_t output = 0;  ///< which of the step's outputs is wanted
  size_t output_count = 1;

  bool has(size_t index) const { return index < items.size() && items[index]; }
  const Item& item(size_t index) const;
  std::vector<Item> all() const;
  bool is_constant(size_t index) const { return std::holds_alternative<Constant>(item(index)); }
  const Constant& constant(size_t index) const;
  const Constant* optional(size_t index) const { return has(index) ? &constant(index) : nullptr; }
  const Value& value(size_t index) const;
  const Dims& dims(size_t index) const { return dims_of(item(index)); }
};

/// Runs the graph's steps in order; `compute` gives one output of a step. If any fails, the error lists every one that
/// did, and every one that is refused by its kind.
void run_steps(Importer& importer, const ForeignGraph& graph, const std::map<std::string, Value>& inputs,
               const std::function<Constant(const std::string&)>& stored,
               const std::function<Item(const Step&, const Arguments&)>& compute);

/// Computes a layer whose inputs are all constants, by importing it as a float network of its first input.
Constant compute_now(Arguments arguments, AxisOrder order,
                     const std::function<Item(Importer&, const Arguments&)>& layer);

}  // namespace goldvec::importing
