// The part of IntegerBackend that ends the model.

#include "goldvec/sim/import/integer_backend.hpp"
#include "goldvec/sim/import/open_ends.hpp"
#include "goldvec/sim/import/table_fusion.hpp"

namespace goldvec::importing {

Grid IntegerBackend::open_grid(Signal signal) {
  if (const auto* sums = as<Sums>(signal)) return output_grid(draft_, *sums, samples(false));
  require(as<WidePair>(signal) == nullptr, "the result of two tensors of over 8 bits must be quantized");
  if (const auto* limited = as<Limited>(signal)) return open_grid(limited->input);
  if (const auto* blended = as<Blended>(signal)) return *blended->input.grid;
  if (const auto* softmax = as<Probabilities>(signal))
    return softmax->form.takes_logarithm ? Grid{{8, true, false, 127}, {1.0F / 16}}
                                         : Grid{{8, true, false, -128}, {1.0F / 256}};
  double reach = 0;
  if (const auto* curved = as<Curved>(signal)) {
    const Grid of_sums = open_grid(curved->sums);
    const auto end = static_cast<float>(of_sums.highest()) * of_sums.scale();
    for_each_position({1, 257, shape(signal).channels}, [&](Position at) {
      reach = std::max<double>(reach, std::abs(curved->curve(end * static_cast<float>(at.x - 128) / 128, at.channel)));
    });
    return grid_reaching(reach);
  }
  if (const auto* moved = as<Moved>(signal)) {
    int bits = 8;
    for (const Signal part : moved->inputs) {
      const Grid own = open_grid(part);
      reach = std::max(reach, static_cast<double>(own.highest()) * own.scale());
      bits = std::max(bits, own.format.bits);
    }
    return grid_reaching(reach, bits);
  }
  const ValueTable values = as<ValueTable>(signal) != nullptr ? *as<ValueTable>(signal) : integers_of(signal);
  if (!values.is_listed()) return *values.grid;
  for (const float value : values.values) reach = std::max<double>(reach, std::abs(value));
  return grid_reaching(reach, values.row_length == 256 ? 8 : kWideOpenBits);
}

void IntegerBackend::output(Signal signal) {
  if (const auto* softmax = as<Probabilities>(signal)) {
    require(softmax->form.sharpness == 1, "a float softmax cannot scale its input");
    output(softmax->logits);
    return draft_.add_class_head(draft_.outputs.back());
  }
  if (const auto* curved = as<Curved>(signal); curved != nullptr && curved->activation) {
    const double reach = -varying_part(curved->activation->activation).first;
    const bool is_flat_outside = std::isfinite(varying_part(curved->activation->activation).second);
    const int bits = as<Sums>(curved->sums)->has_bytes_alone({}) ? 8 : LookupTable::kMostBits;
    Grid grid = is_flat_outside ? grid_reaching(reach * 127 / 128, bits) : open_grid(curved->sums);
    if (grid.format.bits > bits) grid = grid_reaching(static_cast<double>(grid.highest()) * grid.scale(), bits);
    return output(apply(*curved->activation, quantize(curved->sums, grid, false), Constant::scalar(0)));
  }
  if (const auto* values = as<ValueTable>(signal);
      !signals_[signal].real_input && (values == nullptr || !values->grid)) {
    const Grid grid = open_grid(signal);
    notes.push_back(
        fmt::format("The file leaves an output unquantized. It is rounded to steps of {:g}{}.", grid.scale(),
                    as<Sums>(signal) != nullptr ? "; `generate --accumulators` stores its exact sums" : ""));
    const std::string tensor = signals_[signal].tensor;
    name(signal = quantize(signal, grid, false), tensor);
  }
  draft_.outputs.push_back(integers_of(signal).layers[0]);
}

Model IntegerBackend::finish() {
  draft_.calibration =
      samples_ && samples_->size() > 0 ? samples_->description + std::string(Model::kOpenEndsAlone) : "nothing";
  for (int layer : draft_.outputs) {
    while (draft_.layers[layer].inputs.size() == 1 &&
           (draft_.layers[layer].is(ops::lookup) || only_copies(draft_.layers[layer])))
      layer = draft_.layers[layer].inputs[0];
    if (plain_softmaxes_.contains(layer)) draft_.add_class_head(draft_.layers[layer].inputs[0]);
  }
  fuse_tables(draft_);
  Model model = draft_.finish([&](int source) {
    Layer copy = draft_.start(node_of(ops::route, {source}));
    copy.quantization = draft_.layers[source].quantization;
    copy.source_tensor = draft_.layers[source].source_tensor;
    return draft_.append(std::move(copy));
  });
  add_notes(model);
  return model;
}

void IntegerBackend::add_notes(const Model& model) {
  std::vector<std::string> near;
  for (const int drafted : float_sums_) {
    if (draft_.place[drafted] != Draft<Model>::kDropped) near.push_back(model.layers[draft_.place[drafted]].name);
  }
  const auto is_wide_sum = [&](const Layer& layer) {
    return layer.is(ops::conv) && (weights_of(layer).bits > 8 || !model.input_formats(layer)[0].fits_a_byte());
  };
  if (runtime_.sums_wide_values_in_floats() && std::any_of(model.layers.begin(), model.layers.end(), is_wide_sum))
    notes.emplace_back(
        "The file's own runtime sums values of over 8 bits in float32. This model sums them exactly, so a result that "
        "lies very near a tie may differ from the runtime's by a step.");
  if (!near.empty() && !arithmetic_) {
    notes.push_back(
        fmt::format("The file's own runtime sums in float32 in {}: {}. This model sums exactly, so there a result that "
                    "lies very near a tie may differ from the runtime's by a step.",
                    counted(std::ssize(near), "layer"), fmt::join(near, ", ")));
  }
  for (const Layer& layer : model.layers) {
    const auto* narrow = layer.stage.find<steps::Narrow>();
    if (narrow != nullptr && narrow->overflow == Overflow::wrap &&
        layer.stage.place_of<steps::Narrow>() < layer.stage.place_of<steps::Scale>())
      notes.push_back(
          fmt::format("Layer {} has a bias that can overflow 32 bits. It wraps, as in the file's own runtime; "
                      "--arithmetic scaled prevents that.",
                      layer.name));
  }
}

}  // namespace goldvec::importing
