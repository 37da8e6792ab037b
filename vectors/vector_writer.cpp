// The writing half of vector_file.hpp.

#include <deque>
#include "goldvec/sim/ops/operators.hpp"
#include "goldvec/sim/support/input_guard.hpp"
#include "goldvec/vectors/hdf5/detection_rows.hpp"
#include "goldvec/vectors/hdf5/model_format.hpp"
#include "goldvec/vectors/hdf5/stacked_dataset.hpp"
#include "goldvec/vectors/vector_file.hpp"

namespace goldvec {
namespace {

constexpr std::string_view kUnwritable = "cannot be written; is the disk full?";

const fs::path& replaceable(const fs::path& output, FileContents contents) {
  require_output_for(output, contents);
  return output;
}

/// One of a case's datasets of integers, but for its pixels.
struct StoredTensor {
  const Layer& layer;
  const Tensor& tensor;
  bool is_of_sums;

  void annotate(const H5::DataSet& dataset) const {
    if (!is_of_sums) return hdf5::Writer::annotate(dataset, layer.quantization.scales, layer.quantization);
    const std::span<const double> scales = layer.is(ops::conv) ? weights_of(layer).scales : std::span<const double>();
    hdf5::Writer::annotate(dataset, scales, NumberFormat::of(tensor.storage()));
  }
};

std::vector<StoredTensor> stored_tensors(const Model& model, const Case& item) {
  std::vector<StoredTensor> all;
  for (int i = 0; i < model.size(); ++i) {
    if (!item.tensors[i].empty()) all.push_back({model.layers[i], item.tensors[i], false});
    if (!item.accumulators.empty() && !item.accumulators[i].empty())
      all.push_back({model.layers[i], item.accumulators[i], true});
  }
  return all;
}

/// The subgroups for a case's tensors and for its sums.
struct TensorFolders {
  hdf5::Writer tensors, sums;

  TensorFolders(const hdf5::Writer& parent, const Case& item)
      : tensors(parent.group("tensors")), sums(item.accumulators.empty() ? parent : parent.group("accumulators")) {}
  const hdf5::Writer& of(const StoredTensor& stored) const { return stored.is_of_sums ? sums : tensors; }
};

}  // namespace

struct VectorWriter::OpenStack {
  hdf5::Writer group;
  size_t events_left;
  std::deque<hdf5::StackedWriter> datasets{};  ///< in the order of stored_tensors, and then any pixels
  std::vector<Detection> detections{};
  std::vector<int32_t> detection_counts{};

  void create_datasets(const Model& model, const Stack& stack, const Case& events) {
    group.attribute("events", static_cast<int64_t>(events_left));
    group.attribute("event_prefix", stack.event_prefix);
    group.attribute("first_number", static_cast<int64_t>(stack.first_number));
    group.attribute("number_step", static_cast<int64_t>(stack.number_step));
    group.attribute("block_events", static_cast<int64_t>(stack.block));
    const hdf5::Writer all_digests = group.group("block_digests");
    const TensorFolders folders(group, events);
    const TensorFolders digests(all_digests, events);
    for (const StoredTensor& stored : stored_tensors(model, events)) {
      datasets.emplace_back(folders.of(stored), digests.of(stored), stored.layer.name, stored.layer.shape,
                            stored.tensor.storage(), events_left, stack.block);
      stored.annotate(datasets.back().dataset());
    }
    if (events.pixels.size() == 0) return;
    const Shape picture = picture_among(events.pixels, events.count, 0).shape;
    datasets.emplace_back(group, all_digests, "pixels", picture, kPixelStorage, events_left, stack.block);
    hdf5::Writer::annotate(datasets.back().dataset(), {}, {});
  }

  void append(const Model& model, const Case& events) {
    auto dataset = datasets.begin();
    for (const StoredTensor& stored : stored_tensors(model, events)) dataset++->append(stored.tensor.bytes());
    if (events.pixels.size() > 0)
      dataset->append({reinterpret_cast<const int8_t*>(events.pixels.data()), events.pixels.size()});
    detections.insert(detections.end(), events.detections.begin(), events.detections.end());
    detection_counts.insert(detection_counts.end(), events.detection_counts.begin(), events.detection_counts.end());
    events_left -= events.count;
  }

  void finish() {
    for (hdf5::StackedWriter& dataset : datasets) dataset.finish();
    if (detection_counts.empty()) return;
    group.dataset("detections", hdf5::to_rows(detections));
    group.dataset("detection_counts", detection_counts);
  }
};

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
  open_stack_.reset();
  cases_.reset();
  file_.reset();
}

hdf5::Writer VectorWriter::start_group(const CaseInfo& info) {
  require(info.name == safe_case_name(info.name), "'{}' cannot be the name of a case", printable(info.name));
  file_->record->clear();
  hdf5::Writer group = cases_->group(info.name);
  group.attribute("source", info.source);
  group.attribute("model_digest", model_digest_);
  if (info.only_layer) group.attribute("only_layer", model_.layers[*info.only_layer].name);
  order_.push_back(info.name);
  return group;
}

void VectorWriter::add(const Case& item) {
  hdf5::access(path_, kUnwritable, [&] {
    const hdf5::Writer group = start_group(item);
    if (item.pixels.size() > 0) hdf5::Writer::annotate(group.dataset("pixels", item.pixels), {}, {});
    if (item.pixels.size() > 0 && !item.only_layer) group.dataset("detections", hdf5::to_rows(item.detections));
    const TensorFolders folders(group, item);
    for (const StoredTensor& stored : stored_tensors(model_, item)) {
      const hdf5::Dimensions sides = hdf5::tensor_dimensions(stored.layer.shape);
      stored.annotate(folders.of(stored).dataset(stored.layer.name, stored.tensor, sides));
    }
  });
}

void VectorWriter::add_events(const CaseGroup& group, const Case& events) {
  hdf5::access(path_, kUnwritable, [&] {
    if (!open_stack_) {
      open_stack_ = std::make_unique<OpenStack>(OpenStack{start_group(group), group.cases.count});
      open_stack_->create_datasets(model_, group.stack.value(), events);
    }
    open_stack_->append(model_, events);
    if (open_stack_->events_left > 0) return;
    open_stack_->finish();
    open_stack_.reset();
  });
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
  return hdf5::access(path, hdf5::kUnreadable, [&] { return H5::H5File::isHdf5(path.string()); });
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
