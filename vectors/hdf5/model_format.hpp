#pragma once

#include "goldvec/sim/graph/model.hpp"
#include "goldvec/vectors/hdf5/group.hpp"

namespace goldvec::hdf5 {

/// Both return the model's digest. Reading also validates the model.
std::string write_model(const Writer& file, const Model& model);
std::string read_model(const Reader& file, Model& model);

/// Lists of names are stored as one text, a name a line.
std::string join_lines(std::span<const std::string> lines);
std::vector<std::string> split_lines(std::string_view text);

/// The same digest, with no file.
std::string model_digest(const Model& model);

}  // namespace goldvec::hdf5
