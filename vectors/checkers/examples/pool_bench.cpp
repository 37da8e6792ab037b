// A C++ test bench for a 2x2 max pool, fed by an export of the demo's first pooling layer:
//
//   goldvec export vectors.h5 --layer 001_maxpool --case shapes00 --format bin --layout hwc -o export
//   g++ -std=c++14 -I vectors/checkers vectors/checkers/examples/pool_bench.cpp -o pool_bench
//   ./pool_bench export/shapes00

#include <algorithm>

#include "goldvec_checker.hpp"

int main(int argc, char** argv) {
  constexpr size_t kSide = 128;
  constexpr size_t kChannels = 8;
  const std::string folder = argc > 1 ? argv[1] : ".";
  const std::vector<int8_t> input = goldvec::checker::read_bytes(folder + "/inputs/000_conv.bin");
  goldvec::checker::Checker checker(folder + "/001_maxpool.bin", {kChannels, kSide / 2, kSide / 2, 1, 1});

  // Your design goes here.
  for (size_t y = 0; y < kSide && input.size() == kSide * kSide * kChannels; y += 2) {
    for (size_t x = 0; x < kSide; x += 2) {
      for (size_t c = 0; c < kChannels; ++c) {
        const auto cell = [&](size_t dy, size_t dx) { return input[((y + dy) * kSide + x + dx) * kChannels + c]; };
        checker.check(std::max({cell(0, 0), cell(0, 1), cell(1, 0), cell(1, 1)}));
      }
    }
  }
  return checker.finish();
}
