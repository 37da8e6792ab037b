# The shim is compiled with each design that Verilator builds.
goldvec_library(goldvec_golden EXCLUDE "^rtl/shim/")
goldvec_precompile(goldvec_golden <nlohmann/json.hpp>)
target_link_libraries(goldvec_golden PUBLIC goldvec_vectors goldvec_compiler PRIVATE HDF5::HDF5 ${CMAKE_DL_LIBS})

# `deploy` hands out these files and `cosim` builds them, so the program carries them.
# Those in `from` that match go to `to`.
function(carry device from to)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/${from}/)
  file(GLOB paths CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/${from} ${ARGN})
  foreach(path ${paths})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${from}/${path})
    file(READ ${PROJECT_SOURCE_DIR}/${from}/${path} contents)
    string(APPEND entries "{\"${device}\", \"${to}${path}\", R\"goldvec(${contents})goldvec\"},\n")
  endforeach()
  set(entries "${entries}" PARENT_SCOPE)
endfunction()

carry(pynq-z2 hw/hls hls/ *.?pp *.tcl)
carry(pynq-z2 vectors/checkers hls/ *.hpp)
carry(pynq-z2 hw/pynq "" *.tcl goldvec_pynq/*.py)
carry(pynq-z2 hw/rtl rtl/ *.sv)
carry(core hw/rtl "" *.sv)
carry(shim golden/rtl/shim "" *.?pp)
carry(vek280 hw/aie aie/ gemm.hpp kernels.hpp output_stage.hpp)
carry(vek280 hw/aie "" Makefile)
carry(vek280 hw/standins/aie standins/ *.h */*.hpp */*/*.hpp)
file(CONFIGURE OUTPUT generated/deployed_sources.inc CONTENT "@entries@" @ONLY)
target_include_directories(goldvec_golden PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
