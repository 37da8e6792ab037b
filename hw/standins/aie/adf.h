// Host stand-in for ADF: kernel ports, graphs, and the compiler's loop hints. Keep this folder out of a Vitis build.
#pragma once

#include "adf/ports.hpp"
#ifdef GOLDVEC_HOST_GRAPH
#include "adf/graph.hpp"
#endif

#define chess_prepare_for_pipelining
