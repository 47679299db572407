# These tests run the command as a user does, and open what it writes with other people's readers.
set(VOXWELD_TEST_PYTHON ${PROJECT_SOURCE_DIR}/build-venv/bin/python CACHE FILEPATH
  "A Python with tests/cli/requirements.txt; `make test` installs the default")
if(NOT EXISTS ${VOXWELD_TEST_PYTHON})
  message(STATUS "The command's tests are disabled: there is no ${VOXWELD_TEST_PYTHON}")
endif()

foreach(topic check defaults eval faults fuse keeping loops maps models outputs tracking trajectories
              usage)
  add_test(NAME command.${topic} COMMAND
    ${VOXWELD_TEST_PYTHON} -B -m pytest -q -p no:cacheprovider
    --basetemp=${CMAKE_CURRENT_BINARY_DIR}/${topic} ${CMAKE_CURRENT_SOURCE_DIR}/test_${topic}.py)
  set_tests_properties(command.${topic} PROPERTIES
    ENVIRONMENT VOXWELD_COMMAND=$<TARGET_FILE:voxweld_cli>)
  if(NOT EXISTS ${VOXWELD_TEST_PYTHON})
    set_tests_properties(command.${topic} PROPERTIES DISABLED ON)
  endif()
endforeach()
