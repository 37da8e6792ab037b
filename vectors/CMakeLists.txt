find_package(HDF5 REQUIRED COMPONENTS C CXX)
find_package(PkgConfig REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

goldvec_library(goldvec_vectors EXCLUDE "^checkers/")
goldvec_precompile(goldvec_vectors)
target_link_libraries(goldvec_vectors PUBLIC goldvec_sim PRIVATE HDF5::HDF5 PkgConfig::xxhash)
