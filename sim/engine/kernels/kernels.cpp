#include "goldvec/sim/engine/kernels/bytes.hpp"
#include "goldvec/sim/engine/kernels/depthwise.hpp"
#include "goldvec/sim/engine/kernels/finish.hpp"
#include "goldvec/sim/engine/kernels/multiply.hpp"
#include "goldvec/sim/engine/kernels/products.hpp"
#include "goldvec/sim/engine/kernels/scale_wide.hpp"
#include "goldvec/sim/engine/kernels/winograd.hpp"

namespace goldvec::engine {

namespace path = GOLDVEC_PATH;

constinit const Kernels HWY_CONCAT(kernels_, GOLDVEC_PATH){
    .lanes = path::kLanes,
    .tile_rows = path::kTileRows,
    .unsigned_image = path::kUnsignedImage,
#ifdef GOLDVEC_BYTE_DOT
    .multiply_bytes = path::multiply<4>,
    .depthwise_bytes = path::depthwise<4>,
#else
    .multiply_bytes = nullptr,
    .depthwise_bytes = nullptr,
#endif
    .multiply_pairs = path::multiply<2>,
    .depthwise_pairs = path::depthwise<2>,
    .winograd_input = path::winograd_input,
    .winograd_output = path::winograd_output,
    .finish = path::finish,
    .add = path::add,
    .add_products_32 = path::add_products<int32_t>,
    .add_products_64 = path::add_products<int64_t>,
    .add_shifted = path::add_shifted,
    .scale_wide = path::scale_wide,
    .pool_line = path::pool_line,
    .copy_flipped = path::copy_flipped,
    .widen_flipped = path::widen_flipped,
    .max_flipped = path::max_flipped,
};

}  // namespace goldvec::engine
