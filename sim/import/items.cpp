#include "goldvec/sim/import/items.hpp"

#include <numeric>

namespace goldvec::importing {
namespace {

double as_stored(double value, const FileFormat& format) {
  if (!format) return static_cast<float>(value);
  return static_cast<double>(std::clamp(round_real(value, Rounding::toward_zero), format->lowest(), format->highest()));
}

Item picked(const Importer& importer, const Item& item, const Indices& indices, const Dims& dims) {
  if (const auto* constant = std::get_if<Constant>(&item)) return constant->picked(indices, dims);
  return importer.pick(std::get<Value>(item), indices, dims);
}

Constant joined_constants(const std::vector<Item>& items, int axis) {
  std::vector<Constant> parts;
  Dims dims = dims_of(items[0]);
  dims[axis] = 0;
  for (const Item& item : items) {
    const Constant& part = parts.emplace_back(std::get<Constant>(item).real());
    Dims fitting = dims;
    if (part.dims.size() == dims.size()) fitting[axis] = part.dims[axis];
    require(part.dims == fitting && part.format == parts[0].format, "its inputs differ in shape or in type");
    dims[axis] += part.dims[axis];
    require_modest(count_of(dims), "a computed constant");
  }
  Constant result{dims, {}, parts[0].format};
  const int64_t outer = count_of({dims.begin(), dims.begin() + axis});
  for (int64_t i = 0; i < outer; ++i) {
    for (const Constant& part : parts) {
      const int64_t run = std::ssize(part.values) / outer;
      result.values.insert(result.values.end(), part.values.begin() + i * run, part.values.begin() + (i + 1) * run);
    }
  }
  return result;
}

int64_t cell_for_padding(int64_t place, int64_t count, PadMode mode) {
  if (mode == PadMode::edge || count == 1) return std::clamp<int64_t>(place, 0, count - 1);
  const int64_t period = mode == PadMode::wrap ? count : 2 * (mode == PadMode::reflect ? count - 1 : count);
  const int64_t turn = (place % period + period) % period;
  return turn < count ? turn : period - turn - (mode == PadMode::symmetric ? 1 : 0);
}

/// A matrix for each input of a batch will do if they are all one.
Constant sole_matrix(const Constant& weights) {
  const Dims matrix(weights.dims.end() - 2, weights.dims.end());
  const int64_t count = count_of(matrix);
  if (count == std::ssize(weights.values)) return weights.reshaped(matrix);
  const std::vector<double> reals = weights.real().values;
  require(!reals.empty() && std::equal(reals.begin() + count, reals.end(), reals.begin()),
          "its weights differ along the batch");
  return weights.picked(strided_indices({count}, {1}), matrix);
}

}  // namespace

const Dims& dims_of(const Item& item) {
  return std::visit([](const auto& tensor) -> const Dims& { return tensor.dims; }, item);
}

Constant combined(const Constant& first, const Constant& second,
                  const std::function<double(double, double)>& function) {
  const Dims dims = broadcast_dims(first.dims, second.dims);
  if (dims != first.dims && dims != second.dims) require_modest(count_of(dims), "a computed constant");
  Constant result = first.real().broadcast(dims);
  const Constant other = second.real().broadcast(dims);
  for (size_t i = 0; i < result.values.size(); ++i)
    result.values[i] = as_stored(function(result.values[i], other.values[i]), result.format);
  return result;
}

Item compute_pair(Importer& importer, Operation operation, const Item& first, const Item& second) {
  const auto* a = std::get_if<Constant>(&first);
  const auto* b = std::get_if<Constant>(&second);
  if (a != nullptr && b != nullptr) return combined(*a, *b, operation);
  if (a == nullptr && b == nullptr) return importer.combine(operation, std::get<Value>(first), std::get<Value>(second));
  operation.swapped = a != nullptr;
  return importer.apply(operation, std::get<Value>(a != nullptr ? second : first), a != nullptr ? *a : *b);
}

Item compute_each(Importer& importer, const Operation& operation, const Item& item) {
  return compute_pair(importer, operation, item, Constant::scalar(0));
}

Constant folded(const Constant& constant, const Dims& axes, bool keeps_axes, double start,
                const std::function<double(double, double)>& function) {
  const Constant reals = constant.real();
  Dims dims = reals.dims;
  for (const int64_t axis : axes) dims[axis_in(axis, dims.size())] = 1;
  Constant result{dims, std::vector(count_of(dims), start), reals.format};
  const Indices places = reals.values.empty() ? Indices{} : broadcast_indices(dims, reals.dims);
  for (size_t i = 0; i < places.size(); ++i)
    result.values[places[i]] = function(result.values[places[i]], reals.values[i]);
  for (double& value : result.values) value = as_stored(value, result.format);
  return keeps_axes || axes.empty() ? result : std::get<Constant>(squeezed(result, axes));
}

Constant counting(const Constant& start, const Constant& limit, const Constant& step) {
  const double steps = std::ceil((limit.only() - start.only()) / step.only());
  require(std::isfinite(steps), "its step is 0");
  const auto count = static_cast<int64_t>(std::clamp(steps, 0.0, 0x1p31));
  require_modest(count, "a computed constant");
  Constant result{{count}, {}, start.format};
  for (int64_t i = 0; i < count; ++i)
    result.values.push_back(as_stored(start.only() + static_cast<double>(i) * step.only(), start.format));
  return result;
}

Item cast(const Importer& importer, const Item& item, const FileFormat& format) {
  if (const auto* value = std::get_if<Value>(&item)) {
    require(!format || importer.holds_indices(*value), "only a constant or an argmax can become an integer");
    return item;
  }
  Constant result = std::get<Constant>(item).real();
  result.format = format;
  for (double& value : result.values) value = format ? as_stored(value, format) : value;
  return result;
}

Item reshaped(const Item& item, const Dims& dims) {
  if (const auto* constant = std::get_if<Constant>(&item))
    return constant->reshaped(Importer::resolve(dims, constant->dims));
  return Importer::reshape(std::get<Value>(item), dims);
}

Item transposed(const Importer& importer, const Item& item, const Dims& permutation) {
  if (const auto* constant = std::get_if<Constant>(&item)) return constant->transposed(permutation);
  return importer.transpose(std::get<Value>(item), permutation);
}

Item with_last_axes_exchanged(const Importer& importer, const Item& item) {
  Dims axes(dims_of(item).size());
  require(axes.size() >= 2, "it takes a matrix");
  std::iota(axes.begin(), axes.end(), 0);
  std::swap(axes.back(), axes.rbegin()[1]);
  return transposed(importer, item, axes);
}

Item squeezed(const Item& item, const Dims& axes) {
  Dims dims = dims_of(item);
  for (const int64_t axis : axes) dims[axis_in(axis, dims.size())] = -1;
  std::erase(dims, axes.empty() ? 1 : -1);
  return reshaped(item, dims);
}

Item unsqueezed(const Item& item, Dims axes) {
  Dims dims = dims_of(item);
  const size_t rank = dims.size() + axes.size();
  for (int64_t& axis : axes) axis = axis_in(axis, rank);
  std::sort(axes.begin(), axes.end());
  for (const int64_t axis : axes) dims.insert(dims.begin() + std::min<int64_t>(axis, std::ssize(dims)), 1);
  return reshaped(item, dims);
}

Item broadcast(const Importer& importer, const Item& item, const Dims& dims) {
  const Dims wanted = broadcast_dims(dims_of(item), dims);
  require_modest(count_of(wanted), "a tensor that is broadcast");
  return picked(importer, item, broadcast_indices(dims_of(item), wanted), wanted);
}

Item tiled(const Importer& importer, const Item& item, const Dims& repeats) {
  require(repeats.size() == dims_of(item).size(), "it needs a count for each axis");
  Item result = item;
  for (int axis = 0; axis < std::ssize(repeats); ++axis) {
    const int64_t length = dims_of(item)[axis];
    require_modest(count_of({repeats[axis], length}), "a tiled tensor");
    const Indices places = strided_indices({repeats[axis], length}, {0, 1});
    result = taken(importer, result, axis, {places.begin(), places.end()});
  }
  return result;
}

Item taken(const Importer& importer, const Item& item, int64_t given_axis, const Dims& places) {
  Dims dims = dims_of(item);
  const int axis = axis_in(given_axis, dims.size());
  bool is_all = std::ssize(places) == dims[axis];
  for (int64_t i = 0; i < std::ssize(places); ++i) {
    require(places[i] >= 0 && places[i] < dims[axis], "there is no place {} on an axis of {}", places[i], dims[axis]);
    is_all = is_all && places[i] == i;
  }
  if (is_all) return item;
  const Indices indices = taken_indices(dims, axis, places);
  dims[axis] = std::ssize(places);
  return picked(importer, item, indices, dims);
}

Item gathered_along(const Importer& importer, const Item& item, int64_t given_axis, const Constant& places) {
  Dims dims = dims_of(item);
  const int axis = axis_in(given_axis, dims.size());
  Dims list = places.integers();
  for (int64_t& place : list) place += place < 0 ? dims[axis] : 0;
  dims.insert(dims.erase(dims.begin() + axis), places.dims.begin(), places.dims.end());
  return reshaped(taken(importer, item, axis, list), dims);
}

Item sliced(const Importer& importer, const Item& item, int64_t axis, int64_t start, int64_t end, int64_t step) {
  require(step != 0, "a step is 0");
  const int64_t count = dims_of(item)[axis_in(axis, dims_of(item).size())];
  const int64_t back = step < 0 ? 1 : 0;
  const auto within = [&](int64_t place, int64_t least) {
    return std::min(count - back, std::max(least, place < 0 ? place + count : place));
  };
  const int64_t last = within(end, -back);
  Dims places;
  for (int64_t place = within(start, 0); step > 0 ? place < last : place > last; place += step) places.push_back(place);
  return taken(importer, item, axis, places);
}

Item split_part(const Importer& importer, const Item& item, int64_t axis, const Dims& lengths, size_t part) {
  const int64_t count = dims_of(item)[axis_in(axis, dims_of(item).size())];
  require(
      part < lengths.size() && std::ranges::min(lengths) >= 0 && std::reduce(lengths.begin(), lengths.end()) == count,
      "parts of {} do not fit an axis of {}", text_of(lengths), count);
  const int64_t first = std::reduce(lengths.begin(), lengths.begin() + static_cast<ptrdiff_t>(part));
  return sliced(importer, item, axis, first, first + lengths[part]);
}

Item joined(Importer& importer, const std::vector<Item>& items, int64_t axis) {
  require(!items.empty(), "it has no inputs");
  std::vector<Value> values;
  for (const Item& item : items) {
    if (const auto* value = std::get_if<Value>(&item)) values.push_back(*value);
  }
  if (values.empty()) return joined_constants(items, axis_in(axis, dims_of(items[0]).size()));
  require(values.size() == items.size(), "it cannot join a constant to what the network computes");
  return importer.concatenate(values, axis);
}

Item padded(Importer& importer, Item item, Dims before, Dims after, PadMode mode) {
  require(before.size() == dims_of(item).size() && after.size() == before.size(), "it needs two amounts for each axis");
  for (int axis = 0; axis < std::ssize(before); ++axis) {
    const int64_t count = dims_of(item)[axis];
    // Zeros are added by a layer. Everything else is a choice of cells.
    const int64_t first = mode == PadMode::zeros ? std::min<int64_t>(before[axis], 0) : before[axis];
    const int64_t last = mode == PadMode::zeros ? std::min<int64_t>(after[axis], 0) : after[axis];
    require(count > 0 && count + first + last > 0 && count + first + last <= kMaxSide,
            "its result is empty or too large");
    Dims places;
    for (int64_t place = -first; place < count + last; ++place) places.push_back(cell_for_padding(place, count, mode));
    item = taken(importer, item, axis, places);
    before[axis] -= first;
    after[axis] -= last;
  }
  if (const auto* value = std::get_if<Value>(&item)) return importer.pad(*value, before, after);
  const Constant inside = std::get<Constant>(item).real();
  Constant result{inside.dims, {}, inside.format};
  for (size_t axis = 0; axis < before.size(); ++axis) result.dims[axis] += before[axis] + after[axis];
  require_modest(count_of(result.dims), "a computed constant");
  result.values.resize(count_of(result.dims));
  const Dims strides = strides_of(result.dims);
  const Indices places = strided_indices(inside.dims, strides,
                                         std::inner_product(before.begin(), before.end(), strides.begin(), int64_t{0}));
  for (size_t i = 0; i < places.size(); ++i) result.values[places[i]] = inside.values[i];
  return result;
}

Item resized_to_nearest(Importer& importer, Item item, const std::vector<Dims>& cells) {
  constexpr int64_t kLargestFactor = 64;
  const Dims dims = dims_of(item);
  Dims factors;
  bool repeats_evenly = std::holds_alternative<Value>(item) && (dims.size() == 3 || dims.size() == 4) && dims[0] == 1;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    const int64_t factor = factors.emplace_back(std::ssize(cells[axis]) / std::max<int64_t>(1, dims[axis]));
    repeats_evenly = repeats_evenly && factor <= kLargestFactor && factor * dims[axis] == std::ssize(cells[axis]);
    for (int64_t i = 0; repeats_evenly && i < std::ssize(cells[axis]); ++i)
      repeats_evenly = cells[axis][i] == i / factor;
  }
  if (repeats_evenly && factors[0] == 1 && (factors[1] == 1 || factors.back() == 1))
    return importer.upsample(std::get<Value>(item), factors);
  for (int axis = 0; axis < std::ssize(dims); ++axis) item = taken(importer, item, axis, cells[axis]);
  return item;
}

Item matrix_product(Importer& importer, const Item& first, const Item& second, MatrixKernel kernel) {
  require(!dims_of(first).empty() && !dims_of(second).empty(), "a single number is no matrix");
  if (dims_of(second).size() == 1)
    return squeezed(matrix_product(importer, first, unsqueezed(second, {1}), kernel), {-1});
  if (const auto* weights = std::get_if<Constant>(&second))
    return importer.dense(std::get<Value>(first), sole_matrix(*weights).transposed({1, 0}), nullptr, kernel);
  if (dims_of(first).size() == 1)
    return squeezed(matrix_product(importer, unsqueezed(first, {0}), second, kernel), {-2});
  if (const auto* left = std::get_if<Value>(&first))
    return importer.multiply_matrices(*left, std::get<Value>(second), kernel);
  const Item product = matrix_product(importer, with_last_axes_exchanged(importer, second),
                                      with_last_axes_exchanged(importer, first), kernel);
  return with_last_axes_exchanged(importer, product);
}

}  // namespace goldvec::importing
