// How a network that was read from a file takes pictures.
#pragma once

#include "goldvec/sim/import/foreign_graph.hpp"
#include "goldvec/sim/import/load.hpp"

namespace goldvec::importing {

/// The options on pictures apply to an only input, or else to each input that is a picture.
void prepare_pictures(const NetworkSource& source, std::span<const Shape> inputs, NetworkInfo& info);

/// A file does not say how it wants pictures, but its input's type, its outputs and its `family` often show it.
NetworkSource with_implied_preparation(NetworkSource source, const ForeignInput& declared, BoxRule family,
                                       Loaded& loaded);

}  // namespace goldvec::importing
