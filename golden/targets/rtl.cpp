// Verilog under Verilator: the accelerator, whether the open core or Vitis's, or a design that a file describes.

#include "goldvec/golden/targets/rtl.hpp"

#include "goldvec/golden/targets/board.hpp"
#include "goldvec/golden/targets/rtl_described.hpp"

namespace goldvec {
namespace {

constexpr std::string_view kRtlName = "rtl";

rtl::Wiring accelerator_wiring() { return {.inputs = {"pixels", "parameters"}, .output = "results"}; }

rtl::Packet packet_of(std::vector<uint64_t>& words, std::span<const pl::Segment> chain) {
  rtl::Packet packet{std::as_writable_bytes(std::span(words))};
  size_t first = 0;
  for (const pl::Segment& segment : chain) packet.segments.push_back(std::exchange(first, first + segment.count));
  return packet;
}

class RtlBoard : public pl::Board {
 public:
  RtlBoard(const pl::Schedule& schedule, const rtl::Setup& setup, const Tensor& input)
      : Board(schedule), setup_(setup), conditions_(setup.conditions_for(input)) {}

  int64_t run(const pl::Start& start, int layer) override {
    write(start.writes);
    // What follows a recording is of no interest.
    if (recorded_) return 0;
    recorded_ = layer == setup_.recorded_layer;
    // After a violation, a new instance stands for loading the bitstream again.
    if (!bench_) power_up();
    std::vector<uint64_t> pixels = gather(start.pixels);
    std::vector<uint64_t> parameters = gather(start.parameters);
    std::vector<uint64_t> results(pl::length_of(start.results));
    int64_t cycles = 0;
    setup_.run(bench_, layer, [&] {
      for (const pl::RegisterWrite& change : pl::changes(written_, registers())) bench_->write(change);
      written_ = registers();
      cycles = bench_->run({packet_of(pixels, start.pixels), packet_of(parameters, start.parameters)},
                           packet_of(results, start.results));
    });
    scatter(results, start.results);
    return cycles;
  }

 private:
  void power_up() {
    bench_ = located("with no interface file, the design is taken for the accelerator",
                     [&] { return std::make_unique<rtl::Bench>(*setup_.design, accelerator_wiring(), conditions_); });
    written_.reset();
    for (const size_t bytes : {bench_->input_beat_bytes(0), bench_->input_beat_bytes(1), bench_->output_beat_bytes()})
      require(bytes == sizeof(uint64_t), "the accelerator's streams have 64 bits, but one of the design's has {}",
              8 * bytes);
  }

  rtl::Setup setup_;
  rtl::Conditions conditions_;
  std::unique_ptr<rtl::Bench> bench_;
  std::optional<pl::Registers> written_;
  bool recorded_ = false;
};

pl::BoardMaker board_maker(const rtl::Setup& setup) {
  return [setup](const pl::Schedule& schedule, const Tensor& input) {
    return std::make_unique<RtlBoard>(schedule, setup, input);
  };
}

pl::Assumptions assumptions_of(const RtlOptions& options) { return {options.clock_mhz, options.ddr_efficiency}; }

void validate_options(const RtlOptions& options) {
  pl::validate(assumptions_of(options));
  require(options.stalls.value_or(0) >= 0 && options.stalls.value_or(0) <= 90,
          "stalls take 0 to 90 percent of the cycles");
  require(options.watchdog >= 1 && options.watchdog <= int64_t{1} << 40, "the watchdog waits 1 to 2^40 cycles");
  require(options.interface.empty() ||
              (options.clock_mhz == RtlOptions{}.clock_mhz && options.ddr_efficiency == RtlOptions{}.ddr_efficiency),
          "DDR's rate is for the accelerator; a design with an interface file gets its streams at full rate");
  require(options.top.empty() || !options.folder.empty() || !options.interface.empty(),
          "a top module needs the folder of its Verilog");
  // A slip in the name must not cost a source, the vectors or a report.
  require(options.waveform.empty() || extension_of(options.waveform) == "fst", "{}: a waveform's name must end in .fst",
          options.waveform.string());
}

std::string conditions_note(const RtlOptions& options, std::string_view top, bool is_accelerator) {
  const std::string stalls =
      options.stalls == 0
          ? "no stalls"
          : fmt::format(
                "stalls in {}% of cycles (seed {}){}", options.stalls.value_or(RtlOptions::kUsualStalls), options.seed,
                options.stalls || !is_accelerator ? "" : " in layers that run alone, none in the deployed schedule");
  const std::string rate = is_accelerator ? fmt::format(", and streams held to {:.3g} bytes a cycle in all",
                                                        8 * pl::words_per_cycle(assumptions_of(options)))
                                          : "";
  return fmt::format("Cycles are counted in Verilator on {}, with {}{}.",
                     options.folder.empty() && is_accelerator ? "the open core" : top, stalls, rate);
}

Target rtl_target(const RtlOptions& options, std::optional<int> recorded_layer) {
  const std::shared_ptr<const rtl::Interface> described =
      options.interface.empty() ? nullptr : std::make_shared<rtl::Interface>(rtl::read_interface(options.interface));
  rtl::Sources sources = described ? described->sources : rtl::Sources{"", "goldvec_accelerator"};
  if (!options.folder.empty()) sources.folder = options.folder;
  if (!options.top.empty()) sources.top = options.top;
  require(!sources.top.empty(), "{}: top is missing", options.interface.string());

  rtl::Setup alone{std::make_shared<rtl::Design>(sources, recorded_layer.has_value()),
                   {options.stalls.value_or(RtlOptions::kUsualStalls), options.seed, options.watchdog},
                   recorded_layer,
                   options.waveform};
  Target target{.name = kRtlName, .prepare = {}, .note = conditions_note(options, sources.top, !described)};
  if (described) {
    target.prepare = [alone, described, file = options.interface](const Model& model, const Layer& layer) {
      return prepare_described(alone, *described, file, model, layer);
    };
  } else {
    alone.conditions.ddr_beats_per_cycle = pl::words_per_cycle(assumptions_of(options));
    rtl::Setup deployed = alone;
    deployed.conditions.stall_percent = options.stalls.value_or(0);
    target.prepare = std::bind_front(pl::prepare_on_board, board_maker(alone));
    target.deploy = std::bind_front(pl::deploy_on_board, board_maker(deployed));
  }
  if (!options.waveform.empty()) target.recording = [options](int layer) { return rtl_target(options, layer); };
  return target;
}

const Target& open_core() {
  static const Target target = rtl_target({}, std::nullopt);
  return target;
}

}  // namespace

DeviceLayer prepare_rtl(const Model& model, const Layer& layer) { return open_core().prepare(model, layer); }

DeviceNetwork deploy_rtl(const Model& model) { return open_core().deploy(model); }

Target with_rtl(const Target& target, const RtlOptions& options) {
  if (target.name != kRtlName) {
    require(options == RtlOptions{}, "the options for Verilog are for the target rtl, not {}", target.name);
    return target;
  }
  validate_options(options);
  return rtl_target(options, std::nullopt);
}

}  // namespace goldvec
