#include "goldvec/golden/targets/pl.hpp"

#include "goldvec/hw/hls/accelerator.hpp"

namespace goldvec {
namespace pl {
namespace {

void fill_stream(Stream& stream, std::span<const uint64_t> words) {
  for (const uint64_t& word : words) stream.write({word, 0xFF, 0xFF, &word == &words.back() ? 1U : 0U});
}

std::vector<uint64_t> drain_stream(Stream& stream, size_t count) {
  std::vector<uint64_t> words;
  while (words.size() < count) {
    const Beat beat = stream.read();
    const bool last = words.size() + 1 == count;
    if ((beat.last != 0) != last)
      throw Violation(last ? "the last result has no TLAST" : "TLAST came before the last result");
    if (beat.keep != 0xFF) throw Violation("a result's TKEEP is not all ones");
    words.push_back(beat.data);
  }
  return words;
}

std::unique_ptr<Board> make_hls_board(const Schedule& schedule, const Tensor& /*input*/) {
  return std::make_unique<HlsBoard>(schedule);
}

}  // namespace

Counts HlsBoard::simulate(const Start& start) {
  write(start.writes);
  Stream pixels("pixels");
  Stream parameters("parameters");
  Stream results("results");
  fill_stream(pixels, gather(start.pixels));
  fill_stream(parameters, gather(start.parameters));
  const uint32_t* r = registers().words;
  try {
    goldvec_accelerator(pixels, parameters, results, r[0], r[1], r[2], r[3], r[4], r[5], r[6], r[7], r[8]);
    scatter(drain_stream(results, length_of(start.results)), start.results);
  } catch (const hls::host::Violation& violation) {
    throw Violation(violation.what());
  }
  if (!pixels.empty() || !parameters.empty() || !results.empty()) throw Violation("data was left in a stream");
  const auto& clocks = hls::host::last_run();
  Counts counts{clocks.at("store_outputs").now,
                {clocks.at("load_cells").busy, clocks.at("load_weights").busy, clocks.at("run_array").busy,
                 clocks.at("store_outputs").busy}};
  for (const auto* chain : {&start.pixels, &start.parameters, &start.results}) {
    counts.words += static_cast<int64_t>(length_of(*chain));
    counts.descriptors += std::ssize(*chain);
  }
  return counts;
}

int64_t HlsBoard::run(const Start& start, int /*layer*/) { return pl_cycles(simulate(start), {}); }

}  // namespace pl

DeviceLayer prepare_pl(const Model& model, const Layer& layer) {
  DeviceLayer device = pl::prepare_on_board(pl::make_hls_board, model, layer);
  if (!device) return {};
  // Cycles that are partly modelled are given only for the schedule that the model is of.
  return [device = std::move(device)](const Inputs& inputs, Tensor& output) {
    device(inputs, output);
    return DeviceTrace{};
  };
}

DeviceNetwork deploy_pl(const Model& model) { return pl::deploy_on_board(pl::make_hls_board, model); }

}  // namespace goldvec
