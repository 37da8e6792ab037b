// A model as JSON, from its lists of fields.
#pragma once

#include <nlohmann/json.hpp>

#include "goldvec/sim/graph/model.hpp"

namespace goldvec {

using Manifest = nlohmann::ordered_json;

/// One of a layer's lists of integers, as hardware would load it.
struct ParameterList {
  std::string role;  ///< the field's name; for a step of a list, "step_N_" and then that
  IntegerArray values;
  NumberFormat format;     ///< of the values
  std::vector<int> sides;  ///< empty for a plain list
};

/// Those that are not empty.
std::vector<ParameterList> parameter_lists(const Layer& layer);

/// The part of those that belongs to the output stage.
std::vector<ParameterList> stage_lists(const Layer& layer);

/// All of a layer's output stage but its lists of integers.
Manifest describe_stage(const Layer& layer);

/// The value of any field.
Manifest to_json(const Field& field);

/// Each of the fields that is not a list of integers.
Manifest describe_fields(const Fields& fields);

/// All of a layer but its lists of integers.
Manifest describe_layer(const Model& model, int index);

/// All of a model but those, in the keys that follow an export's own.
Manifest describe_model(const Model& model);

std::string step_role(size_t step, std::string_view field);

}  // namespace goldvec
