find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(OpenMP REQUIRED COMPONENTS CXX)

voxweld_test(engine_tests
  frame_test.cpp
  fusion_test.cpp
  instruction_set_test.cpp
  map_test.cpp
  real_scan_test.cpp
  recycler_test.cpp
  support.cpp
  surface_test.cpp
  team_test.cpp
  tracking_test.cpp
  view_box_test.cpp)
target_link_libraries(engine_tests PRIVATE Eigen3::Eigen OpenMP::OpenMP_CXX)
if(VOXWELD_HAS_CUDA)
  target_sources(engine_tests PRIVATE cuda_test.cpp)
  target_link_libraries(engine_tests PRIVATE CUDA::cudart_static)
endif()

# See wide_loops.cpp for why these objects must define no inline function.
if(TARGET voxweld_avx2 AND NOT CMAKE_CXX_FLAGS MATCHES "sanitize")
  add_test(NAME WideObjectsShareNoCode COMMAND ${CMAKE_NM} --defined-only --extern-only
    $<TARGET_OBJECTS:voxweld_avx2> $<TARGET_OBJECTS:voxweld_avx512>)
  set_tests_properties(WideObjectsShareNoCode PROPERTIES FAIL_REGULAR_EXPRESSION " W ")
endif()
