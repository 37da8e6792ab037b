find_package(CLI11 REQUIRED)

# A library, so that tests can link the same command line against kernels with planted faults.
file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
add_library(goldvec_cli STATIC ${sources})
goldvec_expose_headers(goldvec_cli)
goldvec_precompile(goldvec_cli <CLI/CLI.hpp> <nlohmann/json.hpp>)
target_link_libraries(goldvec_cli PUBLIC goldvec_golden PRIVATE CLI11::CLI11)
target_compile_definitions(goldvec_cli PRIVATE GOLDVEC_VERSION="${PROJECT_VERSION}")
# Nothing here is hot, and CLI11 is slow to optimise.
target_compile_options(goldvec_cli PRIVATE -O1)

add_executable(goldvec main.cpp)
target_link_libraries(goldvec PRIVATE goldvec_cli)
