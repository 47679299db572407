add_subdirectory(../fuzz ${PROJECT_BINARY_DIR}/tests/fuzz)

voxweld_test(scan_tests faults_test.cpp layouts_test.cpp parsers_test.cpp scan_writer.cpp)
target_link_libraries(scan_tests PRIVATE scan_fuzz_targets)
