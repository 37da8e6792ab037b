#pragma once

#include <array>
#include <string>
#include <string_view>

namespace goldvec::darknet {

std::string yolov2_cfg();
std::string yolov2_tiny_cfg();

/// A network that can be named in place of a cfg. All take 416x416 pictures and the official COCO weights.
struct Builtin {
  std::string_view name;
  std::string (*cfg)();
};

inline constexpr std::array kBuiltins{Builtin{"yolov2", yolov2_cfg}, Builtin{"yolov2-tiny", yolov2_tiny_cfg}};

/// One class a line.
std::string coco_names();

}  // namespace goldvec::darknet
