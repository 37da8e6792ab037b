#include "goldvec/golden/targets/board.hpp"

#include "goldvec/sim/ops/operators.hpp"
#include "goldvec/sim/reference/reference.hpp"

namespace goldvec::pl {
namespace {

/// `output` arrives filled, and is left so if the protocol breaks.
void run_start(Board& board, const Start& start, int layer, DeviceOutput& output) {
  board.put(layer, output.tensor);
  try {
    output.cycles = board.run(start, layer);
    output.tensor = board.get(layer, output.tensor.shape(), output.tensor.storage());
  } catch (const Violation& violation) {
    output.violation = violation.what();
    board.put(layer, output.tensor);
  }
}

void run_schedule(const Model& model, const Schedule& schedule, Board& board, std::span<DeviceOutput> outputs) {
  board.put(0, outputs[0].tensor);
  auto step = schedule.steps.begin();
  for (int i = 1; i < model.size(); ++i) {
    const Layer& layer = model.layers[i];
    if (step == schedule.steps.end() || step->layer != i) {
      // Reading a view where the plan says it lies checks the plan.
      if (layer.is(ops::route)) outputs[i].tensor = board.get(i, layer.shape, layer.storage());
      continue;
    }
    if (step->start) {
      run_start(board, *step->start, step->result, outputs[step->result]);
    } else {
      Activations held(model.size());
      for (const int source : layer.inputs)
        held[source] = board.get(source, model.layers[source].shape, model.layers[source].storage());
      outputs[i].tensor = reference::run_layer(model, i, inputs_of(layer, held));
      board.put(i, outputs[i].tensor);
    }
    if (step->tap) {
      run_start(board, *step->tap, i, outputs[i]);
      board.write(step->after_tap);
      // Only the deployed start counts.
      outputs[i].cycles = std::exchange(outputs[step->result].cycles, 0);
    }
    ++step;
  }
}

}  // namespace

Board::Board(const Schedule& schedule) : schedule_(schedule), memory_(schedule.memory_words) {
  std::copy(schedule.parameters.begin(), schedule.parameters.end(), memory_.begin());
}

void Board::write(std::span<const RegisterWrite> writes) {
  for (const RegisterWrite& each : writes) registers_.words[index_of(each.offset)] = each.value;
}

std::span<uint64_t> Board::words_of(Segment segment) {
  if (segment.count == 0 || segment.count > kLongestSegment || size_t{segment.first} + segment.count > memory_.size())
    throw std::logic_error("a DMA descriptor is empty, too long or outside its buffer");
  return std::span(memory_).subspan(segment.first, segment.count);
}

std::vector<uint64_t> Board::gather(std::span<const Segment> chain) {
  std::vector<uint64_t> words;
  words.reserve(length_of(chain));
  for (const Segment& segment : chain) {
    const std::span<const uint64_t> part = words_of(segment);
    words.insert(words.end(), part.begin(), part.end());
  }
  return words;
}

void Board::scatter(std::span<const uint64_t> words, std::span<const Segment> chain) {
  for (const Segment& segment : chain) {
    std::copy_n(words.begin(), segment.count, words_of(segment).begin());
    words = words.subspan(segment.count);
  }
}

size_t length_of(std::span<const Segment> chain) {
  size_t words = 0;
  for (const Segment& segment : chain) words += segment.count;
  return words;
}

DeviceLayer prepare_on_board(const BoardMaker& make_board, const Model& model, const Layer& layer) {
  if (!layer.is(ops::conv) && !layer.is(ops::maxpool)) return {};
  return [make_board, index = static_cast<int>(&layer - model.layers.data()), schedule = compile(model, layer)](
             const Inputs& inputs, Tensor& output) {
    const std::unique_ptr<Board> board = make_board(schedule, *inputs[0]);
    board->put(0, *inputs[0]);
    board->put(1, output);
    const int64_t cycles = board->run(*schedule.steps[0].start, index);
    output = board->get(1, output.shape(), output.storage());
    return DeviceTrace{.cycles = cycles};
  };
}

DeviceNetwork deploy_on_board(const BoardMaker& make_board, const Model& model) {
  Schedule schedule = compile(model);
  std::vector<bool> on_device(model.size());
  for (const Step& step : schedule.steps) on_device[step.layer] = on_device[step.result] = step.start.has_value();
  return {on_device, [make_board, &model, schedule = std::move(schedule)](std::span<DeviceOutput> outputs) {
            run_schedule(model, schedule, *make_board(schedule, outputs[0].tensor), outputs);
          }};
}

}  // namespace goldvec::pl
