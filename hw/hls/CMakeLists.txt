find_package(Threads REQUIRED)

goldvec_library(goldvec_hls EXCLUDE testbench)
set_target_properties(goldvec_hls PROPERTIES CXX_STANDARD 14)
target_include_directories(goldvec_hls PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/../standins/hls)
target_link_libraries(goldvec_hls PUBLIC Threads::Threads)
target_compile_options(goldvec_hls PUBLIC -Wno-unknown-pragmas)
