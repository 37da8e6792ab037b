#pragma once

#include "goldvec/golden/check/observed.hpp"
#include "goldvec/golden/check/report.hpp"
#include "goldvec/golden/check/spool.hpp"
#include "goldvec/golden/diagnose/diagnose.hpp"
#include "goldvec/vectors/vector_file.hpp"

namespace goldvec {

/// Whether the device read the golden inputs of each layer, its own outputs, or nobody knows.
enum class Feed { golden, chained, unknown };

/// One case as the device had it.
struct DeviceCase {
  size_t index;
  /// By layer, the tensors that the device would read in place of the golden ones, where they differ.
  std::map<int, Spool::Slot> wrong_tensors{};
};

/// Those that the case stores, or else those of its inputs.
Accumulators golden_sums(const Model& model, const Case& golden, int layer);

/// Compares one layer's outputs (int8_t) or sums (int32_t) case by case, and then finds the causes.
template <class T>
class LayerJudge {
 public:
  LayerJudge(const VectorFile& vectors, int index, Feed feed, LayerResult result, Spool& spool);

  /// `wrong_inputs` is empty unless the device would have read other inputs than the golden ones.
  void add(const std::shared_ptr<const DeviceCase>& device, const Hwc<T>& expected, const Observed<T>& observed,
           const Inputs& wrong_inputs);

  bool has_failed() const { return result_.status == Status::fail; }
  LayerResult finish();

 private:
  enum class Outcome { right, inherited, wrong, defective };

  /// All that is needed to load a case's evidence again.
  struct Sighting {
    std::shared_ptr<const DeviceCase> device;
    Outcome outcome = Outcome::right;
    bool has_wrong_inputs = false;
    std::optional<Spool::Slot> actual{};  ///< absent if it is the golden tensor
    std::optional<Spool::Slot> stream{};
    Layout layout{};
    bool prefilled = false;
  };

  Hwc<T> compute(const Inputs& inputs) const;
  void keep_wrong(Sighting& sighting, const Observed<T>& observed);
  void note_first(const DeviceCase& device, const ErrorMap& errors, const Hwc<T>& expected,
                  const Observed<T>& observed);
  Hwc<T> golden_of(const Case& golden) const;
  Tensor device_tensor(const DeviceCase& device, int layer) const;
  Leftover<T> leftover(const DeviceCase& device, int kind) const;
  Evidence<T> load(const Sighting& sighting, bool on_device_inputs) const;
  Testimony<T> testimony(Outcome sought, bool on_device_inputs) const;
  void find_causes();
  void explain_lack_of_cause();

  const VectorFile& vectors_;
  const Model& model_;
  const Layer& layer_;
  int index_;
  Feed feed_;
  Spool& spool_;
  LayerResult result_;
  std::vector<Sighting> sightings_;
  std::optional<Defect> defect_;  ///< the first
  /// Whether the first wrong output lay nearer to what the device's own inputs give than to the golden one.
  bool seems_chained_ = true;
};

}  // namespace goldvec
