#include "goldvec/golden/detect/detect.hpp"

#include "goldvec/sim/engine/engine.hpp"
#include "goldvec/sim/image/draw.hpp"
#include "goldvec/sim/image/preprocess.hpp"
#include "goldvec/sim/support/parallel.hpp"
#include "goldvec/vectors/case.hpp"

namespace goldvec {
namespace {

std::vector<fs::path> drawing_paths(std::span<const fs::path> files, const fs::path& drawing) {
  std::vector<fs::path> paths;
  if (std::count(kImageExtensions.begin(), kImageExtensions.end(), extension_of(drawing)) > 0) {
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
                                      const DecodeOptions& options, const fs::path& drawing) {
  require(!model.heads.empty(), "{} has no region, yolo or softmax layer to decode", model.name);
  const std::vector<fs::path> files = expand_folders(inputs, kImageExtensions);
  const std::vector<fs::path> drawings = drawing_paths(files, drawing);
  const Decoder decoder(model, options);
  const Engine engine(model);
  std::vector<PictureDetections> results(files.size());
  parallel_for(files.size(), [&](size_t i) {
    Image image = read_image(files[i]);
    results[i] = {files[i], decoder.decode(engine.run(preprocess(model, image)), shape_of(image))};
    if (drawings.empty()) return;
    draw_detections(model, results[i].detections, image);
    write_image(drawings[i], image);
  });
  return results;
}

}  // namespace goldvec
