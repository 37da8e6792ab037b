// A network's inputs, from Python's objects.
#pragma once

#include "classes.hpp"

namespace goldvec::python {

/// The argument `input_as`.
using Meaning = std::optional<std::string>;

inline std::optional<InputAs> parse_meaning(const Meaning& name) {
  return name ? std::optional(parse_name<InputAs>(*name)) : std::nullopt;
}

/// Paths or arrays, one or many.
struct HeldSamples {
  HeldSamples(py::handle object, const InputSpec& spec);

  Samples samples;  ///< reads from `arrays`, without the GIL
  std::vector<py::array> arrays;
};

/// The model's input for a picture's file, or for an array of one input or a batch. Its own integers are not copied.
py::array input_bytes(const ModelHandle& model, const py::object& input, const Meaning& input_as);

}  // namespace goldvec::python
