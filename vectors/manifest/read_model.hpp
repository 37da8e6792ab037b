// A user's own integers, or an edited export, as a model.
#pragma once

#include "goldvec/vectors/manifest/field_reader.hpp"

namespace goldvec {

/// A manifest's file, or a folder that holds one.
bool is_manifest(const fs::path& path);

/// The model that a manifest describes, with every integer as it is given.
Model read_manifest(const fs::path& path);

/// The same from text, whose lists may name `arrays` in place of files.
Model model_from_manifest(std::string_view text, std::map<std::string, NumberArray> arrays);

}  // namespace goldvec
