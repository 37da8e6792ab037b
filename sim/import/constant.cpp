#include "goldvec/sim/import/constant.hpp"

#include <Eigen/Core>
#include <cstring>
#include <numeric>

#include "goldvec/sim/graph/graph.hpp"
#include "goldvec/sim/support/integers.hpp"

namespace goldvec::importing {
namespace {

void require_bytes(std::string_view bytes, int bits, int64_t count) {
  const auto needed = ceil_div<int64_t>(count * bits, 8);
  require(std::ssize(bytes) == needed, "{} values need {} bytes, but there are {}", count, needed, bytes.size());
}

template <class Stored>
std::vector<double> decode(std::string_view bytes) {
  std::vector<double> values(bytes.size() / sizeof(Stored));
  for (size_t i = 0; i < values.size(); ++i) {
    std::array<char, sizeof(Stored)> stored{};
    std::memcpy(stored.data(), &bytes[i * stored.size()], stored.size());
    values[i] = static_cast<double>(std::bit_cast<Stored>(stored));
  }
  return values;
}

/// Applies `change` to a constant's scales and zero points, if it has them.
template <class Change>
Constant with_parts(Constant result, Change change) {
  for (auto* part : {&result.scales, &result.zero_points}) {
    if (*part) *part = std::make_shared<Constant>(change(**part));
  }
  return result;
}

}  // namespace

int64_t count_of(const Dims& dims) {
  constexpr size_t kMostAxes = 8;
  require(dims.size() <= kMostAxes, "a tensor has {} axes, over the limit of {}", dims.size(), kMostAxes);
  int64_t bound = 1;
  for (const int64_t side : dims) {
    require(side >= 0 && side <= kMaxElements && (bound *= std::max<int64_t>(side, 1)) <= kMaxElements,
            "the shape {} is negative, or over the limit of {} elements", text_of(dims), kMaxElements);
  }
  return std::count(dims.begin(), dims.end(), 0) > 0 ? 0 : bound;
}

std::string text_of(const Dims& dims) { return printable(fmt::format("[{}]", fmt::join(dims, ", "))); }

Dims strides_of(const Dims& dims) {
  Dims strides(dims.size());
  std::exclusive_scan(dims.rbegin(), dims.rend(), strides.rbegin(), int64_t{1}, std::multiplies{});
  return strides;
}

int axis_in(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  require(axis >= -count && axis < count, "there is no axis {} among {}", axis, rank);
  return static_cast<int>(axis < 0 ? axis + count : axis);
}

Dims padded_to(Dims dims, size_t rank) {
  dims.insert(dims.begin(), std::max(rank, dims.size()) - dims.size(), 1);
  return dims;
}

Dims broadcast_dims(const Dims& a, const Dims& b) {
  Dims result = padded_to(a, b.size());
  const Dims other = padded_to(b, a.size());
  for (size_t i = 0; i < result.size(); ++i) {
    require(result[i] == other[i] || result[i] == 1 || other[i] == 1, "{} and {} do not broadcast", text_of(a),
            text_of(b));
    if (result[i] == 1) result[i] = other[i];
  }
  return result;
}

Dims permuted(const Dims& dims, const Dims& permutation) {
  Dims axes(dims.size());
  std::iota(axes.begin(), axes.end(), 0);
  require(std::is_permutation(axes.begin(), axes.end(), permutation.begin(), permutation.end()),
          "{} is no order of {} axes", text_of(permutation), dims.size());
  return gathered(dims, Indices(permutation.begin(), permutation.end()));
}

Indices strided_indices(const Dims& dims, const Dims& strides, int64_t first) {
  Indices indices(count_of(dims), static_cast<int32_t>(first));
  // From the last axis outwards, each block is the one before it moved along.
  for (size_t axis = dims.size(), block = 1; axis-- > 0 && !indices.empty(); block *= dims[axis]) {
    for (size_t i = block; i < block * dims[axis]; ++i)
      indices[i] = static_cast<int32_t>(indices[i - block] + strides[axis]);
  }
  return indices;
}

Indices transposed_indices(const Dims& dims, const Dims& permutation) {
  return strided_indices(permuted(dims, permutation), permuted(strides_of(dims), permutation));
}

Indices broadcast_indices(const Dims& dims, const Dims& wanted) {
  require(broadcast_dims(dims, wanted) == wanted, "{} does not fit {}", text_of(dims), text_of(wanted));
  const Dims own = padded_to(dims, wanted.size());
  Dims strides = strides_of(own);
  for (size_t i = 0; i < own.size(); ++i) strides[i] = own[i] == 1 ? 0 : strides[i];
  return strided_indices(wanted, strides);
}

Indices taken_indices(const Dims& dims, int axis, const Dims& places) {
  Dims result = dims;
  result[axis] = std::ssize(places);
  const int64_t count = count_of(result);
  if (count > count_of(dims)) require_modest(count, "a tensor that is gathered");
  const int64_t inner = strides_of(dims)[axis];
  Indices indices(count);
  auto next = indices.begin();
  for (int64_t first = 0; next != indices.end(); first += dims[axis] * inner) {
    for (const int64_t place : places) {
      std::iota(next, next + inner, static_cast<int32_t>(first + place * inner));
      next += inner;
    }
  }
  return indices;
}

std::vector<double> decode_integers(std::string_view bytes, const NumberFormat& format, int64_t count) {
  const int bits = format.bits;
  const bool is_signed = format.is_signed;
  require_bytes(bytes, bits, count);
  if (bits == 64) return decode<int64_t>(bytes);
  if (bits == 32) return is_signed ? decode<int32_t>(bytes) : decode<uint32_t>(bytes);
  if (bits == 16) return is_signed ? decode<int16_t>(bytes) : decode<uint16_t>(bytes);
  if (bits == 8) return is_signed ? decode<int8_t>(bytes) : decode<uint8_t>(bytes);
  std::vector<double> values;
  for (int64_t bit = 0; bit < count * bits; bit += bits) {
    const int field = bytes[bit / 8] >> bit % 8 & ((1 << bits) - 1);
    values.push_back(static_cast<double>(is_signed ? sign_extend(field, bits) : field));
  }
  return values;
}

std::vector<double> decode_reals(std::string_view bytes, int bits, int64_t count) {
  require_bytes(bytes, bits, count);
  return bits == 16 ? decode<Eigen::half>(bytes) : bits == 32 ? decode<float>(bytes) : decode<double>(bytes);
}

double Constant::only() const {
  require(values.size() == 1, "expected one value, not {}", text_of(dims));
  return scales ? real().values[0] : values[0];
}

Dims Constant::integers() const {
  Dims result;
  // A slice "to the end" gives the largest integer there is.
  for (const double value : values) result.push_back(static_cast<int64_t>(std::max(-0x1p31, std::min(0x1p31, value))));
  return result;
}

Constant Constant::real() const {
  if (!scales) return *this;
  Constant result = zero_points->broadcast(dims);
  const Constant steps = scales->broadcast(dims);
  for (size_t i = 0; i < values.size(); ++i)
    result.values[i] = static_cast<float>(values[i] - result.values[i]) * static_cast<float>(steps.values[i]);
  result.format.reset();
  return result;
}

Constant Constant::quantized_by(const Constant& scale, const Constant& zero_point) const {
  const auto fitted = [&](const Constant& part) {
    const Dims own = part.values.size() == 1 ? Dims{} : part.dims;
    require(broadcast_dims(dims, own) == dims, "scales or zero points of {} do not fit {}", text_of(own),
            text_of(dims));
    return std::make_shared<Constant>(Constant{padded_to(own, dims.size()), part.real().values});
  };
  return {dims, values, format, fitted(scale), fitted(zero_point)};
}

Constant Constant::reshaped(const Dims& wanted) const {
  require(count_of(wanted) == std::ssize(values), "{} cannot become {}", text_of(dims), text_of(wanted));
  Constant result = with_parts(*this, [&](const Constant& part) {
    return part.values.size() == 1 ? Constant{Dims(wanted.size(), 1), part.values}
                                   : Constant{wanted, part.broadcast(dims).values};
  });
  result.dims = wanted;
  return result;
}

Constant Constant::transposed(const Dims& permutation) const {
  return with_parts({permuted(dims, permutation), gathered(values, transposed_indices(dims, permutation)), format,
                     scales, zero_points},
                    [&](const Constant& part) { return part.transposed(permutation); });
}

Constant Constant::broadcast(const Dims& wanted) const {
  return with_parts({wanted, gathered(values, broadcast_indices(dims, wanted)), format, scales, zero_points},
                    [&](const Constant& part) {
                      return Constant{padded_to(part.dims, wanted.size()), part.values};
                    });
}

Constant Constant::picked(const Indices& indices, const Dims& wanted) const {
  return with_parts({wanted, gathered(values, indices), format, scales, zero_points}, [&](const Constant& part) {
    if (part.values.size() == 1) return Constant{Dims(wanted.size(), 1), part.values};
    return Constant{wanted, gathered(part.broadcast(dims).values, indices)};
  });
}

Constant Constant::along(int axis, size_t rank) const {
  if (values.size() == 1) return reshaped({});
  Dims wanted(rank, 1);
  wanted[axis_in(axis, rank)] = std::ssize(values);
  return reshaped(wanted);
}

}  // namespace goldvec::importing
