find_path(FLATBUFFERS_INCLUDE flatbuffers/flatbuffers.h REQUIRED)
pkg_check_modules(highway REQUIRED libhwy)

goldvec_library(goldvec_sim EXCLUDE "^engine/kernels/|^float/gemm")
goldvec_precompile(goldvec_sim)
target_link_libraries(goldvec_sim PUBLIC xtensor fmt::fmt nlohmann_json::nlohmann_json PRIVATE Eigen3::Eigen pugixml::pugixml TBB::tbb PNG::PNG JPEG::JPEG PkgConfig::exif PkgConfig::minizip onnx_proto)
target_include_directories(goldvec_sim SYSTEM PRIVATE ${FLATBUFFERS_INCLUDE})
target_compile_options(goldvec_sim PRIVATE -fno-math-errno -fno-trapping-math)

# Compiles a source once more for an instruction set. The library picks among them at run time.
function(compile_variant name source)
  add_library(goldvec_${name} OBJECT ${source})
  target_include_directories(goldvec_${name} PRIVATE ${PROJECT_BINARY_DIR}/include/goldvec_sim)
  target_compile_options(goldvec_${name} PRIVATE ${ARGN})
  set_target_properties(goldvec_${name} PROPERTIES UNITY_BUILD OFF)
  target_sources(goldvec_sim PRIVATE $<TARGET_OBJECTS:goldvec_${name}>)
endfunction()

function(add_engine_path name)
  # Sums wrap on purpose, and Highway's scalar fallback does so in signed integers.
  compile_variant(kernels_${name} engine/kernels/kernels.cpp -DGOLDVEC_PATH=${name} -DHWY_COMPILE_ONLY_STATIC
                  -DHWY_DISABLE_PCLMUL_AES -DHWY_DISABLE_F16C -fwrapv ${highway_CFLAGS} ${ARGN})
endfunction()

function(add_gemm name)
  compile_variant(gemm_${name} float/gemm.cpp -DGOLDVEC_GEMM=gemm_${name} ${ARGN})
endfunction()

add_engine_path(portable)
add_gemm(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  set(avx2 -mavx2 -mfma -mbmi -mbmi2)
  set(avx512 ${avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl)
  add_engine_path(avx2 ${avx2})
  add_engine_path(avx2_vnni ${avx2} -mavxvnni)
  add_engine_path(avx512 ${avx512})
  add_engine_path(avx512_vnni ${avx512} -mavx512vnni)
  add_gemm(avx2 ${avx2})
  add_gemm(avx512 ${avx512})
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64")
  # NEON is this CPU's baseline. Highway inlines only into code that allows crypto instructions, though it uses none.
  target_compile_options(goldvec_kernels_portable PRIVATE -march=armv8-a+crypto)
  add_engine_path(neon_dot -march=armv8.2-a+crypto+dotprod)
endif()
