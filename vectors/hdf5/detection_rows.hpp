#pragma once

#include "goldvec/sim/decode/decode.hpp"

namespace goldvec::hdf5 {

/// Class, score and four corners.
using DetectionRows = xt::xtensor<int32_t, 2>;
inline constexpr size_t kDetectionFields = 6;

inline DetectionRows to_rows(std::span<const Detection> detections) {
  DetectionRows rows = DetectionRows::from_shape({detections.size(), kDetectionFields});
  int32_t* field = rows.data();
  for (const Detection& detection : detections) {
    *field++ = detection.class_index;
    *field++ = detection.score;
    field = std::copy(detection.box.begin(), detection.box.end(), field);
  }
  return rows;
}

inline std::vector<Detection> from_rows(const DetectionRows& rows) {
  require(rows.shape(1) == kDetectionFields, "detections need {} columns", kDetectionFields);
  std::vector<Detection> detections;
  for (size_t i = 0; i < rows.shape(0); ++i)
    detections.push_back({rows(i, 0), rows(i, 1), {rows(i, 2), rows(i, 3), rows(i, 4), rows(i, 5)}});
  return detections;
}

}  // namespace goldvec::hdf5
