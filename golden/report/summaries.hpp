#pragma once

#include "goldvec/golden/benchmark/benchmark.hpp"
#include "goldvec/golden/detect/detect.hpp"
#include "goldvec/golden/support/table.hpp"
#include "goldvec/vectors/vector_file.hpp"

namespace goldvec {

inline constexpr std::string_view kRandomWeightsNote =
    "The weights are random: the vectors test hardware, but the detections mean nothing.";

/// A few lines on a model.
Rendering render_summary(const Model& model);

/// That, and every layer.
Rendering render_model(const Model& model);

/// Every layer and case of a file, after checking all their digests.
Rendering render_file(const VectorFile& file);

/// One layer's output stage, channel by channel.
Rendering render_layer(const Model& model, int index);

Rendering render_detections(const Model& model, std::span<const PictureDetections> pictures);

Rendering render_benchmark(const Model& model, const BenchmarkResult& result);

}  // namespace goldvec
