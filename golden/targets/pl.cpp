#include "goldvec/golden/targets/pl_board.hpp"
#include "goldvec/golden/targets/target.hpp"
#include "goldvec/sim/ops/operator.hpp"
#include "goldvec/sim/reference/reference.hpp"

namespace goldvec {
namespace {

/// `output` arrives filled, and is left so if the protocol breaks.
void run_start(pl::Board& board, const pl::Start& start, int layer, DeviceOutput& output) {
  board.put(layer, output.tensor);
  try {
    output.cycles = pl::pl_cycles(board.run(start), {});
    output.tensor = board.get(layer, shape_of(output.tensor));
  } catch (const std::logic_error& violation) {
    output.violation = violation.what();
    board.put(layer, output.tensor);
  }
}

void run_schedule(const Model& model, const pl::Schedule& schedule, std::span<DeviceOutput> outputs) {
  pl::Board board(schedule);
  board.put(0, outputs[0].tensor);
  auto step = schedule.steps.begin();
  for (int i = 1; i < model.size(); ++i) {
    const Layer& layer = model.layers[i];
    if (step == schedule.steps.end() || step->layer != i) {
      // Reading a view where the plan says it lies checks the plan.
      if (layer.is(ops::route)) outputs[i].tensor = board.get(i, layer.shape);
      continue;
    }
    if (step->start) {
      run_start(board, *step->start, step->result, outputs[step->result]);
    } else {
      Activations held(model.size());
      for (const int source : layer.inputs) held[source] = board.get(source, model.layers[source].shape);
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

DeviceLayer prepare_pl(const Model& model, const Layer& layer) {
  if (!layer.is(ops::conv) && !layer.is(ops::maxpool)) return {};
  return [schedule = pl::compile(model, layer)](const Inputs& inputs, Tensor& output) {
    pl::Board board(schedule);
    board.put(0, *inputs[0]);
    board.put(1, output);
    board.run(*schedule.steps[0].start);
    output = board.get(1, shape_of(output));
    return DeviceTrace{};
  };
}

DeviceNetwork deploy_pl(const Model& model) {
  return [&model, schedule = pl::compile(model)](std::span<DeviceOutput> outputs) {
    run_schedule(model, schedule, outputs);
  };
}

}  // namespace goldvec
