// A strict host emulation of the part of the AIE API (AIE-ML) that hw/aie uses. What is not here fails to compile;
// what is undefined on the device throws. Keep this folder out of a Vitis build.
#pragma once

#include "host/mmul.hpp"
#include "host/tile.hpp"
#include "host/vector.hpp"
