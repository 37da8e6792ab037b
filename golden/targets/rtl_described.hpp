#pragma once

#include "goldvec/golden/rtl/interface.hpp"
#include "goldvec/golden/rtl/setup.hpp"
#include "goldvec/golden/targets/target.hpp"

namespace goldvec {

/// A layer on a design that `file` describes. Each run has an instance of its own.
DeviceLayer prepare_described(const rtl::Setup& setup, const rtl::Interface& design, const fs::path& file,
                              const Model& model, const Layer& layer);

}  // namespace goldvec
