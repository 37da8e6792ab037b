// Any list of fields, to and from a group.
#pragma once

#include "goldvec/sim/tensor/fields.hpp"
#include "goldvec/vectors/hdf5/group.hpp"

namespace goldvec::hdf5 {

/// A number, a name or a tuple is an attribute, and a list is a dataset.
void transfer_fields(const Writer& group, const Fields& fields);
void transfer_fields(const Reader& group, const Fields& fields);

}  // namespace goldvec::hdf5
