find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(octomap REQUIRED CONFIG)

add_executable(voxweld_bench
  corridor.cpp cuts.cpp gpu.cpp loops.cpp main.cpp model.cpp passers_by.cpp real_scan.cpp
  robots.cpp scale.cpp slam.cpp visits.cpp)
target_link_libraries(voxweld_bench PRIVATE voxweld_internal OpenMP::OpenMP_CXX octomap)
voxweld_warnings(voxweld_bench)
if(VOXWELD_HAS_CUDA)
  target_compile_definitions(voxweld_bench PRIVATE VOXWELD_HAS_CUDA)
  target_link_libraries(voxweld_bench PRIVATE CUDA::cudart_static)
endif()
