find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(OpenMP REQUIRED COMPONENTS CXX)

voxweld_test(engine_tests
  beams_test.cpp
  clearance_test.cpp
  depth_range_test.cpp
  device_choice_test.cpp
  erase_test.cpp
  frame_store_test.cpp
  free_space_test.cpp
  frame_test.cpp
  fusion_test.cpp
  instruction_set_test.cpp
  keyframe_index_test.cpp
  map_test.cpp
  mesh_updates_test.cpp
  motion_test.cpp
  one_lane_test.cpp
  pose_graph_test.cpp
  real_scan_test.cpp
  recycler_test.cpp
  relocalization_test.cpp
  removal_test.cpp
  shutter_test.cpp
  slam_test.cpp
  solver_test.cpp
  support.cpp
  surface_test.cpp
  team_test.cpp
  tracker_test.cpp
  tracking_test.cpp
  two_pass_test.cpp
  visible_test.cpp
  weighing_test.cpp
  world_test.cpp)
# These instantiate the engine's arithmetic, which must round as it does in the library.
target_compile_options(engine_tests PRIVATE -ffp-contract=off)
target_link_libraries(engine_tests PRIVATE Eigen3::Eigen OpenMP::OpenMP_CXX)
if(VOXWELD_HAS_CUDA)
  target_sources(engine_tests PRIVATE cuda_test.cpp)
  target_link_libraries(engine_tests PRIVATE CUDA::cudart_static)
endif()

# See pack.hpp for why these objects must define no inline function.
if(TARGET voxweld_avx2 AND NOT CMAKE_CXX_FLAGS MATCHES "sanitize")
  add_test(NAME WideObjectsShareNoCode COMMAND ${CMAKE_NM} --defined-only --extern-only
    $<TARGET_OBJECTS:voxweld_avx2> $<TARGET_OBJECTS:voxweld_avx512> COMMAND_EXPAND_LISTS)
  # Every function's mangled name is to begin with voxweld::Compiled.
  set_tests_properties(WideObjectsShareNoCode PROPERTIES
    PASS_REGULAR_EXPRESSION " W _ZN7voxweld8Compiled"
    FAIL_REGULAR_EXPRESSION " W _Z[^N]; W _ZN[^7]; W _ZN7voxweld[^8]; W _ZN7voxweld8[^C]")
endif()
