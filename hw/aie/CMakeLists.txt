goldvec_library(goldvec_aie)
# One object a kernel, so that a test can replace each.
set_target_properties(goldvec_aie PROPERTIES UNITY_BUILD OFF)
target_include_directories(goldvec_aie PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/../standins/aie>
                                              $<INSTALL_INTERFACE:include/goldvec/hw/standins/aie>)
