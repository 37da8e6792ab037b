goldvec_library(goldvec_golden)
goldvec_precompile(goldvec_golden <nlohmann/json.hpp>)
target_link_libraries(goldvec_golden PUBLIC goldvec_vectors goldvec_compiler)
