# PCL's KinFu classes, on the engine's public API.
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)

# A library of all but src/gpu.cu, which the tests also replace with plain loops.
function(voxweld_pcl_library name)
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  file(GLOB sources CONFIGURE_DEPENDS ${here}/src/*.cpp)
  add_library(${name} ${ARGN} ${sources})
  target_compile_features(${name} PRIVATE cxx_std_20)
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${here}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/voxweld/pcl_kinfu>)
  # System folders come last, so ours are found before a PCL's own GPU headers.
  foreach(directory IN LISTS voxweld_pcl_headers)
    target_include_directories(${name} SYSTEM PUBLIC $<BUILD_INTERFACE:${directory}>)
  endforeach()
  target_link_libraries(${name} PUBLIC voxweld::compat Eigen3::Eigen PRIVATE voxweld fmt::fmt)
  voxweld_warnings(${name})
endfunction()

if(VOXWELD_HAS_CUDA)
  voxweld_pcl_library(voxweld_pcl_kinfu src/gpu.cu)
  add_library(voxweld::pcl_kinfu ALIAS voxweld_pcl_kinfu)
  set_target_properties(voxweld_pcl_kinfu PROPERTIES EXPORT_NAME pcl_kinfu EXPORT_NO_SYSTEM ON
    LINKER_LANGUAGE CXX CUDA_STANDARD 20 CUDA_STANDARD_REQUIRED ON)
endif()
