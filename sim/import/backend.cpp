#include "goldvec/sim/import/backend.hpp"

#include "goldvec/sim/import/draft.hpp"

namespace goldvec::importing {

Signal Backend::repeated(Signal signal, Shape wanted) {
  const Shape own = shape(signal);
  if (own == wanted) return signal;
  Node node = node_of(ops::strided, {});
  node.name = "repeat";
  node.shape = wanted;
  const auto step = [](int length, int elements) { return length == 1 ? 0 : elements; };
  node.parameters =
      Strides{0,
              {wanted.height, wanted.width, wanted.channels},
              {step(own.height, own.width * own.channels), step(own.width, own.channels), step(own.channels, 1)}};
  return move(std::move(node), {signal});
}

}  // namespace goldvec::importing
