# Resolves VOXWELD_CUDA (AUTO, ON or OFF) into VOXWELD_HAS_CUDA, and enables the language.
set(VOXWELD_HAS_CUDA OFF)
if(VOXWELD_CUDA STREQUAL "AUTO")
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    set(VOXWELD_HAS_CUDA ON)
  endif()
elseif(VOXWELD_CUDA)
  set(VOXWELD_HAS_CUDA ON)
endif()

if(VOXWELD_HAS_CUDA)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # Machine code from Turing to Hopper; the driver compiles the PTX for later GPUs.
    set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
  endif()
  enable_language(CUDA)
  # Debian 12's CMake, 3.25.1, does not know that nvcc has C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  find_package(CUDAToolkit 12 REQUIRED)
endif()
