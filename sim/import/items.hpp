// What both kinds of file do to a tensor, whether it is a constant or the network computes it.
#pragma once

#include <variant>

#include "goldvec/sim/import/importer.hpp"

namespace goldvec::importing {

/// A tensor of a file: known beforehand, or computed by the network.
using Item = std::variant<Constant, Value>;

const Dims& dims_of(const Item& item);

/// An operation on two tensors, of which either or both may be constants.
Item compute_pair(Importer& importer, Operation operation, const Item& first, const Item& second);
Item compute_each(Importer& importer, const Operation& operation, const Item& item);
/// A function of two constants, which are broadcast. The result has the first one's type.
Constant combined(const Constant& first, const Constant& second, const std::function<double(double, double)>& function);
/// Over `axes`, from `start` on.
Constant folded(const Constant& constant, const Dims& axes, bool keeps_axes, double start,
                const std::function<double(double, double)>& function);
Constant counting(const Constant& start, const Constant& limit, const Constant& step);
/// A value that the network computes stays as it is.
Item cast(const Importer& importer, const Item& item, const FileFormat& format);

Item reshaped(const Item& item, const Dims& dims);
Item transposed(const Importer& importer, const Item& item, const Dims& permutation);
Item with_last_axes_exchanged(const Importer& importer, const Item& item);
/// Drops these axes, or every axis of 1 if none is given.
Item squeezed(const Item& item, const Dims& axes);
/// The axes count in the result.
Item unsqueezed(const Item& item, Dims axes);
Item broadcast(const Importer& importer, const Item& item, const Dims& dims);
Item tiled(const Importer& importer, const Item& item, const Dims& repeats);

/// Keeps the listed places along an axis.
Item taken(const Importer& importer, const Item& item, int64_t axis, const Dims& places);
/// The same, but the axis becomes those of `places`, in which negative ones count from the end.
Item gathered_along(const Importer& importer, const Item& item, int64_t axis, const Constant& places);
/// As Python slices.
Item sliced(const Importer& importer, const Item& item, int64_t axis, int64_t start, int64_t end, int64_t step = 1);
/// One of the consecutive parts of these lengths.
Item split_part(const Importer& importer, const Item& item, int64_t axis, const Dims& lengths, size_t part);
Item joined(Importer& importer, const std::vector<Item>& items, int64_t axis);

/// `reflect` mirrors about the last cell, and `symmetric` repeats it too.
enum class PadMode { zeros, edge, reflect, symmetric, wrap };
/// A negative amount cuts.
Item padded(Importer& importer, Item item, Dims before, Dims after, PadMode mode);

/// Takes the nearest cell along each axis, which `cells` lists for each.
Item resized_to_nearest(Importer& importer, Item item, const std::vector<Dims>& cells);
/// As NumPy's matmul. At least one of the two is computed by the network.
Item matrix_product(Importer& importer, const Item& first, const Item& second, MatrixKernel kernel);

}  // namespace goldvec::importing
