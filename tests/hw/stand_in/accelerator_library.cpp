// The HLS accelerator behind one C function, for the stand-in pynq.

#include <cstdio>

#include "goldvec/hw/hls/accelerator.hpp"

/// Returns 0 if the streams were used up exactly, with TLAST at the end. Anything else would hang a board.
extern "C" [[gnu::visibility("default")]] int run_accelerator(const uint32_t* r, const uint64_t* pixel_words,
                                                              size_t pixel_count, const uint64_t* parameter_words,
                                                              size_t parameter_count, uint64_t* result_words,
                                                              size_t result_count) {
  goldvec::pl::Stream pixels("pixels");
  goldvec::pl::Stream parameters("parameters");
  goldvec::pl::Stream results("results");
  try {
    for (size_t i = 0; i < pixel_count; ++i) pixels.write({pixel_words[i], 0xFF, 0xFF, i + 1 == pixel_count ? 1U : 0U});
    for (size_t i = 0; i < parameter_count; ++i)
      parameters.write({parameter_words[i], 0xFF, 0xFF, i + 1 == parameter_count ? 1U : 0U});
    goldvec_accelerator(pixels, parameters, results, r[0], r[1], r[2], r[3], r[4], r[5], r[6], r[7], r[8]);
    for (size_t i = 0; i < result_count; ++i) {
      const goldvec::pl::Beat beat = results.read();
      if ((beat.last != 0) != (i + 1 == result_count)) return 1;
      result_words[i] = beat.data;
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
  return pixels.empty() && parameters.empty() && results.empty() ? 0 : 1;
}
