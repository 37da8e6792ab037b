#pragma once

#include "goldvec/sim/graph/model.hpp"
#include "goldvec/sim/graph/network.hpp"
#include "goldvec/sim/image/samples.hpp"

namespace goldvec {

/// Some calibration inputs, carried through the float network and the growing integer model side by side. A layer is
/// then fitted to the inputs that it will really get, errors of the earlier layers included.
class Frontier {
 public:
  struct Track {
    std::vector<FloatTensor> real;
    Activations integers;
  };

  /// Takes as many of `samples` as fit in a fixed budget of memory. Keeps references to the network and the model,
  /// whose input layers must be finished.
  Frontier(const Network& network, const Model& model, const Samples& samples);

  /// Runs the float layer, up to its activation.
  void begin(int layer);
  /// Finishes the float layer, runs the integer one, and drops the tensors that nothing more reads.
  void end(int layer);

  std::span<const Track> tracks() const { return tracks_; }

 private:
  const Network& network_;
  const Model& model_;
  std::vector<int> last_reader_;
  std::vector<Track> tracks_;
};

}  // namespace goldvec
