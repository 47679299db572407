# `cmake --install`, and the files that find_package(voxweld) reads.
include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/voxweld)

# Two sets, so that a client of the kit needs none of the engine's dependencies.
install(TARGETS voxweld_kit voxweld_compat EXPORT voxweld-kit)
install(EXPORT voxweld-kit NAMESPACE voxweld:: DESTINATION ${package_dir})
install(DIRECTORY include/voxweld/kit include/voxweld/compat
  DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/voxweld)

if(VOXWELD_ENGINE)
  install(TARGETS voxweld EXPORT voxweld-engine)
  install(EXPORT voxweld-engine NAMESPACE voxweld:: DESTINATION ${package_dir})
  file(GLOB headers CONFIGURE_DEPENDS include/voxweld/*.hpp)
  install(FILES ${headers} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/voxweld)
  install(TARGETS voxweld_cli)
  if(BUILD_SHARED_LIBS)
    file(RELATIVE_PATH to_library ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
    set_target_properties(voxweld_cli PROPERTIES INSTALL_RPATH $ORIGIN/${to_library})
  endif()
endif()

if(TARGET voxweld::pcl_kinfu)
  install(TARGETS voxweld_pcl_kinfu EXPORT voxweld-engine)
  install(DIRECTORY adapters/pcl/include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/voxweld/pcl_kinfu)
  install(FILES cmake/pcl-headers.cmake DESTINATION ${package_dir})
endif()

configure_file(cmake/voxweld-config.cmake.in voxweld-config.cmake @ONLY)
# No release breaks a program written for an earlier one.
write_basic_package_version_file(voxweld-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/voxweld-config.cmake
  ${PROJECT_BINARY_DIR}/voxweld-config-version.cmake DESTINATION ${package_dir})
install(FILES LICENSE TYPE DOC)
