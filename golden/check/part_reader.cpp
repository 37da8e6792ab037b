#include "goldvec/golden/check/part_reader.hpp"

#include "goldvec/golden/check/layer_judge.hpp"

namespace goldvec {
namespace {

/// What `read(block)` gives for all those cases, one below another.
Tensor stacked_over(const VectorFile& vectors, const std::vector<CaseRange>& cases, Shape shape, Storage storage,
                    const std::function<Tensor(CaseRange)>& read) {
  size_t count = 0;
  for (const CaseRange range : cases) count += range.count;
  require(count <= kMaxNetworkElements / shape.size(),
          "its {} cases are too many to read at once; dump them as npy or bin", count);
  Tensor all(shape.stacked(count), storage);
  int8_t* next = all.data();
  for (const CaseRange range : cases) {
    for_each_block(vectors, range, [&](CaseRange block) {
      const Tensor part = read(block);
      next = std::copy_n(part.data(), part.bytes().size(), next);
    });
  }
  return all;
}

}  // namespace

void PartReader::read_as(std::shared_ptr<const DumpContents> contents, const std::vector<CaseRange>& cases,
                         const Tensor& outputs) {
  const Model& model = vectors_.model();
  const Layer& layer = model.layers[part_.layer];
  Expectation expected = dump_.expectation(part_);
  expected.cases = outputs.size() / layer.shape.size();
  expected.stated.insert(expected.stated.end(), first_traits_.begin(), first_traits_.end());
  Tensor sums;
  const auto sums_of = [&](CaseRange block) {
    return golden_sums(model, vectors_.read_cases(block, part_.layer), part_.layer);
  };
  const auto all_sums = [&]() -> const Tensor& {
    if (sums.empty()) sums = stacked_over(vectors_, cases, layer.shape, layer.sum_storage(), sums_of);
    return sums;
  };
  const auto* bias = layer.stage.find<steps::Bias>();
  const GoldenCases golden{outputs, all_sums, bias != nullptr ? bias->values : std::vector<int64_t>{0}};
  located(dump_.name_of(part_), [&] { read_.emplace(std::move(contents), expected, golden, dump_.options().partial); });
  cases_held_ += read_->cases();
  if (first_place_ > 0) return;
  first_traits_ = read_->reading().traits;
  holds_sums_ = read_->reading().is_of_sums();
  shortfall_ = read_->shortfall();
  skipped_ = read_->skipped();
}

size_t PartReader::turn_to(CaseRange block, const Case& golden) {
  const size_t place = part_.cases.place_of(block.first).value();
  const Layer& layer = vectors_.model().layers[part_.layer];
  const Tensor& outputs = golden.tensors[part_.layer];
  if (place == 0) large_file_ = dump_.open_in_blocks(part_);
  if (large_file_) {
    first_place_ = place;
    read_as(std::make_shared<DumpContents>(dump_.read_block(part_, *large_file_, place, block.count)), {block},
            outputs);
  } else if (place == 0 && block.count == part_.cases.size()) {
    read_as(dump_.read(part_), {block}, outputs);
  } else if (place == 0) {
    const auto outputs_of = [&](CaseRange cases) { return vectors_.read_tensor(cases, part_.layer); };
    const std::vector<CaseRange>& all = part_.cases.ranges();
    read_as(dump_.read(part_), all, stacked_over(vectors_, all, layer.shape, layer.storage(), outputs_of));
  }
  return std::min(block.count, std::max(cases_held_, place) - place);
}

void PartReader::leave(CaseRange block) {
  if (block.end() == part_.cases.ranges().back().end()) read_.reset();
}

}  // namespace goldvec
