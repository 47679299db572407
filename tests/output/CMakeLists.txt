voxweld_test(output_tests file_test.cpp job_test.cpp map_test.cpp message_test.cpp simulate_test.cpp)
target_compile_definitions(output_tests PRIVATE VOXWELD_MAPS_DIR="${CMAKE_CURRENT_SOURCE_DIR}/maps")

# docs/maps.md shows how to run it.
if(VOXWELD_FUZZ)
  add_executable(fuzz_map ../fuzz/map_fuzzer.cpp)
  target_link_options(fuzz_map PRIVATE -fsanitize=fuzzer)
else()
  add_library(fuzz_map OBJECT ../fuzz/map_fuzzer.cpp)
endif()
target_link_libraries(fuzz_map PRIVATE voxweld_internal)
voxweld_warnings(fuzz_map)
