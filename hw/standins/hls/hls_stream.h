// Host stand-in for Vitis HLS's hls::stream, and the hooks by which hw/hls runs its stages side by side.
#pragma once

#include "host_dataflow.h"

#define GOLDVEC_DATAFLOW hls::host::Region region;
#define GOLDVEC_DEPTH(stream, depth) (stream).set_depth(depth);
#define GOLDVEC_STAGE(function, ...) region.add_stage(#function, [&] { function(__VA_ARGS__); })
#define GOLDVEC_JOIN region.join();
#define GOLDVEC_SPEND(cycles) hls::host::clock().spend(cycles);

namespace hls {

template <class T>
class stream : public host::Channel<T> {
 public:
  explicit stream(const char* name = "unnamed") : host::Channel<T>(name) { this->must_end_empty(); }
};

}  // namespace hls
