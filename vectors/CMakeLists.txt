goldvec_library(goldvec_vectors EXCLUDE "^checkers/")
goldvec_precompile(goldvec_vectors)
target_link_libraries(goldvec_vectors PUBLIC goldvec_sim PRIVATE Eigen3::Eigen HDF5::HDF5 PkgConfig::xxhash)
