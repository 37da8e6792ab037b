#pragma once

#include "goldvec/sim/import/foreign_graph.hpp"
#include "goldvec/sim/import/tflite/table.hpp"

namespace goldvec::importing {

/// One TFLite operator, with its inputs as real values.
struct TfliteCall : Arguments {
  FlatTable options;
  Dims output_dims;  ///< as the file declares them, with a batch of 1
  Importer& importer;
};

struct TfliteOperator {
  int code;
  std::string_view name;
  /// Null for one that is only named in messages.
  Item (*compute)(const TfliteCall&) = nullptr;
  /// The field of its options that holds a fused activation, if any.
  int activation_field = -1;
};

/// Null for a code that has no name here.
const TfliteOperator* find_tflite_operator(int code);

/// Whether its kernel takes no account of scales.
bool keeps_grid(const TfliteOperator& op);

/// Runs it, and then its fused activation.
Item compute(const TfliteOperator& op, const TfliteCall& call);

}  // namespace goldvec::importing
