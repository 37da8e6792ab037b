// Read before every source of a design's library, so that Verilator's run-time keeps to its place inside goldvec.
#pragma once

// Standard output is the report's.
#define VL_PRINTF(...) fprintf(stderr, __VA_ARGS__)
// Verilator's own would end the process.
#define VL_USER_FINISH
#define VL_USER_STOP
#define VL_USER_FATAL
#define VL_USER_WARN
