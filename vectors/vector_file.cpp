#include "goldvec/vectors/vector_file.hpp"

#include "goldvec/sim/support/input_guard.hpp"
#include "goldvec/vectors/hdf5/model_format.hpp"

namespace goldvec {
namespace {

using hdf5::kUnreadable;
constexpr std::string_view kUnwritable = "cannot be written; is the disk full?";

/// Class, score and four corners.
using DetectionRows = xt::xtensor<int32_t, 2>;
constexpr size_t kDetectionFields = 6;

DetectionRows to_rows(std::span<const Detection> detections) {
  DetectionRows rows = DetectionRows::from_shape({detections.size(), kDetectionFields});
  int32_t* field = rows.data();
  for (const Detection& detection : detections) {
    *field++ = detection.class_index;
    *field++ = detection.score;
    field = std::copy(detection.box.begin(), detection.box.end(), field);
  }
  return rows;
}

std::vector<Detection> from_rows(const DetectionRows& rows) {
  require(rows.shape(1) == kDetectionFields, "detections need {} columns", kDetectionFields);
  std::vector<Detection> detections;
  for (size_t i = 0; i < rows.shape(0); ++i)
    detections.push_back({rows(i, 0), rows(i, 1), {rows(i, 2), rows(i, 3), rows(i, 4), rows(i, 5)}});
  return detections;
}

/// Whether a case of `only_layer` alone holds the output of `layer`.
bool holds_tensor(const Model& model, int only_layer, int layer) {
  const std::vector<int>& inputs = model.layers[only_layer].inputs;
  return layer == only_layer || std::count(inputs.begin(), inputs.end(), layer) > 0;
}

template <class T>
void read_layer_tensor(const hdf5::Reader& group, const Layer& layer, Hwc<T>& tensor) {
  group.dataset(layer.name, tensor, layer.quantization.is_signed);
  require(shape_of(tensor) == layer.shape, "{} is {}, but the model's is {}", layer.name, shape_of(tensor).text(),
          layer.shape.text());
}

const fs::path& replaceable(const fs::path& output, FileContents contents) {
  require_output_for(output, contents);
  return output;
}

}  // namespace

VectorFile::VectorFile(const fs::path& path) : path_(path) {
  model_.source_files = files_read_by([&] { size_of_file(path); });
  hdf5::access(path, kUnreadable, [&] {
    const hdf5::Reader file = hdf5::Reader::open(path);
    require(file.has_attribute("goldvec_format"), "not a goldvec file");
    const auto version = file.get<int32_t>("goldvec_format");
    require(version == kFormatVersion, "the file has format {}, but this goldvec reads format {}; upgrade it", version,
            kFormatVersion);
    model_digest_ = read_model(file, model_);
    const hdf5::Reader cases = file.group("cases");
    for (const std::string& name : hdf5::split_lines(cases.get<std::string>("case_order"))) {
      require(name == safe_case_name(name), "'{}' cannot be the name of a case", printable(name));
      const hdf5::Reader group = cases.group(name);
      require(group.get<std::string>("model_digest") == model_digest_, "case {} was made with another model", name);
      require(case_indices_.try_emplace(lower(name), cases_.size()).second, "two cases are named {}", name);
      CaseInfo& info = cases_.emplace_back(CaseInfo{name, group.get<std::string>("source")});
      if (group.has_attribute("only_layer")) info.only_layer = model_.find_layer(group.get<std::string>("only_layer"));
    }
    file_ = std::make_unique<hdf5::Reader>(file);
  });
}

VectorFile::~VectorFile() {
  const std::scoped_lock lock(hdf5::library_lock());
  file_.reset();
}

void VectorFile::require_cases() const {
  require(!cases_.empty(), "{}: this is a model with no vectors; make some with `goldvec generate`", path_.string());
}

std::optional<size_t> VectorFile::case_index(std::string_view name) const {
  const auto found = case_indices_.find(lower(name));
  return found == case_indices_.end() ? std::nullopt : std::optional(found->second);
}

size_t VectorFile::find_case(std::string_view name) const {
  if (const std::optional<size_t> index = case_index(name)) return *index;
  reject("{}: there is no case '{}'; `goldvec inspect` lists them", path_.string(), printable(name));
}

Case VectorFile::read_case(size_t index, std::optional<int> layer) const {
  Case item;
  static_cast<CaseInfo&>(item) = cases_.at(index);
  item.tensors.resize(model_.size());
  hdf5::access(path_, kUnreadable, [&] {
    file_->record->clear();
    const hdf5::Reader group = file_->group("cases").group(item.name);
    const hdf5::Reader tensors = group.group("tensors");
    const std::optional<int> only = layer ? layer : item.only_layer;
    for (int i = 0; i < model_.size(); ++i) {
      if (!only || holds_tensor(model_, *only, i)) read_layer_tensor(tensors, model_.layers[i], item.tensors[i]);
    }
    if (item.tensors[0].size() > 0 && group.has("pixels")) group.dataset("pixels", item.pixels);
    if (!layer && group.has("detections")) {
      DetectionRows rows;
      group.dataset("detections", rows);
      item.detections = from_rows(rows);
    }
    if (!group.has("accumulators")) return;
    const hdf5::Reader sums = group.group("accumulators");
    item.accumulators.resize(model_.size());
    for (int i = 0; i < model_.size(); ++i) {
      if (layer.value_or(i) == i && sums.has(model_.layers[i].name))
        read_layer_tensor(sums, model_.layers[i], item.accumulators[i]);
    }
  });
  return item;
}

Tensor VectorFile::read_tensor(size_t index, int layer) const {
  Tensor tensor;
  const std::optional<int> only = cases_.at(index).only_layer;
  if (only && !holds_tensor(model_, *only, layer)) return tensor;
  hdf5::access(path_, kUnreadable, [&] {
    file_->record->clear();
    read_layer_tensor(file_->group("cases").group(cases_[index].name).group("tensors"), model_.layers[layer], tensor);
  });
  return tensor;
}

VectorWriter::VectorWriter(const fs::path& path, const Model& model, FileContents contents)
    : path_(path), model_(model), pending_(replaceable(path, contents)) {
  hdf5::access(path, kUnwritable, [&] {
    const hdf5::Writer file = hdf5::Writer::create(pending_.path());
    model_digest_ = write_model(file, model);
    cases_ = std::make_unique<hdf5::Writer>(file.group("cases"));
    file_ = std::make_unique<hdf5::Writer>(file);
  });
}

VectorWriter::~VectorWriter() {
  const std::scoped_lock lock(hdf5::library_lock());
  cases_.reset();
  file_.reset();
}

void VectorWriter::add(const Case& item) {
  hdf5::access(path_, kUnwritable, [&] {
    require(item.name == safe_case_name(item.name), "'{}' cannot be the name of a case", printable(item.name));
    file_->record->clear();
    const hdf5::Writer group = cases_->group(item.name);
    group.attribute("source", item.source);
    group.attribute("model_digest", model_digest_);
    if (item.only_layer) group.attribute("only_layer", model_.layers[*item.only_layer].name);
    if (item.pixels.size() > 0) hdf5::Writer::annotate(group.dataset("pixels", item.pixels), {}, 0);
    if (item.pixels.size() > 0 && !item.only_layer) group.dataset("detections", to_rows(item.detections));
    const hdf5::Writer tensors = group.group("tensors");
    const std::optional<hdf5::Writer> sums =
        item.accumulators.empty() ? std::nullopt : std::optional(group.group("accumulators"));
    for (int i = 0; i < model_.size(); ++i) {
      const Layer& layer = model_.layers[i];
      const Quantization& type = layer.quantization;
      if (item.tensors[i].size() > 0)
        hdf5::Writer::annotate(tensors.dataset(layer.name, item.tensors[i], type.is_signed), type.scales,
                               type.zero_point);
      if (sums && item.accumulators[i].size() > 0)
        hdf5::Writer::annotate(sums->dataset(layer.name, item.accumulators[i]), layer.weights.scales, 0);
    }
  });
  order_.push_back(item.name);
}

void VectorWriter::commit() {
  hdf5::access(path_, kUnwritable, [&] {
    cases_->attribute("case_order", hdf5::join_lines(order_));
    cases_.reset();
    // Written last, so that a file cut short by a kill is not taken for one of ours.
    file_->attribute("goldvec_format", kFormatVersion);
    file_->close();
  });
  pending_.commit();
}

std::string digest_of(const Model& model) { return hdf5::model_digest(model); }

bool is_hdf5(const fs::path& path) {
  size_of_file(path);
  return hdf5::access(path, kUnreadable, [&] { return H5::H5File::isHdf5(path.string()); });
}

void require_output_for(const fs::path& output, FileContents contents) {
  require_replaceable(output, FileKind::hdf5);
  if (kind_of_file(output) != FileKind::hdf5) return;
  constexpr std::string_view kWayOut = "and would be overwritten; name another output, or delete it";
  hdf5::access(output, fmt::format("this HDF5 file cannot be read, {}", kWayOut), [&] {
    const hdf5::Reader file = hdf5::Reader::open(output);
    require(file.has_attribute("goldvec_format"), "this HDF5 file is not goldvec's, {}", kWayOut);
    const bool has_cases = !file.group("cases").get<std::string>("case_order").empty();
    require(has_cases == (contents == FileContents::vectors), "this is a {} file, {}", has_cases ? "vector" : "model",
            kWayOut);
  });
}

void save_model(const fs::path& path, const Model& model) { VectorWriter(path, model, FileContents::model).commit(); }

}  // namespace goldvec
