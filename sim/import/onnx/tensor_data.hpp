#pragma once

#include <onnx/onnx_pb.h>

#include "goldvec/sim/import/constant.hpp"
#include "goldvec/sim/support/files.hpp"

namespace goldvec::importing {

/// Of an ONNX data type. Rejects those that are no plain numbers.
FileFormat file_format_of(int64_t data_type);

/// Data outside the model file must lie in that file's folder.
Constant read_tensor(const ::onnx::TensorProto& tensor, const fs::path& model);

}  // namespace goldvec::importing
