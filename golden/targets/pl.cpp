// Plays the part of the processor and the DMA around the HLS accelerator.

#include "goldvec/golden/targets/target.hpp"
#include "goldvec/hw/compiler/pl/schedule.hpp"
#include "goldvec/hw/hls/accelerator.hpp"
#include "goldvec/hw/hls/registers.hpp"
#include "goldvec/sim/ops/operator.hpp"

namespace goldvec {
namespace {

void send_chain(std::span<const uint64_t> memory, std::span<const pl::Segment> chain, pl::Stream& stream) {
  for (const pl::Segment& segment : chain) {
    if (segment.first + segment.count > memory.size())
      throw std::logic_error("a DMA descriptor reaches outside its buffer");
    for (uint32_t i = 0; i < segment.count; ++i) {
      const bool last = &segment == &chain.back() && i + 1 == segment.count;
      stream.write({memory[segment.first + i], 0xFF, 0xFF, last ? 1U : 0U});
    }
  }
}

void receive_chain(pl::Stream& stream, std::span<const pl::Segment> chain, std::vector<uint64_t>& memory) {
  for (const pl::Segment& segment : chain) {
    for (uint32_t i = 0; i < segment.count; ++i) {
      const pl::Beat beat = stream.read();
      const bool last = &segment == &chain.back() && i + 1 == segment.count;
      if ((beat.last != 0) != last)
        throw std::logic_error(last ? "the last result has no TLAST" : "TLAST came before the last result");
      if (beat.keep != 0xFF) throw std::logic_error("a result's TKEEP is not all ones");
      memory.at(segment.first + i) = beat.data;
    }
  }
}

void run_schedule(const pl::Schedule& schedule, std::span<const uint64_t> input, std::vector<uint64_t>& output) {
  std::array<uint32_t, pl::kRegisterCount> r{};
  for (const pl::Pass& pass : schedule.passes) {
    for (const pl::RegisterWrite& write : pass.writes) r.at((write.offset - pl::offset_of(0)) / 8) = write.value;
    pl::Stream pixels("pixels");
    pl::Stream parameters("parameters");
    pl::Stream results("results");
    send_chain(input, pass.pixels, pixels);
    send_chain(schedule.parameters, pass.parameters, parameters);
    goldvec_accelerator(pixels, parameters, results, r[0], r[1], r[2], r[3], r[4], r[5], r[6], r[7]);
    receive_chain(results, pass.results, output);
    if (!pixels.empty() || !parameters.empty() || !results.empty()) throw std::logic_error("data was left in a stream");
  }
}

}  // namespace

DeviceLayer prepare_pl(const Model& model, const Layer& layer) {
  if (!layer.is(ops::conv) && !layer.is(ops::maxpool)) return {};
  return [schedule = pl::compile(model, layer)](const Inputs& inputs, Tensor& output) {
    std::vector<uint64_t> memory = pl::to_blocks(output);
    run_schedule(schedule, pl::to_blocks(*inputs[0]), memory);
    pl::from_blocks(memory, output);
  };
}

}  // namespace goldvec
