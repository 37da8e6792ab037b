// A network's inputs, from Python's objects.
#pragma once

#include "classes.hpp"

namespace goldvec::python {

/// The argument `input_as`.
using Meaning = std::optional<std::string>;

inline std::optional<InputAs> parse_meaning(const Meaning& name) {
  return name ? std::optional(parse_name<InputAs>(*name)) : std::nullopt;
}

/// Paths or arrays, one or many; or a dict of those, by input.
struct HeldSamples {
  HeldSamples(py::handle object, const InputSpecs& specs);

  Samples samples;  ///< reads from `arrays`, without the GIL
  std::vector<py::array> arrays;

 private:
  std::vector<SampleSet> view_arrays(const py::list& items, const InputSpec& spec);
};

/// The integers of each of the model's inputs, for a picture's file, an array of one input or a batch, or a dict of
/// those. The model's own integers are not copied.
std::vector<py::array> input_integers(const ModelHandle& model, const py::object& input, const Meaning& input_as);

}  // namespace goldvec::python
