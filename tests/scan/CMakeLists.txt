add_subdirectory(../fuzz ${PROJECT_BINARY_DIR}/tests/fuzz)

voxweld_test(scan_tests check_test.cpp checked_scan_test.cpp companions_test.cpp faults_test.cpp
  layouts_test.cpp parsers_test.cpp png_test.cpp scan_writer.cpp text_test.cpp)
target_link_libraries(scan_tests PRIVATE scan_fuzz_targets)
