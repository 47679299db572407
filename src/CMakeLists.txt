find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)

add_library(voxweld)
add_library(voxweld::voxweld ALIAS voxweld)
target_compile_features(voxweld PUBLIC cxx_std_20)
target_include_directories(voxweld
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(voxweld PRIVATE
  voxweld::kit Eigen3::Eigen fmt::fmt OpenMP::OpenMP_CXX Threads::Threads)
voxweld_warnings(voxweld)

# For the command, the tests and the benchmarks, which also use the private headers.
add_library(voxweld_internal INTERFACE)
target_include_directories(voxweld_internal INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(voxweld_internal INTERFACE voxweld voxweld::kit fmt::fmt Threads::Threads)

add_subdirectory(backend)
add_subdirectory(io/scan)
add_subdirectory(io/output)
add_subdirectory(simulate)
target_sources(voxweld PRIVATE
  core/pose.cpp
  frame/capture.cpp
  pipeline/scanner.cpp
  pipeline/search.cpp
  pipeline/volume.cpp
  surface/components.cpp
  tracking/thumbnail.cpp
  volume/viewpoints.cpp
  volume/voxels_check.cpp)
set_source_files_properties(pipeline/volume.cpp PROPERTIES
  COMPILE_DEFINITIONS VOXWELD_VERSION="${PROJECT_VERSION}")
# The sanitized build is at -Og, which compiles twice as fast. These are where its tests spend time.
set_source_files_properties(backend/cpu/backend.cpp backend/cpu/executor.cpp core/pose.cpp
  simulate/scene.cpp simulate/sensor.cpp simulate/texture.cpp simulate/view.cpp
  PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Sanitize>:-O2>)
