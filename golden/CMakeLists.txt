goldvec_library(goldvec_golden)
goldvec_precompile(goldvec_golden <nlohmann/json.hpp>)
target_link_libraries(goldvec_golden PUBLIC goldvec_vectors goldvec_compiler)

# `deploy` hands out these files, so the program carries them.
file(GLOB deployed CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/hw ${PROJECT_SOURCE_DIR}/hw/hls/*.?pp
     ${PROJECT_SOURCE_DIR}/hw/hls/*.tcl ${PROJECT_SOURCE_DIR}/hw/pynq/*.tcl ${PROJECT_SOURCE_DIR}/hw/pynq/goldvec_pynq/*.py)
set(entries "")
foreach(path ${deployed} ../vectors/checkers/goldvec_checker.hpp)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/hw/${path})
  file(READ ${PROJECT_SOURCE_DIR}/hw/${path} contents)
  string(REGEX REPLACE "^pynq/" "" path ${path})
  string(REPLACE "../vectors/checkers/" "hls/" path ${path})
  string(APPEND entries "{\"${path}\", R\"goldvec(${contents})goldvec\"},\n")
endforeach()
file(CONFIGURE OUTPUT generated/deployed_sources.inc CONTENT "@entries@" @ONLY)
target_include_directories(goldvec_golden PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
