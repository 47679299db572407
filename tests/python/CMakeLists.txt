# Against the package in the build tree. `make test-packages` runs them against the wheel.
foreach(topic arguments check distributed exactness forms lenses libraries lidar live manual
              model recordings robots scan slam threads volume)
  add_test(NAME python.${topic} COMMAND
    ${Python_EXECUTABLE} -B -m pytest -q -rs -p no:cacheprovider
    --basetemp=${CMAKE_CURRENT_BINARY_DIR}/${topic} ${CMAKE_CURRENT_SOURCE_DIR}/test_${topic}.py)
  set_tests_properties(python.${topic} PROPERTIES
    ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endforeach()
