goldvec_library(goldvec_hls EXCLUDE testbench)
set_target_properties(goldvec_hls PROPERTIES CXX_STANDARD 14)
target_include_directories(goldvec_hls PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/../standins/hls>
                                              $<INSTALL_INTERFACE:include/goldvec/hw/standins/hls>)
target_link_libraries(goldvec_hls PUBLIC Threads::Threads)
target_compile_options(goldvec_hls PUBLIC -Wno-unknown-pragmas)
