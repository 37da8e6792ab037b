goldvec_library(goldvec_compiler)
goldvec_precompile(goldvec_compiler)
target_link_libraries(goldvec_compiler PUBLIC goldvec_sim goldvec_hls goldvec_aie PRIVATE Eigen3::Eigen pugixml::pugixml)
