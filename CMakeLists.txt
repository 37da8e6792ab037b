cmake_minimum_required(VERSION 3.25)
project(goldvec VERSION 0.1.0 LANGUAGES C CXX)

option(GOLDVEC_TESTS "Build the tests" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# A fused multiply-add would change the last bit of the float resize from one CPU to another.
add_compile_options(-Wall -Wextra -Wno-psabi -ffp-contract=off)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 reports these inside its own std::string, std::optional and AVX-512 headers.
  add_compile_options(-Wno-restrict -Wno-stringop-overflow -Wno-array-bounds -Wno-maybe-uninitialized -Wno-uninitialized)
endif()

include(cmake/targets.cmake)
add_subdirectory(sim)
add_subdirectory(vectors)
add_subdirectory(hw)
add_subdirectory(golden)
add_subdirectory(tools)
if(GOLDVEC_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
