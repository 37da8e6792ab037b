#include "goldvec/sim/image/synthetic.hpp"

#include "goldvec/sim/support/random.hpp"

namespace goldvec {

FloatTensor synthetic_input(Shape shape, uint64_t seed) {
  constexpr int kDiscs = 400;
  Random random(seed);
  FloatTensor picture = make_tensor<float>(shape);
  std::vector<int> colour(shape.channels);
  for (int disc = 0; disc < kDiscs; ++disc) {
    // The first disc covers everything; later ones shrink.
    const int64_t radius = (shape.width + shape.height) * 4 / (disc + 4) / (disc == 0 ? 1 : random.between(1, 3));
    const int centre_y = random.between(0, shape.height - 1);
    const int centre_x = random.between(0, shape.width - 1);
    const int brightness = random.between(0, 255);
    const int shading = random.between(-60, 60);
    for (int& level : colour) level = brightness + random.between(-60, 60);
    for (int64_t y = std::max<int64_t>(0, centre_y - radius); y < std::min<int64_t>(shape.height, centre_y + radius);
         ++y) {
      for (int64_t x = std::max<int64_t>(0, centre_x - radius); x < std::min<int64_t>(shape.width, centre_x + radius);
           ++x) {
        if ((y - centre_y) * (y - centre_y) + (x - centre_x) * (x - centre_x) > radius * radius) continue;
        const int64_t shade = shading * (y - centre_y) / radius;
        for (int c = 0; c < shape.channels; ++c) picture(y, x, c) = static_cast<float>(colour[c] + shade);
      }
    }
  }
  for (float& value : elements(picture)) value = std::clamp(value + 4 * random.bell(), 0.0F, 255.0F) / 255;
  return picture;
}

}  // namespace goldvec
