#include "goldvec/sim/image/samples.hpp"

#include "goldvec/sim/image/preprocess.hpp"
#include "goldvec/sim/image/synthetic.hpp"

namespace goldvec {

FloatTensor Sample::fitted(Shape input, Resize mode) const {
  if (pixels.size() > 0) return fit_image(pixels, input, mode);
  require(shape_of(values) == input, "an input is {}, but the network takes {}", shape_of(values).text(), input.text());
  require(std::all_of(values.data(), values.data() + values.size(), [](float value) { return std::isfinite(value); }),
          "an input holds a NaN or an infinity");
  return values;
}

Shard Shard::parse(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, "/");
  require(parts.size() == 2, "a shard is i/n, with i from 0 to n - 1");
  const Shard shard{parse_number<uint32_t>(parts[0]), parse_number<uint32_t>(parts[1])};
  require(shard.index < shard.count, "a shard is i/n, with i from 0 to n - 1");
  return shard;
}

std::vector<size_t> Shard::pick(size_t total) const {
  require(index < total || count == 1, "shard {}/{} of {} inputs is empty", index, count, total);
  std::vector<size_t> picked;
  for (size_t i = index; i < total; i += count) picked.push_back(i);
  return picked;
}

Samples Samples::pictures(std::span<const fs::path> paths) {
  const std::vector<fs::path> files = expand_folders(paths, kImageExtensions);
  return {files, [files](size_t i) { return Sample{read_image(files[i])}; }, counted(std::ssize(files), "picture")};
}

Samples Samples::generated(Shape shape) {
  constexpr size_t kCount = 8;
  return {std::vector<fs::path>(kCount, "generated"),
          [shape](size_t i) { return Sample{.values = synthetic_input(shape, i)}; },
          counted(kCount, "generated picture")};
}

}  // namespace goldvec
