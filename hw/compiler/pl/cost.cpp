#include "goldvec/hw/compiler/pl/cost.hpp"

#include "goldvec/hw/hls/accelerator.hpp"
#include "goldvec/sim/support/integers.hpp"

namespace goldvec::pl {
namespace {

constexpr int kDescriptorBytes = 64;

int64_t loop(int64_t iterations, int interval = 1) {
  return iterations == 0 ? 0 : iterations * interval + kPipelineFill;
}

int64_t descriptors_of(const Pass& pass) {
  return std::ssize(pass.pixels) + std::ssize(pass.parameters) + std::ssize(pass.results);
}

int count_dsps(const Sizes& sizes) {
  // A lane multiplies 32 x 32 bits in four DSPs, and by a late slope in two. The rest work out loop counts.
  constexpr int kPerLane = 4 + 2;
  constexpr int kAddressing = 4;
  return sizes.filters / 2 * kBlock + kBlock / kStoreInterval * kPerLane + kAddressing;
}

int count_brams(const Sizes& sizes) {
  // A BRAM36 is 1,024 words of 36 bits. Weights lie in LUT RAM.
  const auto memory = [](int depth, int bits) { return ceil_div(depth, 1024) * ceil_div(bits, 36); };
  constexpr int kDmaBuffers = 8;
  const int tables = kBlock / 2;
  return 2 * sizes.filters * memory(sizes.tile_pixels, 32) + 2 * memory(sizes.tile_cells, 64) +
         memory(4 * kConstantWords * sizes.filters + kTableWords, 64) + tables + kDmaBuffers;
}

}  // namespace

void validate(const Assumptions& assumptions) {
  const auto within = [](double value, double low, double high) { return value >= low && value <= high; };
  require(within(assumptions.clock_mhz, 1, 1000), "the clock must lie in 1..1000 MHz");
  require(within(assumptions.ddr_efficiency, 0.001, 1), "DDR's efficiency is a share of its peak, in 0.001..1");
  require(within(assumptions.host_call_us, 0, 1e6) && within(assumptions.host_byte_ns, 0, 1e6),
          "the host's times must lie in 0..1000000");
}

double words_per_cycle(const Assumptions& assumptions) {
  return kDdrBytesPerSecond / 8 * assumptions.ddr_efficiency / (assumptions.clock_mhz * 1e6);
}

int64_t Pipeline::spend(int stage, int64_t earliest, int64_t cycles) {
  busy.at(stage) += cycles;
  return now_.at(stage) = std::max(now_.at(stage), earliest) + cycles;
}

void Pipeline::step(int64_t cells, int64_t weights, int64_t array) {
  const int64_t ready = std::max({spend(0, inputs_free_[0], cells), spend(1, inputs_free_[0], weights), sums_free_[0]});
  inputs_free_ = {inputs_free_[1], spend(2, ready, array)};
}

void Pipeline::store(int64_t cycles) { sums_free_ = {sums_free_[1], spend(3, now_[2], cycles)}; }

Counts count(const Pass& pass) {
  const Registers& r = pass.registers;
  const int most_taps = built_sizes().taps;
  Pipeline pipeline;
  pipeline.load_constants(loop(r[kUseTable] * kTableWords));
  pipeline.prepare_store(loop(r[kUseTable] * 256));
  for (Job job; job.exists(r); job = job.next(r)) {
    const int filters = job.blocks(r) * kBlock;
    const int pixels = job.rows(r) * job.columns(r);
    pipeline.load_constants(loop(kConstantWords * filters));
    for (int block = 0; block < r[kInputBlocks]; ++block) {
      for (int tap = 0; tap < tap_count(r); tap += most_taps) {
        const int taps = std::min(most_taps, tap_count(r) - tap);
        pipeline.step(loop(job.cell_rows(r) * job.cell_columns(r)), loop(r[kPool] != 0 ? 0 : taps * filters),
                      loop(taps * std::max(pixels, kLeastSweep)));
      }
    }
    pipeline.store(loop(filters, kConstantWords) + job.blocks(r) * loop(pixels >> r[kFusePool], kStoreInterval));
  }
  Counts counts{pipeline.cycles(), pipeline.busy, 0, descriptors_of(pass)};
  for (const auto* chain : {&pass.pixels, &pass.parameters, &pass.results}) {
    for (const Segment& segment : *chain) counts.words += segment.count;
  }
  return counts;
}

int64_t transfer_cycles(const Counts& counts, const Assumptions& assumptions) {
  return std::llround(static_cast<double>(counts.words + kDescriptorWords * counts.descriptors) /
                      words_per_cycle(assumptions));
}

int64_t pl_cycles(const Counts& counts, const Assumptions& assumptions) {
  // To the first beat read, and from the last one written (PG021).
  constexpr int kDmaLatency = 6 + 39;
  return std::max(counts.cycles, transfer_cycles(counts, assumptions)) + kDmaLatency;
}

Estimate estimate(const Model& model, const Schedule& schedule, const Assumptions& assumptions) {
  validate(assumptions);
  const auto host_cycles = [&](int64_t calls, int64_t bytes) {
    return std::llround((static_cast<double>(calls) * assumptions.host_call_us +
                         static_cast<double>(bytes) * assumptions.host_byte_ns / 1e3) *
                        assumptions.clock_mhz);
  };
  Estimate result{.steps = {}, .dsps = count_dsps(built_sizes()), .brams = count_brams(built_sizes())};
  int64_t descriptors = 0;
  int64_t tap_descriptors = 0;
  for (const Step& step : schedule.steps) {
    StepCost& cost = result.steps.emplace_back(StepCost{step.layer, step.result});
    if (step.start) {
      const Counts counts = count(*step.start);
      cost.compute = counts.cycles;
      cost.transfer = transfer_cycles(counts, assumptions);
      cost.pl = pl_cycles(counts, assumptions);
      // Three chains are armed, and the accelerator is started.
      cost.host = host_cycles(std::ssize(step.start->writes) + 4, 0);
      descriptors += counts.descriptors;
      tap_descriptors += step.tap ? descriptors_of(*step.tap) : 0;
    } else {
      int64_t bytes = 0;
      for (const Shape shape : model.input_shapes(model.layers[step.layer]))
        bytes += static_cast<int64_t>(shape.size());
      cost.host = host_cycles(1, bytes);
    }
    result.pl_cycles += cost.pl;
    result.host_cycles += cost.host;
  }
  // A frame resets both DMAs, sets three channels going with two writes each, and clears every descriptor's status.
  result.host_cycles += host_cycles(2 + 3 * 2, 4 * descriptors);
  result.ddr_bytes =
      8 * static_cast<int64_t>(schedule.memory_words) + kDescriptorBytes * (descriptors + tap_descriptors);
  return result;
}

}  // namespace goldvec::pl
