#pragma once

#include <functional>

#include "goldvec/sim/graph/model.hpp"

namespace goldvec {

/// What a device can say of its insides.
struct DeviceTrace {
  std::string wrong_inside{};  ///< a value on the way that was wrong, whatever the output
  /// Names the part that made a wrong byte.
  std::function<std::string(Position)> blame{};
};

/// Runs one layer on a device. `output` arrives filled, and bytes that the device does not write must stay as they are.
/// A broken protocol (an empty stream, a stray TLAST, a misaligned load) throws std::logic_error.
using DeviceLayer = std::function<DeviceTrace(const Inputs& inputs, Tensor& output)>;

struct DeviceOutput {
  Tensor tensor;
  std::string violation{};  ///< of the protocol, if there was one
  std::optional<int64_t> cycles{};
};

/// Runs a whole model as it would be deployed. Entry 0 holds the input; the others arrive filled, as above.
using DeviceNetwork = std::function<void(std::span<DeviceOutput>)>;

struct Target {
  std::string_view name;
  /// Empty for an operator that the device leaves to its host. Throws compiler::Unsupported for a layer that it should
  /// run but cannot do exactly. The result keeps references to both arguments.
  std::function<DeviceLayer(const Model&, const Layer&)> prepare;
  /// False for a device that runs one layer at a time, in order and on the calling thread.
  bool concurrent = true;
  /// For a device that does more than run layers in turn. Throws compiler::Unsupported like `prepare`.
  DeviceNetwork (*deploy)(const Model&) = nullptr;
  std::string note{};  ///< for the report
};

DeviceLayer prepare_pl(const Model& model, const Layer& layer);
DeviceNetwork deploy_pl(const Model& model);
DeviceLayer prepare_aie(const Model& model, const Layer& layer);
DeviceLayer prepare_hybrid(const Model& model, const Layer& layer);

inline const std::array kTargets{Target{"pl", prepare_pl, true, deploy_pl}, Target{"aie", prepare_aie},
                                 Target{"hybrid", prepare_hybrid}};

}  // namespace goldvec
