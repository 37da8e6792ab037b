# tools/fuzz builds this. In other builds it is only listed, so that clang-tidy sees it.
add_executable(fuzz EXCLUDE_FROM_ALL fuzz/parsers.cpp)
target_link_libraries(fuzz PRIVATE goldvec_golden -fsanitize=fuzzer)

find_package(Catch2 REQUIRED)

add_library(goldvec_test_support STATIC support/random_model.cpp support/main.cpp)
goldvec_expose_headers(goldvec_test_support)
target_link_libraries(goldvec_test_support PUBLIC goldvec_golden Catch2::Catch2)
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O0)

function(add_catch_test name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE goldvec_test_support)
  target_compile_options(${name} PRIVATE -O1)
  goldvec_precompile(${name})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
add_catch_test(unit_tests ${sources})
foreach(part sim engine hw)
  add_test(NAME ${part} COMMAND unit_tests "[${part}]")
endforeach()

if(CMAKE_CROSSCOMPILING)
  return()
endif()

add_test(NAME rtl COMMAND unit_tests "[rtl]")
set_tests_properties(rtl PROPERTIES ENVIRONMENT GOLDVEC_CACHE=${PROJECT_BINARY_DIR}/cache)

# A program of its own: libdarknet brings OpenCV with it.
find_path(DARKNET_INCLUDE darknet.h PATHS /usr/lib/darknet/include REQUIRED)
find_library(DARKNET_LIBRARY darknet PATHS /usr/lib/darknet REQUIRED)
add_catch_test(darknet_oracle sim/darknet_oracle.cpp)
target_include_directories(darknet_oracle SYSTEM PRIVATE ${DARKNET_INCLUDE})
target_link_libraries(darknet_oracle PRIVATE ${DARKNET_LIBRARY})
add_test(NAME darknet COMMAND darknet_oracle "~[data]")
add_test(NAME darknet_on_real_models COMMAND darknet_oracle "[data]")
add_test(NAME hw_on_outside_vectors COMMAND unit_tests "[data]")
set_tests_properties(darknet_on_real_models hw_on_outside_vectors PROPERTIES SKIP_RETURN_CODE 77)
# libdarknet never frees its networks.
set_tests_properties(darknet darknet_on_real_models PROPERTIES ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)
target_compile_definitions(darknet_oracle PRIVATE GOLDVEC_SOURCE="${PROJECT_SOURCE_DIR}")

add_library(stand_in_accelerator SHARED hw/stand_in/accelerator_library.cpp)
target_link_libraries(stand_in_accelerator PRIVATE goldvec_hls)

# The tests build this from a deployed folder; it is listed here so that clang-tidy sees it.
add_library(hls_testbench OBJECT EXCLUDE_FROM_ALL ../hw/hls/testbench.cpp)
target_include_directories(hls_testbench PRIVATE ../vectors/checkers)
target_link_libraries(hls_testbench PRIVATE goldvec_hls)

add_library(consumer OBJECT EXCLUDE_FROM_ALL tools/consumer/main.cpp)
target_link_libraries(consumer PRIVATE goldvec_golden)

add_subdirectory(hw/planted)
