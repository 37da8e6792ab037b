#include "goldvec/sim/engine/paths.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

namespace goldvec::engine {
namespace {

std::vector<Path> detect_paths() {
  std::vector<Path> paths;
#if defined(__x86_64__)
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
  const bool avx512 = avx2 && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512vl");
  // Clang 14's builtin does not know AVX-VNNI.
  unsigned features = 0;
  unsigned unused = 0;
  const bool avx_vnni =
      __get_cpuid_count(7, 1, &features, &unused, &unused, &unused) != 0 && (features & (1U << 4)) != 0;
  if (avx512 && __builtin_cpu_supports("avx512vnni")) paths.push_back({"avx512_vnni", &kernels_avx512_vnni});
  if (avx2 && avx_vnni) paths.push_back({"avx2_vnni", &kernels_avx2_vnni});
  if (avx512) paths.push_back({"avx512", &kernels_avx512});
  if (avx2) paths.push_back({"avx2", &kernels_avx2});
#elif defined(__aarch64__)
  if ((getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0) paths.push_back({"neon_dot", &kernels_neon_dot});
#endif
  paths.push_back({"portable", &kernels_portable});
  return paths;
}

}  // namespace

const std::vector<Path>& available_paths() {
  static const std::vector<Path> paths = detect_paths();
  return paths;
}

const Path& choose_path(const EngineOptions& options) {
  if (options.path.empty()) return available_paths().front();
  return located("engine paths on this CPU",
                 [&]() -> const Path& { return find_row(available_paths(), options.path); });
}

}  // namespace goldvec::engine
