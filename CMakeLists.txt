cmake_minimum_required(VERSION 3.25)
project(voxweld VERSION 0.1.0 DESCRIPTION "Depth fusion on GPU and CPU" LANGUAGES CXX)

set(VOXWELD_CUDA AUTO CACHE STRING "Build the CUDA back end: AUTO, ON or OFF")
option(VOXWELD_ENGINE "Build the engine and the command, not only the kit" ${PROJECT_IS_TOP_LEVEL})
option(VOXWELD_TESTS "Build the tests and examples" OFF)
option(VOXWELD_BENCHMARKS "Build the benchmarks" OFF)
option(VOXWELD_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(GNUInstallDirs)
include(cmake/cuda.cmake)
include(cmake/warnings.cmake)
include(cmake/kit.cmake)

if(VOXWELD_ENGINE)
  add_subdirectory(src)
  add_subdirectory(cli)
endif()

if(VOXWELD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(VOXWELD_BENCHMARKS)
  add_subdirectory(bench)
endif()
