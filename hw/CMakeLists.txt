add_subdirectory(hls)
add_subdirectory(aie)
add_subdirectory(compiler)
