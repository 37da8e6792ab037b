#pragma once

#include "goldvec/sim/import/foreign_graph.hpp"
#include "goldvec/sim/import/load.hpp"

namespace goldvec::importing {

/// Where to stop importing a detector, and how to decode what is there.
struct HeadPlan {
  std::vector<std::string> outputs;
  /// Their layers count in `outputs`.
  std::vector<Head> heads{};
  BoxRule family = BoxRule::yolo;
  std::string note{};

  /// Gives the heads to a graph that has just been given those outputs.
  void attach(Backend& backend) const;
};

/// A file that has been opened, and its draft in float.
struct Survey {
  std::vector<std::string> outputs;
  Network draft;
  bool is_quantized;
};

/// Whether the graph could be a detector with a tail of its own. That is quicker to see than to survey.
bool may_have_tail(const ForeignGraph& graph);

/// The plans for a file, of which the first that imports is to be used. There are none if it has no box head.
/// `survey(outputs)` stops at those tensors, or at the file's own outputs.
std::vector<HeadPlan> plan_heads(const NetworkSource& source,
                                 const std::function<Survey(const std::vector<std::string>&)>& survey);

}  // namespace goldvec::importing
