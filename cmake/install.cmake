# The program, and the package that find_package(goldvec) finds. goldvec::golden brings all the other libraries.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS goldvec)
foreach(part sim vectors hls aie compiler golden)
  set_target_properties(goldvec_${part} PROPERTIES EXPORT_NAME ${part})
  install(TARGETS goldvec_${part} EXPORT goldvecTargets INCLUDES DESTINATION include)
endforeach()
target_compile_features(goldvec_sim INTERFACE cxx_std_20)
install(DIRECTORY sim vectors hw golden DESTINATION include/goldvec FILES_MATCHING PATTERN *.hpp PATTERN *.h
        PATTERN pynq EXCLUDE)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/goldvec)
write_basic_package_version_file(goldvecConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT goldvecTargets NAMESPACE goldvec:: DESTINATION ${package})
install(FILES cmake/goldvecConfig.cmake cmake/dependencies.cmake ${PROJECT_BINARY_DIR}/goldvecConfigVersion.cmake
        DESTINATION ${package})
