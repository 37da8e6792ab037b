#pragma once

#include "goldvec/sim/import/foreign_graph.hpp"
#include "goldvec/sim/import/tflite/table.hpp"

namespace goldvec::importing {

/// One TFLite operator, with its inputs as real values. Field numbers are those of the schema, which only adds to them.
struct TfliteCall : Arguments {
  FlatTable options;
  Dims output_dims;  ///< as the file declares them, with a batch of 1
  FileFormat output_format;
  int64_t batch;  ///< as the file declares it
  Importer& importer;
};

struct TfliteOperator {
  /// What its quantized kernel does about scales.
  enum class Scales { applied, ignored, unsupported };

  Item (*compute)(const TfliteCall&);
  Scales scales = Scales::applied;
  /// The field of its options that holds a fused activation, if any.
  int activation_field = -1;
};

using TfliteOperators = std::map<std::string_view, TfliteOperator>;

const TfliteOperators& tflite_layer_operators();
const TfliteOperators& tflite_shape_operators();

/// By the code of a fused activation.
Operation tflite_limits(int code);

/// The schema's name for a builtin operator.
std::string tflite_operator_name(int code);

}  // namespace goldvec::importing
