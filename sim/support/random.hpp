#pragma once

#include <cstdint>
#include <random>

namespace goldvec {

/// Seeded numbers that are the same with every standard library, which std's distributions are not.
class Random {
 public:
  explicit Random(uint64_t seed, uint64_t stream = 0) : engine_(seed * 0x9E3779B97F4A7C15 + stream) {}

  /// Both ends included.
  template <class Integer>
  Integer between(Integer low, std::type_identity_t<Integer> high) {
    const uint64_t count = static_cast<uint64_t>(high) - static_cast<uint64_t>(low) + 1;
    // All 2^64 values make a count of 0.
    return static_cast<Integer>(static_cast<uint64_t>(low) + (count == 0 ? engine_() : engine_() % count));
  }

  bool one_in(int count) { return between(1, count) == 1; }

  template <class Choices>
  auto pick(const Choices& choices) {
    return choices[between(0, static_cast<int>(choices.size()) - 1)];
  }

  /// Bell-shaped, with mean 0 and variance 1: the sum of eight uniform bytes.
  float bell() {
    const uint64_t bits = engine_();
    const uint64_t pairs = (bits & 0x00FF00FF00FF00FF) + ((bits >> 8) & 0x00FF00FF00FF00FF);
    return static_cast<float>(static_cast<int>((pairs * 0x0001000100010001) >> 48) - 1020) / 209.0F;
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace goldvec
