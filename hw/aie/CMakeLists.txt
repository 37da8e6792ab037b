goldvec_library(goldvec_aie)
target_include_directories(goldvec_aie PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/../standins/aie)
