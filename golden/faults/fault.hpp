#pragma once

#include <functional>

#include "goldvec/golden/faults/behaviour.hpp"

namespace goldvec {

/// A mistake that can be replayed. Faults that are built in several slightly different ways share an id.
struct Fault {
  enum class Search {
    with_others,  ///< arithmetic: tried alone, then in pairs
    alone,
    last,  ///< one of a large family, tried only if nothing else fits
  };

  std::string id;   ///< "family:detail"
  std::string fix;  ///< one sentence
  std::function<void(Behaviour&)> apply;
  Search search = Search::with_others;
  /// Whether coverage counts it. Of a family with a parameter it counts typical members.
  bool counted = true;
  /// Why the layer's geometry or constants leave it no effect, if so.
  std::string harmless{};
  /// The options of `quantize` that give a model which this hardware matches. Empty if there are none.
  std::vector<std::string> options{};
  /// Whether it must be applied after any other fault that it is paired with.
  bool applies_last = false;

  /// The fix, with those options as another way.
  std::string advice() const;

  std::string_view family() const { return std::string_view(id).substr(0, id.find(':')); }
  Behaviour behaviour(const Layer& layer) const {
    Behaviour result(layer);
    apply(result);
    return result;
  }
};

/// Options are advised only if they answer both faults.
std::string advice_for_pair(const Fault& first, const Fault& second);

/// Gathers the faults of one layer.
struct FaultList {
  const Model& model;
  const Layer& layer;
  std::vector<Fault> faults{};

  /// Adds a fault, and returns it so that the caller may refine it.
  Fault& add(std::string id, std::string fix, std::function<void(Behaviour&)> apply, std::string_view harmless = {});
  /// Adds another way to build the fault that was added last. Coverage does not count it.
  Fault& add_variant(std::function<void(Behaviour&)> apply);
};

void add_stage_faults(FaultList& list);
void add_accumulator_faults(FaultList& list);
void add_operand_faults(FaultList& list);
void add_geometry_faults(FaultList& list);

/// Every fault that this kind of layer can have.
std::vector<Fault> faults_of(const Model& model, const Layer& layer);

/// Leaky slopes that hardware uses, as a numerator and a shift.
inline constexpr std::array<Factor, 13> kCommonSlopes{{{0, 0},
                                                       {1, 0},
                                                       {1, 3},
                                                       {1, 2},
                                                       {1, 4},
                                                       {3, 5},
                                                       {7, 6},
                                                       {13, 7},
                                                       {25, 8},
                                                       {51, 9},
                                                       {205, 11},
                                                       {819, 13},
                                                       {3277, 15}}};

inline std::string slope_name(Factor slope) {
  return slope.shift == 0 ? std::to_string(slope.multiplier) : fmt::format("{}/{}", slope.multiplier, 1 << slope.shift);
}

/// Whether any window of the layer reaches past its input.
bool reads_padding(const Layer& layer, Shape input);

/// `reason` if `condition` holds, else nothing.
inline std::string_view because(bool condition, std::string_view reason) {
  return condition ? reason : std::string_view();
}

}  // namespace goldvec
