#pragma once

#include <optional>

#include "goldvec/sim/arithmetic/rounding.hpp"
#include "goldvec/sim/tensor/fields.hpp"
#include "goldvec/sim/tensor/tensor.hpp"

namespace goldvec {

/// `letterbox` and `stretch` are Darknet's. The other two are the letterboxes of those families, which pad with grey
/// 114 and resize as OpenCV does. YOLOX's puts the picture at the top left.
enum class Resize { letterbox, stretch, ultralytics, yolox };
constexpr auto names(Resize) { return name_list("letterbox", "stretch", "ultralytics", "yolox"); }

/// A stretch for any letterbox, and the reverse.
constexpr Resize opposite(Resize mode) { return mode == Resize::stretch ? Resize::letterbox : Resize::stretch; }

/// Steps of (value * gain + offset) / divisor, each operation in float32. A step is a gain per channel, then an offset
/// per channel, then a divisor per channel.
using Scaling = std::vector<double>;

/// How pictures and real values become one of a network's inputs. The default is Darknet's.
struct Intake {
  bool bgr = false;
  Scaling picture_scaling;  ///< of pictures alone, from 0..1
  Scaling scaling;          ///< of every input: what an imported graph does before its first layer
  /// Of the source network's own input, which a flat row of values follows.
  AxisOrder order = AxisOrder::hwc;

  /// Values are divided by the scale and rounded by this, in place of goldvec's own rule.
  std::optional<Rounding> rounding;
  bool zero_point_first = false;  ///< it is added before the rounding, as in QONNX
  int lowest = -128;              ///< where these are tighter than a byte's own; a wider input has no such limits
  int highest = 255;

  /// The sides of the source network's own input, if it has several and the network flattens them.
  std::vector<int32_t> source_sides{};

  bool operator==(const Intake&) const = default;
  Fields fields();
};

void validate(const Intake& intake, int channels);

}  // namespace goldvec
