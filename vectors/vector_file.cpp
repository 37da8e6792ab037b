#include "goldvec/vectors/vector_file.hpp"

#include <numeric>
#include "goldvec/sim/support/input_guard.hpp"
#include "goldvec/vectors/hdf5/detection_rows.hpp"
#include "goldvec/vectors/hdf5/model_format.hpp"
#include "goldvec/vectors/hdf5/stacked_dataset.hpp"

namespace goldvec {
namespace {

using hdf5::kUnreadable;

/// Whether a case of `only_layer` alone holds the output of `layer`.
bool holds_tensor(const Model& model, int only_layer, int layer) {
  const std::vector<int>& inputs = model.layers[only_layer].inputs;
  return layer == only_layer || std::count(inputs.begin(), inputs.end(), layer) > 0;
}

size_t read_count(const hdf5::Reader& group, const char* name, int64_t least) {
  const auto count = group.get<int64_t>(name);
  require(count >= least && count <= INT32_MAX, "{}: '{}' is out of range", group.path(), name);
  return static_cast<size_t>(count);
}

Image as_image(const Tensor& pixels) {
  require(pixels.shape().channels == 3, "the pixels are not RGB");
  return to_rgb({pixels.data<uint8_t>(), pixels.shape()});
}

}  // namespace

struct VectorFile::OpenGroup {
  std::string name;
  std::map<std::string, bool> has_member;
  std::map<std::string, hdf5::Reader> folders;  ///< "" is the group itself
  std::map<std::string, hdf5::StackedReader> readers;

  /// Forgets any other group.
  OpenGroup& turned_to(const CaseGroup& group) {
    if (name != group.name) *this = {group.name, {}, {}, {}};
    return *this;
  }

  const hdf5::Reader& folder(const hdf5::Reader& file, const std::string& wanted) {
    if (folders.empty()) folders.emplace("", file.group("cases").group(name));
    if (!folders.contains(wanted)) folders.emplace(wanted, folders.at("").group(wanted));
    return folders.at(wanted);
  }
};

VectorFile::VectorFile(const fs::path& path) : path_(path), open_group_(std::make_unique<OpenGroup>()) {
  model_.source_files = files_read_by([&] { size_of_file(path); });
  hdf5::access(path, kUnreadable, [&] {
    const hdf5::Reader file = hdf5::Reader::open(path);
    require(file.has_attribute("goldvec_format"), "not a goldvec file");
    format_version_ = file.get<int32_t>("goldvec_format");
    require(format_version_ >= 1 && format_version_ <= kFormatVersion,
            "the file has format {}, but this goldvec reads formats up to {}; upgrade it", format_version_,
            kFormatVersion);
    model_digest_ = read_model(file, model_);
    const hdf5::Reader cases = file.group("cases");
    for (const std::string& name : hdf5::split_lines(cases.get<std::string>("case_order"))) read_group(cases, name);
    file_ = std::make_unique<hdf5::Reader>(file);
  });
}

VectorFile::~VectorFile() {
  const std::scoped_lock lock(hdf5::library_lock());
  open_group_.reset();
  file_.reset();
}

void VectorFile::read_group(const hdf5::Reader& cases, const std::string& name) {
  require(name == safe_case_name(name), "'{}' cannot be the name of a case", printable(name));
  const hdf5::Reader stored = cases.group(name);
  require(stored.get<std::string>("model_digest") == model_digest_, "case {} was made with another model", name);
  require(group_indices_.try_emplace(lower(name), groups_.size()).second, "two cases are named {}", name);
  CaseGroup group{{name, stored.get<std::string>("source")}, {case_count()}};
  if (stored.has_attribute("only_layer")) group.only_layer = model_.find_layer(stored.get<std::string>("only_layer"));
  if (stored.has_attribute("events")) {
    group.cases.count = read_count(stored, "events", 1);
    group.stack = Stack{stored.get<std::string>("event_prefix"), read_count(stored, "first_number", 0),
                        read_count(stored, "number_step", 1), read_count(stored, "block_events", 1)};
    const std::string first_name = group.stack->event_name(0);
    require(first_name == safe_case_name(first_name), "'{}' cannot be the name of a case", printable(first_name));
    stack_indices_.push_back(groups_.size());
  }
  groups_.push_back(std::move(group));
}

void VectorFile::require_cases() const {
  require(!groups_.empty(), "{}: this is a model with no vectors; make some with `goldvec generate`", path_.string());
}

const CaseGroup& VectorFile::group_of(size_t index) const {
  require(index < case_count(), "{}: there is no case number {}", path_.string(), index);
  const auto is_before = [&](const CaseGroup& group) { return group.cases.end() <= index; };
  return *std::partition_point(groups_.begin(), groups_.end(), is_before);
}

std::string VectorFile::case_name(size_t index) const {
  const CaseGroup& group = group_of(index);
  return group.stack ? group.stack->event_name(index - group.cases.first) : group.name;
}

std::optional<CaseRange> VectorFile::cases_named(std::string_view name) const {
  if (const auto found = group_indices_.find(lower(name)); found != group_indices_.end())
    return groups_[found->second].cases;
  for (const size_t index : stack_indices_) {
    const CaseGroup& group = groups_[index];
    if (const auto event = group.stack->event_named(name, group.cases.count))
      return CaseRange{group.cases.first + *event};
  }
  return std::nullopt;
}

CaseRange VectorFile::find_cases(std::string_view name) const {
  if (const std::optional<CaseRange> range = cases_named(name)) return *range;
  reject("{}: there is no case '{}'; `goldvec inspect` lists them", path_.string(), printable(name));
}

size_t VectorFile::find_case(std::string_view name) const {
  const CaseRange range = find_cases(name);
  require(range.count == 1, "{} is a stack of {} events; name one of them, such as {}", printable(name), range.count,
          case_name(range.first));
  return range.first;
}

bool VectorFile::has_member(const CaseGroup& group, const std::string& path) const {
  OpenGroup& open = open_group_->turned_to(group);
  if (!open.has_member.contains(path)) open.has_member[path] = open.folder(*file_, "").has(path);
  return open.has_member[path];
}

Tensor VectorFile::read_stored(const CaseGroup& group, CaseRange range, const std::string& folder,
                               const std::string& name, Shape shape, Storage storage) const {
  OpenGroup& open = open_group_->turned_to(group);
  if (!group.stack) {
    Tensor tensor(shape, storage);
    open.folder(*file_, folder).dataset(name, tensor);
    return tensor;
  }
  const std::string path = folder + "/" + name;
  if (!open.readers.contains(path)) {
    const hdf5::Reader& digests = open.folder(*file_, "block_digests");
    open.readers.try_emplace(path, open.folder(*file_, folder), folder.empty() ? digests : digests.group(folder), name,
                             shape, storage, group.cases.count, group.stack->block);
  }
  return open.readers.at(path).read(range.first - group.cases.first, range.count);
}

void VectorFile::read_pictures(const CaseGroup& group, CaseRange range, bool with_detections, Case& item) const {
  const hdf5::Reader& stored = open_group_->turned_to(group).folder(*file_, "");
  if (group.stack) {
    item.pixels = as_image(read_stored(group, range, "", "pixels", {}, kPixelStorage));
  } else {
    stored.dataset("pixels", item.pixels);
  }
  if (!with_detections || !stored.has("detections")) return;
  hdf5::DetectionRows rows;
  stored.dataset("detections", rows);
  item.detections = hdf5::from_rows(rows);
  if (!group.stack) return;
  std::vector<int32_t> counts;
  stored.dataset("detection_counts", counts);
  const auto total = [&](size_t events) { return std::accumulate(counts.data(), counts.data() + events, int64_t{0}); };
  require(counts.size() == group.cases.count && *std::min_element(counts.begin(), counts.end()) >= 0 &&
              total(counts.size()) == std::ssize(item.detections),
          "the counts of {}'s detections are wrong", group.name);
  const size_t first = range.first - group.cases.first;
  item.detections = {item.detections.begin() + total(first), item.detections.begin() + total(first + range.count)};
  item.detection_counts.assign(&counts[first], &counts[first] + range.count);
}

Case VectorFile::read_cases(CaseRange range, std::optional<int> layer) const {
  const CaseGroup& group = group_of(range.first);
  Case item;
  static_cast<CaseInfo&>(item) = group;
  item.name = range.count == 1 ? case_name(range.first) : group.name;
  item.count = range.count;
  item.tensors.resize(model_.size());
  hdf5::access(path_, kUnreadable, [&] {
    file_->record->clear();
    const std::optional<int> only = layer ? layer : item.only_layer;
    const bool has_sums = has_member(group, "accumulators");
    item.accumulators.resize(has_sums ? model_.size() : 0);
    for (int i = 0; i < model_.size(); ++i) {
      const Layer& own = model_.layers[i];
      if (!only || holds_tensor(model_, *only, i))
        item.tensors[i] = read_stored(group, range, "tensors", own.name, own.shape, own.storage());
      if (has_sums && layer.value_or(i) == i && has_member(group, "accumulators/" + own.name))
        item.accumulators[i] = read_stored(group, range, "accumulators", own.name, own.shape, own.sum_storage());
    }
    if (!item.tensors[0].empty() && has_member(group, "pixels")) read_pictures(group, range, !layer, item);
  });
  return item;
}

Tensor VectorFile::read_tensor(CaseRange range, int layer) const {
  const CaseGroup& group = group_of(range.first);
  if (group.only_layer && !holds_tensor(model_, *group.only_layer, layer)) return {};
  return hdf5::access(path_, kUnreadable, [&] {
    file_->record->clear();
    const Layer& own = model_.layers[layer];
    return read_stored(group, range, "tensors", own.name, own.shape, own.storage());
  });
}

bool VectorFile::has_sums(size_t index, int layer) const {
  const CaseGroup& group = group_of(index);
  return hdf5::access(path_, kUnreadable, [&] {
    return has_member(group, "accumulators") && has_member(group, "accumulators/" + model_.layers[layer].name);
  });
}

Tensor VectorFile::read_sums(CaseRange range, int layer) const {
  const Layer& own = model_.layers[layer];
  return hdf5::access(path_, kUnreadable, [&] {
    return read_stored(group_of(range.first), range, "accumulators", own.name, own.shape, own.sum_storage());
  });
}

void for_each_block(const VectorFile& vectors, CaseRange range, const std::function<void(CaseRange)>& visit) {
  for (size_t first = range.first; first < range.end();) {
    const CaseGroup& group = vectors.group_of(first);
    const size_t block = group.stack ? group.stack->block : 1;
    const size_t block_end = first + block - (first - group.cases.first) % block;
    const size_t end = std::min({block_end, group.cases.end(), range.end()});
    visit({first, end - first});
    first = end;
  }
}

}  // namespace goldvec
