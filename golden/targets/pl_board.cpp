#include "goldvec/golden/targets/pl_board.hpp"

#include "goldvec/hw/hls/accelerator.hpp"

namespace goldvec::pl {
namespace {

/// Calls visit(word, whether it is the chain's last).
template <class Visit>
void walk(std::span<const Segment> chain, std::span<uint64_t> memory, Counts& counts, Visit visit) {
  for (const Segment& segment : chain) {
    if (segment.count == 0 || segment.count > kLongestSegment || size_t{segment.first} + segment.count > memory.size())
      throw std::logic_error("a DMA descriptor is empty, too long or outside its buffer");
    for (uint32_t i = 0; i < segment.count; ++i)
      visit(memory[segment.first + i], &segment == &chain.back() && i + 1 == segment.count);
    counts.words += segment.count;
    ++counts.descriptors;
  }
}

}  // namespace

Board::Board(const Schedule& schedule) : schedule_(schedule), memory_(schedule.memory_words) {
  std::copy(schedule.parameters.begin(), schedule.parameters.end(), memory_.begin());
}

void Board::write(std::span<const RegisterWrite> writes) {
  for (const RegisterWrite& each : writes) registers_.words[(each.offset - offset_of(0)) / 8] = each.value;
}

Counts Board::run(const Start& start) {
  write(start.writes);
  Counts counts;
  Stream pixels("pixels");
  Stream parameters("parameters");
  Stream results("results");
  walk(start.pixels, memory_, counts, [&](uint64_t word, bool last) {
    pixels.write({word, 0xFF, 0xFF, last ? 1U : 0U});
  });
  walk(start.parameters, memory_, counts, [&](uint64_t word, bool last) {
    parameters.write({word, 0xFF, 0xFF, last ? 1U : 0U});
  });
  const uint32_t* r = registers_.words;
  goldvec_accelerator(pixels, parameters, results, r[0], r[1], r[2], r[3], r[4], r[5], r[6], r[7], r[8]);
  walk(start.results, memory_, counts, [&](uint64_t& word, bool last) {
    const Beat beat = results.read();
    if ((beat.last != 0) != last)
      throw std::logic_error(last ? "the last result has no TLAST" : "TLAST came before the last result");
    if (beat.keep != 0xFF) throw std::logic_error("a result's TKEEP is not all ones");
    word = beat.data;
  });
  if (!pixels.empty() || !parameters.empty() || !results.empty()) throw std::logic_error("data was left in a stream");
  const auto& clocks = hls::host::last_run();
  counts.cycles = clocks.at("store_outputs").now;
  counts.busy = {clocks.at("load_cells").busy, clocks.at("load_weights").busy, clocks.at("run_array").busy,
                 clocks.at("store_outputs").busy};
  return counts;
}

}  // namespace goldvec::pl
