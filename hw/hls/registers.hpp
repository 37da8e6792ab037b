// The values of the AXI-Lite registers. docs/pynq.md describes each field.
#pragma once

#include "register_map.hpp"

namespace goldvec {
namespace pl {

struct Registers {
  uint32_t words[kRegisterCount];

  int operator[](Field field) const {
    return static_cast<int>((words[field.in] >> field.first_bit) & ((1U << field.bits) - 1));
  }
};

}  // namespace pl
}  // namespace goldvec
