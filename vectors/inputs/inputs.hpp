#pragma once

#include "goldvec/sim/image/samples.hpp"

namespace goldvec {

/// Pictures; npy, npz, HDF5, raw, CSV and .dat files of one input or many; and folders of either. "FILE:/PATH" names
/// one array of an npz or HDF5 file.
Samples read_inputs(std::span<const fs::path> paths, const InputSpec& spec);

}  // namespace goldvec
