#include "goldvec/golden/check/compare.hpp"

#include "goldvec/golden/check/judge.hpp"
#include "goldvec/sim/support/parallel.hpp"
#include "goldvec/sim/support/progress.hpp"

namespace goldvec {
namespace {

/// Walks the cases of a dump, and keeps account of what it lacks.
class Comparison {
 public:
  Comparison(const VectorFile& vectors, const Dump& dump) : vectors_(vectors), model_(vectors.model()), dump_(dump) {
    for (const Dump::Part& part : dump.parts()) {
      for (size_t place = 0; place < part.cases.size(); ++place) places_[part.cases[place]].push_back({&part, place});
      states_[&part];
    }
  }

  Report run(const std::string& subject) {
    std::map<int, LayerResult> results;
    for (size_t index = 0; index < vectors_.cases().size(); ++index) {
      for (int i = 0; i < model_.size(); ++i) {
        if (dump_.is_due(index, i) && !results.contains(i)) results[i] = start_result(model_.layers[i], "");
      }
    }
    require(!results.empty(), "no case checks that layer");
    Judge judge(vectors_, Feed::unknown, results);
    for (const Dump::Part& part : dump_.parts()) {
      if (part.cases.size() > 1) read_ahead(part);
    }
    Progress progress("cases", places_.size());
    for (const auto& [index, places] : places_) {
      judge_case(judge, index, places);
      progress.step();
    }
    Report report = judge.finish(subject);
    report.is_partial = dump_.options().partial;
    report.asks_for_input = dump_.asks_for_input();
    report.notes = dump_.notes();
    report.unused = dump_.unused();
    account_for_parts(report);
    auto layer = report.layers.begin();
    for (const auto& entry : results) account_for_cases(entry.first, *layer++);
    note_gaps(report);
    return report;
  }

 private:
  struct Place {
    const Dump::Part* part;
    size_t index;  ///< among its cases
  };

  struct PartState {
    ReadPart read;
    std::vector<Tensor> golden_outputs{};  ///< of a part that holds several cases
    size_t cases_held = 0;
    bool holds_sums = false;
  };

  void read(const Dump::Part& part, const GoldenCases& golden) {
    PartState& state = states_.at(&part);
    state.read = read_part(dump_, part, golden);
    state.cases_held = state.read.cases.size();
    state.holds_sums = state.read.cases[0].sums.has_value();
  }

  void read_ahead(const Dump::Part& part) {
    std::vector<Tensor>& outputs = states_.at(&part).golden_outputs;
    for (const size_t index : part.cases) outputs.push_back(vectors_.read_tensor(index, part.layer));
    const auto sums = [&](size_t i) {
      return golden_sums(model_, vectors_.read_case(part.cases[i], part.layer), part.layer);
    };
    read(part, {[&](size_t i) -> const Tensor& { return outputs[i]; }, sums, model_.layers[part.layer].stage.bias});
  }

  /// No more of a case is read than the judge needs. Other layers tell what a later one was given.
  Case golden_for(size_t index, std::span<const Place> places) {
    if (places.size() > 1) return vectors_.read_case(index);
    const Dump::Part& part = *places[0].part;
    PartState& state = states_.at(&part);
    if (part.cases.size() == 1 || state.holds_sums) return vectors_.read_case(index, part.layer);
    Case golden;
    static_cast<CaseInfo&>(golden) = vectors_.cases()[index];
    golden.tensors.resize(model_.size());
    golden.tensors[part.layer] = std::move(state.golden_outputs[places[0].index]);
    return golden;
  }

  void judge_case(Judge& judge, size_t index, std::span<const Place> places) {
    const Case golden = golden_for(index, places);
    parallel_for(places.size(), [&](size_t i) {
      const Dump::Part& part = *places[i].part;
      if (part.cases.size() > 1) return;
      read(part,
           {[&](size_t) -> const Tensor& { return golden.tensors[part.layer]; },
            [&](size_t) { return golden_sums(model_, golden, part.layer); }, model_.layers[part.layer].stage.bias});
    });
    std::vector<ObservedLayer> observed(model_.size());
    for (const Place& place : places) {
      std::vector<ObservedLayer>& cases = states_.at(place.part).read.cases;
      if (place.index >= cases.size()) continue;
      ObservedLayer& layer = observed[place.part->layer];
      if (cases[place.index].output) layer.output = std::move(cases[place.index].output);
      if (cases[place.index].sums) layer.sums = std::move(cases[place.index].sums);
    }
    judge.add_case(index, golden, observed);
  }

  void account_for_parts(Report& report) {
    for (const Dump::Part& part : dump_.parts()) {
      const PartState& state = states_.at(&part);
      if (!dump_.is_due(part.cases[0], part.layer)) continue;
      for (const Skipped& skipped : state.read.skipped) report.skipped.push_back({skipped, dump_.name_of(part)});
      Held& held = held_[part.layer];
      (state.holds_sums ? held.sums : held.outputs)
          .insert(part.cases.begin(), part.cases.begin() + static_cast<ptrdiff_t>(state.cases_held));
      if (state.read.shortfall) held.shortfall = state.read.shortfall;
      has_outputs_ = has_outputs_ || (!state.holds_sums && part.layer > 0);
    }
  }

  void account_for_cases(int index, LayerResult& layer) {
    const Held& held = held_[index];
    // A folder that holds any outputs should hold them all. Otherwise a layer's sums stand for it.
    const bool needs_outputs = !held.outputs.empty() || held.sums.empty() || (dump_.is_folder() && has_outputs_);
    for (size_t i = 0; i < vectors_.cases().size(); ++i) {
      const bool is_lacking =
          (needs_outputs && !held.outputs.contains(i)) || (!held.sums.empty() && !held.sums.contains(i));
      if (is_lacking && dump_.is_due(i, index)) layer.absent_cases.push_back(vectors_.cases()[i].name);
    }
    const bool is_excused = dump_.options().partial && layer.cases > 0;
    if (layer.status != Status::pass || layer.absent_cases.empty() || is_excused) return;
    if (held.shortfall) {
      layer.status = Status::fail;
      layer.note = held.shortfall->message;
      layer.causes = {held.shortfall->cause};
      layer.mismatches = std::ssize(layer.absent_cases) * static_cast<int64_t>(model_.layers[index].shape.size());
      return;
    }
    layer.status = Status::absent;
    const char* what = held.sums.empty()                       ? "file"
                       : held.outputs.empty() && needs_outputs ? "file of outputs"
                                                               : "file of outputs or of sums";
    layer.note = fmt::format("no {} for case {}", what, layer.absent_cases[0]);
    if (layer.absent_cases.size() > 1) layer.note += fmt::format(" and {} more", layer.absent_cases.size() - 1);
  }

  static void note_gaps(Report& report) {
    bool follows_gap = false;
    for (LayerResult& layer : report.layers) {
      if (follows_gap && layer.status == Status::fail && layer.causes.empty() && layer.note.empty())
        layer.note = "the layer before is not in the dump, and may be the one at fault";
      follows_gap = layer.elements == layer.sum_elements;
    }
  }

  /// The cases of one layer that the dump holds.
  struct Held {
    std::set<size_t> outputs, sums;
    std::optional<Defect> shortfall;
  };

  const VectorFile& vectors_;
  const Model& model_;
  const Dump& dump_;
  std::map<size_t, std::vector<Place>> places_;  ///< by case
  std::map<const Dump::Part*, PartState> states_;
  std::map<int, Held> held_;
  bool has_outputs_ = false;
};

}  // namespace

ReadPart read_part(const Dump& dump, const Dump::Part& part, const GoldenCases& golden) {
  const std::shared_ptr<const DumpContents> contents = dump.read(part);
  return located(dump.name_of(part),
                 [&] { return read_part(*contents, dump.expectation(part), golden, dump.options().partial); });
}

Report compare(const VectorFile& vectors, const fs::path& dump, const DumpOptions& options) {
  return compare(vectors, Dump(vectors, dump, options), dump.string());
}

Report compare(const VectorFile& vectors, const Dump& dump, const std::string& subject) {
  return Comparison(vectors, dump).run(subject);
}

Report compare_paths(const fs::path& golden, const fs::path& dump, const DumpOptions& options) {
  const bool could_be_dump =
      format_of(golden) != nullptr || (options.format != nullptr && extension_of(golden) != "h5");
  return could_be_dump && !is_hdf5(golden) ? compare_dumps(golden, dump, options)
                                           : compare(VectorFile(golden), dump, options);
}

}  // namespace goldvec
