#include "goldvec/sim/float/gemm.hpp"

#include <Eigen/Core>

namespace goldvec {

void GOLDVEC_GEMM(const GemmArguments& arguments) {
  using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  using Pitch = Eigen::OuterStride<>;
  const auto& [left, right, out, rows, columns, depth, left_pitch, right_pitch, out_pitch] = arguments;
  Eigen::Map<Matrix, 0, Pitch>(out, rows, columns, Pitch(out_pitch)).noalias() =
      Eigen::Map<const Matrix, 0, Pitch>(left, rows, depth, Pitch(left_pitch)) *
      Eigen::Map<const Matrix, 0, Pitch>(right, columns, depth, Pitch(right_pitch)).transpose();
}

}  // namespace goldvec
