# Resolves VOXWELD_CUDA (AUTO, ON or OFF) into VOXWELD_HAS_CUDA, and enables the language.
set(VOXWELD_HAS_CUDA OFF)
# NVIDIA's packages put nvcc here, and leave PATH alone.
if(VOXWELD_CUDA AND NOT DEFINED CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  find_program(voxweld_nvcc nvcc PATHS /usr/local/cuda/bin NO_CACHE)
  if(voxweld_nvcc)
    set(ENV{CUDACXX} ${voxweld_nvcc})
  endif()
endif()

if(VOXWELD_CUDA STREQUAL "AUTO")
  include(CheckLanguage)
  check_language(CUDA)
  set(nvcc_version "")
  if(CMAKE_CUDA_COMPILER)
    execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE nvcc_version)
  endif()
  if(nvcc_version MATCHES "release ([0-9]+)" AND CMAKE_MATCH_1 GREATER_EQUAL 12)
    set(VOXWELD_HAS_CUDA ON)
  else()
    message(STATUS "voxweld: building without CUDA, since no working nvcc 12 or later was found")
  endif()
elseif(VOXWELD_CUDA)
  set(VOXWELD_HAS_CUDA ON)
endif()

if(VOXWELD_HAS_CUDA)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # Machine code from Turing to Hopper. The driver compiles Hopper's PTX for later GPUs, and
    # Turing's for those between that take no other's machine code, such as Jetson Orin.
    set(CMAKE_CUDA_ARCHITECTURES 75 80-real 90)
  endif()
  enable_language(CUDA)
  # Debian 12's CMake, 3.25.1, does not know that nvcc has C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  find_package(CUDAToolkit 12 REQUIRED)
endif()
