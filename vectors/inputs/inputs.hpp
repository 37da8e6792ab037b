#pragma once

#include "goldvec/sim/image/samples.hpp"

namespace goldvec {

/// Pictures; npy, npz, HDF5, raw, CSV and .dat files of one input or many; and folders of either. "FILE:/PATH" names
/// one array of an npz or HDF5 file. A network with several inputs takes "INPUT=PATH" for each, or npz and HDF5 files
/// whose arrays are named after its inputs.
Samples read_inputs(std::span<const fs::path> paths, const InputSpecs& specs);

}  // namespace goldvec
