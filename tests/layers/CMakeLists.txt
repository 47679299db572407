add_test(NAME layers COMMAND ${VOXWELD_TEST_PYTHON} -B -m pytest -q -p no:cacheprovider
  ${CMAKE_CURRENT_SOURCE_DIR}/test_includes.py)
if(NOT EXISTS ${VOXWELD_TEST_PYTHON})
  set_tests_properties(layers PROPERTIES DISABLED ON)
endif()
