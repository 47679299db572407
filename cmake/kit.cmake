# The header-only kernel kit, and the opt-in PCL and int_fastdiv header names over it.
add_library(voxweld_kit INTERFACE)
add_library(voxweld::kit ALIAS voxweld_kit)
set_target_properties(voxweld_kit PROPERTIES EXPORT_NAME kit)
target_compile_features(voxweld_kit INTERFACE cxx_std_17)
target_include_directories(voxweld_kit INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

if(VOXWELD_HAS_CUDA)
  # The arrays call the runtime from plain C++ too. Link the flavour that the client's CUDA code
  # gets, so that a program never holds two.
  set(runtime $<UPPER_CASE:$<TARGET_PROPERTY:CUDA_RUNTIME_LIBRARY>>)
  target_link_libraries(voxweld_kit INTERFACE
    $<IF:$<STREQUAL:${runtime},SHARED>,CUDA::cudart,CUDA::cudart_static>)
  unset(runtime)
  # CUDA 13 moved libcu++, which limits.hpp and mdspan.hpp use, to where only nvcc looks.
  foreach(directory IN LISTS CUDAToolkit_INCLUDE_DIRS)
    if(IS_DIRECTORY ${directory}/cccl)
      target_include_directories(voxweld_kit SYSTEM INTERFACE $<BUILD_INTERFACE:${directory}/cccl>)
    endif()
  endforeach()
endif()

add_library(voxweld_compat INTERFACE)
add_library(voxweld::compat ALIAS voxweld_compat)
# Not a system folder, so that it is searched before those of an installed PCL's targets.
set_target_properties(voxweld_compat PROPERTIES EXPORT_NAME compat EXPORT_NO_SYSTEM ON)
target_link_libraries(voxweld_compat INTERFACE voxweld_kit)
target_include_directories(voxweld_compat INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/voxweld/compat>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/voxweld/compat>)
