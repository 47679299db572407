# docs/formats.md shows how to build and run the fuzzers. The tests replay and mutate their seeds.
option(VOXWELD_FUZZ "Link the libFuzzer targets; needs clang" OFF)

add_library(scan_fuzz_targets OBJECT targets.cpp)
target_link_libraries(scan_fuzz_targets PUBLIC voxweld_internal)
target_include_directories(scan_fuzz_targets PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(scan_fuzz_targets
  INTERFACE VOXWELD_SEED_DIR="${CMAKE_CURRENT_SOURCE_DIR}/seeds")
voxweld_warnings(scan_fuzz_targets)

foreach(parser text json yaml colmap sens image pcd ply)
  if(VOXWELD_FUZZ)
    add_executable(fuzz_${parser} entry.cpp)
    target_link_options(fuzz_${parser} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${parser} OBJECT entry.cpp)
  endif()
  target_link_libraries(fuzz_${parser} PRIVATE scan_fuzz_targets)
  target_compile_definitions(fuzz_${parser} PRIVATE VOXWELD_FUZZ_TARGET=${parser})
  voxweld_warnings(fuzz_${parser})
endforeach()
