// What the module's classes hold. All is shared and never changed in place, so any thread may use it without the GIL.
#pragma once

#include <atomic>
#include <mutex>

#include "arrays.hpp"
#include "goldvec/sim/arithmetic/standard_stage.hpp"
#include "goldvec/sim/engine/batch_engine.hpp"
#include "goldvec/sim/graph/network.hpp"
#include "goldvec/sim/support/input_guard.hpp"
#include "goldvec/vectors/vector_file.hpp"

namespace goldvec::python {

/// A name or a number.
using LayerKey = std::variant<int, std::string>;

inline std::string key_text(const std::optional<LayerKey>& key) {
  return key ? std::visit([](const auto& value) { return fmt::format("{}", value); }, *key) : "";
}

struct NetworkHandle {
  std::shared_ptr<Network> shared;

  /// For work without the GIL, which must not see a layer being appended.
  std::shared_ptr<const Network> snapshot() const { return shared; }
  Network& edit() { return *(shared.use_count() == 1 ? shared : shared = std::make_shared<Network>(*shared)); }
};

class ModelHandle {
 public:
  explicit ModelHandle(std::shared_ptr<const Model> model) : shared(std::move(model)), specs(input_specs(*shared)) {}

  const Model& operator*() const { return *shared; }
  const Model* operator->() const { return shared.get(); }

  /// Packs the weights at the first call. Not with the GIL, which the packing thread may need.
  const BatchEngine& engine() const {
    const std::scoped_lock lock(packing_);
    if (!engine_) engine_ = std::make_unique<BatchEngine>(*shared);
    return *engine_;
  }

  const std::shared_ptr<const Model> shared;
  const InputSpecs specs;
  mutable std::atomic<bool> has_told_of_clipping = false;

 private:
  mutable std::mutex packing_;
  mutable std::unique_ptr<BatchEngine> engine_;
};

struct LayerHandle {
  LayerHandle(std::shared_ptr<const Layer> held, const Model& model)
      : layer(std::move(held)), stage(layer->op->accumulates() ? StandardStage::match(layer->stage) : StandardStage{}) {
    for (const int source : layer->inputs) {
      inputs.push_back(model.layers[source].name);
      input_zero_points.push_back(model.layers[source].quantization.zero_point);
    }
  }

  std::shared_ptr<const Layer> layer;
  std::optional<StandardStage> stage;  ///< absent for a list of steps that is another
  std::vector<std::string> inputs;
  std::vector<int64_t> input_zero_points;
};

struct VectorsHandle {
  explicit VectorsHandle(const fs::path& path)
      : file(std::make_shared<VectorFile>(fs::absolute(path))),
        model(std::make_shared<ModelHandle>(std::shared_ptr<const Model>(file, &file->model()))) {}

  std::shared_ptr<const VectorFile> file;
  std::shared_ptr<ModelHandle> model;
};

struct NamedDetection : Detection {
  std::string name;
};

std::vector<NamedDetection> with_names(const NetworkInfo& network, std::span<const Detection> detections);

void define_pictures(py::module_& module);
void define_layer(py::module_& module);
void define_network(py::module_& module);
void define_model(py::module_& module);
void define_importing(py::module_& module);
void define_vectors(py::module_& module);
void define_checks(py::module_& module);
void define_accuracy(py::module_& module);
void define_devices(py::module_& module);

}  // namespace goldvec::python
