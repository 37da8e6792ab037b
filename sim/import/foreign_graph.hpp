#pragma once

#include <map>
#include <set>
#include <variant>

#include "goldvec/sim/import/importer.hpp"
#include "goldvec/sim/import/runtime.hpp"
#include "goldvec/sim/support/files.hpp"

namespace goldvec::importing {

/// A tensor of a file: known beforehand, or computed by the network.
using Item = std::variant<Constant, Value>;

struct ForeignInput {
  std::string name;
  Dims dims;  ///< with a batch of 1
  FileFormat format{};
  bool takes_pixels = false;  ///< the file declares that it is 0..255
};

/// A network file that is open.
class ForeignGraph {
 public:
  virtual ~ForeignGraph() = default;

  std::vector<ForeignInput> inputs;
  AxisOrder order = AxisOrder::chw;
  bool is_quantized = false;

  /// Whose integers the file's are. `arithmetic` is dropped if it only names that runtime, or a form of it.
  virtual std::unique_ptr<Runtime> runtime(std::optional<Arithmetic>& arithmetic) const = 0;
  /// Gives `importer` every node on the way to the outputs.
  virtual void run(Importer& importer) const = 0;
};

/// `outputs` names the tensors at which to stop, in place of the graph's own outputs.
std::unique_ptr<ForeignGraph> open_onnx(const fs::path& path, const std::vector<std::string>& outputs);
std::unique_ptr<ForeignGraph> open_tflite(const fs::path& path, const std::vector<std::string>& outputs);

/// A node, by the names of its tensors.
struct Step {
  std::string kind;
  std::string name;
  std::vector<std::string> inputs;  ///< an empty one is left out
  std::vector<std::string> outputs;
  size_t index = 0;  ///< in the file
  bool is_known = true;
};

/// The steps that `outputs` depend on.
std::vector<Step> steps_towards(const std::vector<std::string>& outputs, std::vector<Step> steps);

/// A step's inputs.
struct Arguments {
  std::vector<std::shared_ptr<const Item>> items;

  bool has(size_t index) const { return index < items.size() && items[index]; }
  const Item& item(size_t index) const;
  bool is_constant(size_t index) const { return std::holds_alternative<Constant>(item(index)); }
  const Constant& constant(size_t index) const;
  const Constant* optional(size_t index) const { return has(index) ? &constant(index) : nullptr; }
  const Value& value(size_t index) const;
  const Dims& dims(size_t index) const;
};

/// Runs the steps in order; `compute` gives a step's first output. If any fails, the error lists every one that did,
/// and every one of an unknown kind.
void run_steps(Importer& importer, std::span<const Step> steps, const std::map<std::string, Value>& inputs,
               const std::vector<std::string>& outputs, const std::function<Constant(const std::string&)>& stored,
               const std::function<Item(const Step&, const Arguments&)>& compute);

/// An operation on two tensors, of which either or both may be constants.
Item compute_pair(Importer& importer, Operation operation, const Item& first, const Item& second);
Item reshaped(const Item& item, const Dims& dims);
Item transposed(const Importer& importer, const Item& item, const Dims& permutation);

}  // namespace goldvec::importing
