#include "goldvec/vectors/exchange/layout.hpp"

#include "goldvec/sim/support/integers.hpp"

namespace goldvec {
namespace {

constexpr auto kLayoutKinds = name_list("chw", "hwc", "blocked", "mmul");

}  // namespace

Layout Layout::parse(std::string_view text) {
  const size_t colon = std::min(text.find(':'), text.size());
  Layout layout{static_cast<Kind>(choose(kLayoutKinds, text.substr(0, colon)))};
  if (layout.kind == Kind::blocked) layout.sizes = {1, 8, 1};
  if (layout.kind == Kind::mmul) layout.sizes = {4, 8, 8};
  const std::vector<std::string_view> sizes = split(text.substr(colon), ":xX");
  const size_t wanted = layout.kind == Kind::mmul ? 3 : layout.kind == Kind::chw ? 0 : 1;
  require(sizes.empty() || sizes.size() == wanted, "'{}' is not chw, hwc, hwc:B, blocked:B or mmul:MxKxN",
          printable(text));
  for (size_t i = 0; i < sizes.size(); ++i) {
    const int size = layout.sizes[wanted == 1 ? 1 : i] = parse_number<int>(sizes[i]);
    require(size >= 1 && size <= 1024, "a tile's side must lie in 1..1024");
  }
  return layout;
}

std::string Layout::name() const {
  const std::string_view base = kLayoutKinds.at(static_cast<size_t>(kind));
  if (kind == Kind::mmul) return fmt::format("{}:{}", base, fmt::join(sizes, "x"));
  return sizes[1] == 1 && kind != Kind::blocked ? std::string(base) : fmt::format("{}:{}", base, sizes[1]);
}

bool Slots::fit(const Layout& layout, Shape shape) {
  const int64_t widest = std::max(layout.sizes[1], layout.sizes[2]);
  return round_up<int64_t>(static_cast<int64_t>(shape.pixels()), layout.sizes[0]) *
             round_up<int64_t>(shape.channels, widest) <=
         kMaxNetworkElements;
}

Slots::Slots(const Layout& layout, Shape shape, Side side) : pixels_(shape.pixels()) {
  if (!fit(layout, shape)) reject("padding {} to {} is over the limit of size", shape.text(), layout.name());
  const size_t height = shape.height;
  const size_t width = shape.width;
  const size_t channels = shape.channels;
  const bool mmul = layout.kind == Layout::Kind::mmul;
  tile_channels_ = layout.sizes[mmul && side == Side::output ? 2 : 1];
  tile_pixels_ = mmul || layout.kind == Layout::Kind::hwc ? layout.sizes[0] : pixels_;
  const size_t blocks = ceil_div(channels, tile_channels_);
  const size_t bands = ceil_div(pixels_, tile_pixels_);

  band_ = blocks * tile_pixels_ * tile_channels_;
  count_ = bands * band_;
  for (size_t c = 0; c < channels; ++c)
    channel_offsets_.push_back(c / tile_channels_ * tile_pixels_ * tile_channels_ + c % tile_channels_);
  const std::array<std::vector<size_t>, 4> by_kind{{{channels, height, width},
                                                    {height, width, blocks * tile_channels_},
                                                    {blocks, height, width, tile_channels_},
                                                    {bands, blocks, tile_pixels_, tile_channels_}}};
  dimensions_ = by_kind.at(static_cast<size_t>(layout.kind));
}

bool Slots::keeps_order() const {
  const size_t channels = channel_offsets_.size();
  return count_ == pixels_ * channels && (pixels_ == 1 || tile_channels_ == channels || tile_pixels_ == 1);
}

IntegerArray Slots::arrange(const IntegerArray& tensors, size_t stride) const {
  const size_t size = pixels_ * channel_offsets_.size();
  stride = std::max(stride, count_);
  if (keeps_order() && stride == size) return tensors;
  IntegerArray stream(tensors.size() / size * stride, tensors.storage());
  if (stride > size) stream.fill(0);
  tensors.visit([&]<class T>(std::span<const T> values) {
    for (size_t i = 0; i < values.size() / size; ++i)
      for_each([in = &values[i * size], out = stream.data<T>() + i * stride](size_t index, size_t slot) {
        out[slot] = in[index];
      });
  });
  return stream;
}

WeightSlots::WeightSlots(const Layout& layout, const std::array<int, 4>& sides)
    : is_matrix_(layout.kind == Layout::Kind::mmul),
      filters_(sides[0]),
      filter_size_(Shape{sides[1], sides[2], sides[3]}.size()),
      slots_(is_matrix_ ? Slots({layout.kind, {layout.sizes[1], 1, layout.sizes[2]}},
                                {1, static_cast<int>(filter_size_), sides[0]})
                        : Slots(layout, {sides[1], sides[2], sides[3]})) {}

std::vector<size_t> WeightSlots::dimensions() const {
  std::vector<size_t> sides = slots_.dimensions();
  if (!is_matrix_) sides.insert(sides.begin(), filters_);
  return sides;
}

IntegerArray WeightSlots::arrange(const IntegerArray& weights) const {
  IntegerArray stream(count(), weights.storage());
  stream.fill(0);
  weights.visit([&]<class T>(std::span<const T> values) {
    for_each([in = values.data(), out = stream.data<T>()](size_t index, size_t slot) { out[slot] = in[index]; });
  });
  return stream;
}

}  // namespace goldvec
