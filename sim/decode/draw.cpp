#include "goldvec/sim/decode/draw.hpp"

#include <stb/stb_easy_font.h>

namespace goldvec {
namespace {

using Colour = std::array<uint8_t, 3>;

void fill_rectangle(Image& image, int left, int top, int right, int bottom, Colour colour) {
  const Shape shape = shape_of(image);
  for (int y = std::max(top, 0); y < std::min(bottom, shape.height); ++y) {
    for (int x = std::max(left, 0); x < std::min(right, shape.width); ++x)
      std::copy(colour.begin(), colour.end(), &image(y, x, 0));
  }
}

void draw_label(Image& image, std::string text, int left, int top, int zoom, Colour background) {
  struct Vertex {
    float x, y, z, colour;
  };
  // The font has only printable ASCII.
  std::replace_if(
      text.begin(), text.end(), [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  std::vector<std::array<Vertex, 4>> strokes(text.size() * 16);
  strokes.resize(stb_easy_font_print(2, 2, text.data(), nullptr, strokes.data(),
                                     static_cast<int>(strokes.size() * sizeof(strokes[0]))));
  fill_rectangle(image, left, top, left + (stb_easy_font_width(text.data()) + 3) * zoom, top + 12 * zoom, background);
  const auto at = [&](int origin, float offset) { return origin + static_cast<int>(offset) * zoom; };
  for (const auto& quad : strokes)
    fill_rectangle(image, at(left, quad[0].x), at(top, quad[0].y), at(left, quad[2].x), at(top, quad[2].y), {0, 0, 0});
}

}  // namespace

void draw_detections(const NetworkInfo& network, std::span<const Detection> detections, Image& image) {
  constexpr std::array<Colour, 6> kColours{
      {{255, 214, 0}, {0, 229, 255}, {255, 128, 171}, {118, 255, 3}, {255, 145, 0}, {179, 157, 255}}};
  const int zoom = 1 + shape_of(image).width / 700;
  const int line = 2 * zoom;
  // The best goes on top.
  for (auto found = detections.rbegin(); found != detections.rend(); ++found) {
    const Colour colour = kColours[found->class_index % kColours.size()];
    const auto pixel = [&](int i) { return static_cast<int>(found->corner(i)); };
    const auto [left, top, right, bottom] = std::array{pixel(0), pixel(1), pixel(2), pixel(3)};
    fill_rectangle(image, left, top, right, top + line, colour);
    fill_rectangle(image, left, bottom - line, right, bottom, colour);
    fill_rectangle(image, left, top, left + line, bottom, colour);
    fill_rectangle(image, right - line, top, right, bottom, colour);
    const std::string label =
        fmt::format("{} {:.2f}", printable(network.class_name(found->class_index)), found->probability());
    draw_label(image, label, left, std::max(0, top - 12 * zoom), zoom, colour);
  }
}

}  // namespace goldvec
