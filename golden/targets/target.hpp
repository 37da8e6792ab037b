#pragma once

#include <functional>

#include "goldvec/golden/rtl/violation.hpp"
#include "goldvec/sim/graph/model.hpp"
#include "goldvec/vectors/exchange/layout.hpp"

namespace goldvec {

/// What a device can say of its insides.
struct DeviceTrace {
  std::string wrong_inside{};  ///< a value on the way that was wrong, whatever the output
  /// Names the part that made a wrong output.
  std::function<std::string(Position)> blame{};
  std::optional<int64_t> cycles{};
  /// The output as it came, if not in the tensor's own order.
  IntegerArray stream{};
  Layout layout{Layout::Kind::hwc};
};

/// Runs one layer on a device. `output` arrives filled, and elements that the device does not write must stay as they
/// are. A broken protocol (an empty stream, a stray TLAST, a misaligned load) throws Violation.
using DeviceLayer = std::function<DeviceTrace(const Inputs& inputs, Tensor& output)>;

struct DeviceOutput {
  Tensor tensor;
  std::string violation{};  ///< of the protocol, if there was one
  std::optional<int64_t> cycles{};
};

/// A whole model as it would be deployed.
struct DeviceNetwork {
  std::vector<bool> on_device;  ///< for each layer
  /// Entry 0 holds the input; the others arrive filled, as above.
  std::function<void(std::span<DeviceOutput>)> run;
};

struct Target {
  std::string_view name;
  /// Empty for an operator that the device leaves to its host. Throws compiler::Unsupported for a layer that it should
  /// run but cannot do exactly. The result keeps references to both arguments.
  std::function<DeviceLayer(const Model&, const Layer&)> prepare;
  /// False for a device that runs one layer at a time, in order and on the calling thread.
  bool concurrent = true;
  /// For a device that does more than run layers in turn. Throws compiler::Unsupported like `prepare`.
  std::function<DeviceNetwork(const Model&)> deploy{};
  std::string note{};  ///< for the report
  /// Set if a failing layer is to be recorded. Gives the same device, which this time records the layer of that number.
  std::function<Target(int)> recording{};
};

DeviceLayer prepare_pl(const Model& model, const Layer& layer);
DeviceNetwork deploy_pl(const Model& model);
DeviceLayer prepare_aie(const Model& model, const Layer& layer);
DeviceLayer prepare_hybrid(const Model& model, const Layer& layer);
DeviceLayer prepare_rtl(const Model& model, const Layer& layer);
DeviceNetwork deploy_rtl(const Model& model);

inline const std::array kTargets{Target{"pl", prepare_pl, true, deploy_pl}, Target{"aie", prepare_aie},
                                 Target{"hybrid", prepare_hybrid}, Target{"rtl", prepare_rtl, true, deploy_rtl}};

}  // namespace goldvec
