#pragma once

#include "goldvec/sim/decode/decode.hpp"
#include "goldvec/sim/image/samples.hpp"

namespace goldvec {

struct PictureDetections {
  fs::path picture;
  std::vector<Detection> detections;
};

/// Gives, for the files of all pictures, the tensors that their heads read.
using HeadSource = std::function<std::vector<Activations>(std::span<const fs::path>)>;

/// Runs pictures (files or folders) through the engine to boxes. Unless `drawing` is empty, it also saves them with
/// their boxes: as that file if it has a picture's extension, else as PNG files in that folder. A `source` of
/// heads replaces the engine.
std::vector<PictureDetections> detect(const Model& model, std::span<const fs::path> inputs,
                                      const DecodeOptions& options, const fs::path& drawing = {}, Shard shard = {},
                                      const HeadSource& source = {});

}  // namespace goldvec
