find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m pybind11 --cmakedir OUTPUT_VARIABLE pybind11_DIR
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(pybind11 3 CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
pybind11_add_module(goldvec_python NO_EXTRAS ${sources})
goldvec_precompile(goldvec_python <pybind11/numpy.h> <pybind11/stl.h> <nlohmann/json.hpp>)
target_link_libraries(goldvec_python PRIVATE goldvec_cli)
target_compile_options(goldvec_python PRIVATE -O2)
target_compile_definitions(goldvec_python PRIVATE GOLDVEC_VERSION="${PROJECT_VERSION}")

# PYTHONPATH=<build>/python imports the package without installing it.
set(package ${PROJECT_BINARY_DIR}/python/goldvec)
set_target_properties(goldvec_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/goldvec goldvec/*.py goldvec/*.pyi)
foreach(module ${modules})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/goldvec/${module} ${package}/${module} SYMBOLIC)
endforeach()

# The bundled detector, so that an installed package has something to run.
set(example ${PROJECT_SOURCE_DIR}/tools/shapes)
file(CREATE_LINK ${example} ${package}/shapes SYMBOLIC)
if(SKBUILD)
  install(TARGETS goldvec_python DESTINATION goldvec)
  install(DIRECTORY ${example} DESTINATION goldvec PATTERN *.py EXCLUDE PATTERN __pycache__ EXCLUDE)
endif()
