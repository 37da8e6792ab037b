#include "goldvec/golden/detect/detect.hpp"

#include "goldvec/sim/decode/draw.hpp"
#include "goldvec/sim/engine/engine.hpp"
#include "goldvec/sim/image/preprocess.hpp"
#include "goldvec/sim/support/parallel.hpp"
#include "goldvec/sim/support/progress.hpp"
#include "goldvec/vectors/case.hpp"

namespace goldvec {
namespace {

std::vector<fs::path> drawing_paths(std::span<const fs::path> files, const fs::path& drawing) {
  std::vector<fs::path> paths;
  if (has_image_extension(drawing)) {
    require(files.size() == 1, "{}: {} pictures need a folder to be drawn into", drawing.string(), files.size());
    paths = {drawing};
  } else if (!drawing.empty()) {
    for (const std::string& name : case_names_for(files)) paths.push_back(drawing / (name + ".png"));
  }
  require_distinct(paths, files);
  return paths;
}

}  // namespace

std::vector<PictureDetections> detect(const Model& model, std::span<const fs::path> inputs,
                                      const DecodeOptions& options, const fs::path& drawing, Shard shard,
                                      const HeadSource& source) {
  require(!model.heads.empty(), "{} has no head to decode; for a detector, quantize it with --head", model.name);
  const std::vector<fs::path> files = expand_folders(inputs, kImageExtensions);
  const std::vector<fs::path> drawings = drawing_paths(files, drawing);
  const Decoder decoder(model, options);
  const Engine engine(model);
  const std::vector<Activations> given = source ? source(files) : std::vector<Activations>{};
  const std::vector<size_t> picked = shard.pick(files.size());
  std::vector<PictureDetections> results(picked.size());
  Progress progress("pictures", picked.size());
  parallel_for(picked.size(), [&](size_t slot) {
    const size_t i = picked[slot];
    Image image = read_image(files[i]);
    const Activations own = source ? Activations{} : engine.run(list_of(preprocess(model, image)));
    results[slot] = {files[i], decoder.decode(source ? given[i] : own, shape_of(image))};
    progress.step();
    if (drawings.empty()) return;
    draw_detections(model, results[slot].detections, image);
    write_image(drawings[i], image);
  });
  return results;
}

}  // namespace goldvec
