// An output stage has one table, so all its channels need one scale. Where channels differ too much for that, the
// activation becomes a lookup layer of its own, which has a row, and so a scale, for each channel.
#pragma once

#include "goldvec/sim/graph/model.hpp"
#include "goldvec/sim/quantize/calibrate.hpp"
#include "goldvec/sim/quantize/widths.hpp"

namespace goldvec {

/// Whether each layer's activation is better off as a layer of its own.
std::vector<bool> tables_worth_splitting(const Network& network, const Distributions& seen, size_t inputs_seen,
                                         const Arithmetic& arithmetic, std::span<const LayerWidths> widths);

/// The same network, with a lookup after each such layer. It has that layer's name and "_table".
Network with_tables_split(const Network& network, const std::vector<bool>& splits);

/// The network, with the lookups that quantizing it to `model` added.
Network split_like(const Network& network, const Model& model);

/// A list with an entry for each layer, for the split network: each lookup repeats the entry before it.
template <class T>
std::vector<T> with_entries_split(std::vector<T> entries, const std::vector<bool>& splits) {
  std::vector<T> result;
  for (size_t i = 0; i < entries.size(); ++i) {
    if (splits[i]) result.push_back(entries[i]);
    result.push_back(std::move(entries[i]));
  }
  return result;
}

/// Whether it is such a lookup.
bool is_split_table(const FloatLayer& layer);

}  // namespace goldvec
