#include "goldvec/sim/import/pictures.hpp"

namespace goldvec::importing {
namespace {

bool states_picture_scaling(const NetworkSource& source) {
  return source.pixel_range || !source.mean.empty() || !source.deviation.empty();
}

void set_picture_scaling(const NetworkSource& source, int channels, Intake& intake) {
  intake.bgr = source.bgr;
  if (!states_picture_scaling(source)) return;
  Scaling& step = intake.picture_scaling = Scaling(channels, source.pixel_range.value_or(1));
  for (const auto& [given, usual, sign] : {std::tuple{&source.mean, 0.0, -1.0}, {&source.deviation, 1.0, 1.0}}) {
    require(given->size() <= 1 || std::ssize(*given) == channels, "{} means or deviations do not fit {} channels",
            given->size(), channels);
    for (int c = 0; c < channels; ++c) step.push_back(given->empty() ? usual : sign * (*given)[c % given->size()]);
  }
  validate(intake, channels);
}

}  // namespace

void prepare_pictures(const NetworkSource& source, std::span<const Shape> inputs, NetworkInfo& info) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs.size() == 1 || inputs[i].is_picture()) set_picture_scaling(source, inputs[i].channels, info.intakes[i]);
  }
}

NetworkSource with_implied_preparation(NetworkSource source, const ForeignInput& declared, BoxRule family,
                                       Loaded& loaded) {
  const NetworkInfo& info = loaded.info();
  if (!loaded.input_shape(0).is_picture()) return source;
  // Classifiers are trained on pictures that fill the input, and lose much to a letterbox's bars.
  if (!source.resize && !info.heads.empty() && info.heads[0].kind == HeadKind::classes) source.resize = Resize::stretch;
  if (!source.resize && family != BoxRule::yolo)
    source.resize = family == BoxRule::yolox ? Resize::yolox : Resize::ultralytics;
  // YOLOX takes pixels as OpenCV reads them, unless a quantized input shows that they were scaled down.
  const Quantization* own = loaded.model ? &loaded.model->layers[0].quantization : nullptr;
  const bool holds_pixels =
      own == nullptr || own->scales[0] * static_cast<double>(own->highest() - own->zero_point) > 100;
  if (family == BoxRule::yolox && holds_pixels && !states_picture_scaling(source) && info.intakes[0].scaling.empty()) {
    source.bgr = true;
    if (!declared.takes_pixels || !declared.format) source.pixel_range = 255;
  }
  if (declared.takes_pixels && !declared.format && !source.pixel_range) source.pixel_range = 255;
  if (!loaded.model || states_picture_scaling(source)) return source;
  const Quantization& input = loaded.model->layers[0].quantization;
  const bool counts_shades = std::abs(input.scales[0] - 1) < 0.05 && input.zero_point == input.lowest();
  if (declared.takes_pixels) {
    // Each pixel becomes the input's integer of the same value.
    source.pixel_range = 255;
    source.mean = {static_cast<double>(input.zero_point)};
    for (const double scale : input.scales) source.deviation.push_back(1 / scale);
  } else if (counts_shades && info.intakes[0].scaling.empty()) {
    source.pixel_range = 255;
  }
  return source;
}

}  // namespace goldvec::importing
