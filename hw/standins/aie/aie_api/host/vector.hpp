// Vectors, accumulators and lane-wise operations.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "tile.hpp"

struct acc32 {
  using lane = int32_t;
};
struct acc64 {
  using lane = int64_t;
};

namespace aie {

template <class T, unsigned kLanes>
concept LegalVector = std::is_integral_v<T> && std::has_single_bit(kLanes) && sizeof(T) <= 4 &&
                      sizeof(T) * kLanes >= 16 && sizeof(T) * kLanes <= 128;

template <class T, unsigned kLanes>
requires LegalVector<T, kLanes>
struct vector {
  /// To half the width, under the saturation mode.
  template <class Narrow>
  auto pack() const {
    static_assert(2 * sizeof(Narrow) == sizeof(T), "pack halves the width");
    vector<Narrow, kLanes> packed;
    for (unsigned i = 0; i < kLanes; ++i) packed.host_lanes[i] = host::shift_round_saturate<Narrow>(host_lanes[i], 0);
    return packed;
  }

  std::array<T, kLanes> host_lanes;
};

template <unsigned kLanes>
struct mask {
  std::array<bool, kLanes> host_lanes;
};

namespace host {

template <class Result, class Lane>
Result by_lane(Lane lane) {
  Result result;
  for (unsigned i = 0; i < result.host_lanes.size(); ++i) result.host_lanes[i] = lane(i);
  return result;
}

template <unsigned kLanes, class T>
vector<T, kLanes> load(const T* pointer, size_t alignment) {
  vector<T, kLanes> result;
  check_access(pointer, sizeof result, alignment);
  std::memcpy(&result, pointer, sizeof result);
  return result;
}

template <class T, unsigned kLanes>
inline constexpr size_t kAlignment = std::min<size_t>(sizeof(T) * kLanes, vector_decl_align);

}  // namespace host

template <class Tag, unsigned kLanes>
struct accum {
  using Lane = typename Tag::lane;
  static_assert(std::has_single_bit(kLanes) && sizeof(Lane) * kLanes >= 32 && sizeof(Lane) * kLanes <= 512,
                "no such accumulator");

  accum() = default;
  template <class T>
  explicit accum(const vector<T, kLanes>& values) {
    std::copy(values.host_lanes.begin(), values.host_lanes.end(), host_lanes.begin());
  }

  template <class T>
  vector<T, kLanes> to_vector(int shift = 0) const {
    static_assert(sizeof(T) > 1 || sizeof(Lane) == 4, "acc64 to 8 bits takes two steps on the device; write them out");
    if (shift < 0 || shift > 59) host::refuse("to_vector: the shift is outside 0..59");
    if constexpr (sizeof(T) == sizeof(Lane)) {
      if (shift != 0) host::refuse("to_vector<int32> of acc32 is a cast: the device would ignore the shift");
      return {host_lanes};
    } else {
      return host::by_lane<vector<T, kLanes>>(
          [&](unsigned i) { return host::shift_round_saturate<T>(host_lanes[i], shift); });
    }
  }

  template <unsigned kPart>
  accum<Tag, kPart> extract(unsigned index) const {
    if (index >= kLanes / kPart) host::refuse("extract: there is no such part");
    return host::by_lane<accum<Tag, kPart>>([&](unsigned i) { return host_lanes[index * kPart + i]; });
  }

  std::array<Lane, kLanes> host_lanes;
};

template <unsigned kLanes, class T>
vector<T, kLanes> load_v(const T* pointer) {
  return host::load<kLanes>(pointer, host::kAlignment<T, kLanes>);
}

template <class T, unsigned kLanes>
void store_v(T* pointer, const vector<T, kLanes>& values) {
  host::check_access(pointer, sizeof values, host::kAlignment<T, kLanes>);
  std::memcpy(pointer, &values, sizeof values);
}

template <class T, unsigned kLanes>
vector<T, kLanes> broadcast(T value) {
  return host::by_lane<vector<T, kLanes>>([&](unsigned) { return value; });
}

template <class T, unsigned kLanes>
vector<T, kLanes> zeros() {
  return broadcast<T, kLanes>(0);
}

template <class T, unsigned kLanes>
vector<T, kLanes> add(const vector<T, kLanes>& a, const vector<T, kLanes>& b) {
  return host::by_lane<vector<T, kLanes>>(
      [&](unsigned i) { return static_cast<T>(int64_t{a.host_lanes[i]} + b.host_lanes[i]); });
}

template <class T, unsigned kLanes>
vector<T, kLanes> max(const vector<T, kLanes>& a, const vector<T, kLanes>& b) {
  return host::by_lane<vector<T, kLanes>>([&](unsigned i) { return std::max(a.host_lanes[i], b.host_lanes[i]); });
}

template <class T, unsigned kLanes>
mask<kLanes> lt(const vector<T, kLanes>& a, const vector<T, kLanes>& b) {
  return host::by_lane<mask<kLanes>>([&](unsigned i) { return a.host_lanes[i] < b.host_lanes[i]; });
}

/// Takes `b` where the mask is set.
template <class T, unsigned kLanes>
vector<T, kLanes> select(const vector<T, kLanes>& a, const vector<T, kLanes>& b, const mask<kLanes>& chosen) {
  return host::by_lane<vector<T, kLanes>>(
      [&](unsigned i) { return chosen.host_lanes[i] ? b.host_lanes[i] : a.host_lanes[i]; });
}

template <unsigned kLanes>
accum<acc64, kLanes> mul(const vector<int32, kLanes>& a, const vector<int32, kLanes>& b) {
  return host::by_lane<accum<acc64, kLanes>>([&](unsigned i) { return int64_t{a.host_lanes[i]} * b.host_lanes[i]; });
}

}  // namespace aie
