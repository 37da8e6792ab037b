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

/// Those that the case or the events store, or else those of their inputs.
Tensor golden_sums(const Model& model, const Case& golden, int index);

/// Compares one layer's outputs or its sums case by case, and then finds the causes.
class LayerJudge {
 public:
  LayerJudge(const VectorFile& vectors, int index, Shown part, Feed feed, LayerResult result, Spool& spool);

  /// `wrong_inputs` is empty unless the device would have read other inputs than the golden ones.
  void add(const std::shared_ptr<const DeviceCase>& device, const Tensor& expected, const Observed& observed,
           const Inputs& wrong_inputs);

  /// Counts events of a stack that need no closer look: they are right, or enough wrong ones have been kept.
  void add_counted(CaseRange events, const Tensor& expected, const Tensor& actual, const Layout& layout);

  /// Whether it would keep another wrong event of a stack as evidence.
  bool wants_wrong_events() const { return wrong_events_kept_ < kMostEventsKept; }
  bool has_failed() const { return result_.status == Status::fail; }
  LayerResult finish();

 private:
  /// Of a stack's right events, and again of its wrong ones. A cause must replay all that are kept.
  static constexpr size_t kMostEventsKept = 2048;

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

  /// Whether there is room to keep a case as evidence, which this then takes.
  bool takes_room_for(size_t case_index, bool is_right);
  NumberFormat format() const;
  Tensor compute(const Inputs& inputs) const;
  void keep_wrong(Sighting& sighting, const Observed& observed);
  void note_first(const DeviceCase& device, const ErrorMap& errors, const Tensor& expected, const Observed& observed);
  Tensor golden_of(const Case& golden) const;
  Tensor device_tensor(const DeviceCase& device, int layer) const;
  Leftover leftover(const DeviceCase& device, int kind) const;
  Evidence load(const Sighting& sighting, bool on_device_inputs) const;
  Testimony testimony(Outcome sought, bool on_device_inputs) const;
  void find_causes();
  void explain_lack_of_cause();

  const VectorFile& vectors_;
  const Model& model_;
  const Layer& layer_;
  int index_;
  Shown part_;
  Feed feed_;
  Spool& spool_;
  LayerResult result_;
  std::vector<Sighting> sightings_;
  size_t right_events_kept_ = 0;
  size_t wrong_events_kept_ = 0;
  bool has_dropped_events_ = false;
  std::optional<Defect> defect_;  ///< the first
  /// Whether the first wrong output lay nearer to what the device's own inputs give than to the golden one.
  bool seems_chained_ = true;
};

}  // namespace goldvec
