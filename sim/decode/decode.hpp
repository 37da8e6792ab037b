#pragma once

#include <array>

#include "goldvec/sim/decode/fixed_point.hpp"
#include "goldvec/sim/graph/model.hpp"
#include "goldvec/sim/graph/network.hpp"
#include "goldvec/sim/image/preprocess.hpp"

namespace goldvec {

struct Detection {
  static constexpr int kPixel = 256;

  int32_t class_index = 0;
  int32_t score = 0;             ///< times 2^24
  std::array<int32_t, 4> box{};  ///< x1, y1, x2, y2 in source pixels, times kPixel

  bool operator==(const Detection&) const = default;
  double probability() const { return static_cast<double>(score) / fixed::kOne; }
  double corner(int index) const { return static_cast<double>(box.at(index)) / kPixel; }
};

struct DecodeOptions {
  double threshold = 0.25;  ///< a detection must score above this
  double overlap = 0.45;    ///< NMS drops a box whose IoU with a better one of its class is above this
  int top = 5;              ///< a classifier gives this many classes, whatever they score
};

/// Turns head tensors into detections, in integers throughout.
class Decoder {
 public:
  /// Keeps a reference to `model`.
  explicit Decoder(const Model& model, const DecodeOptions& options = {});

  /// Best first. Equal scores go by head, row, column, anchor and then class. Boxes are clipped to the picture,
  /// whose shape is `source`; a classifier's box is all of it.
  std::vector<Detection> decode(const Activations& tensors, Shape source) const;

  /// A detector's boxes before NMS, best first, in the network's own pixels.
  std::vector<Detection> candidates(const Activations& tensors) const;

 private:
  const Model& model_;
  DecodeOptions options_;
  /// For each layer that a head reads, and each channel: the scale in fixed point, and that times log2(e).
  std::vector<std::vector<std::array<int64_t, 2>>> steps_;
};

/// Moves boxes from the network's pixels to those of the picture that lay at `place`, and clips them to it.
void move_to_picture(std::span<Detection> detections, Placement place, Shape picture);

/// The same decoding for the float network, whose values are first cut to fixed point.
std::vector<Detection> decode_float(const Network& network, const std::vector<FloatTensor>& tensors, Shape source,
                                    const DecodeOptions& options = {});

}  // namespace goldvec
