find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(kit)
if(NOT VOXWELD_ENGINE)
  return()
endif()

set(VOXWELD_DATA_DIR ${PROJECT_SOURCE_DIR}/../shared/data CACHE PATH
  "Real scans; their tests skip where this folder is absent, and fail where it lacks one")

# A GoogleTest program that sees the engine's private headers.
function(voxweld_test name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE voxweld_internal GTest::gmock_main)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(${name} PRIVATE VOXWELD_DATA_DIR="${VOXWELD_DATA_DIR}")
  # Their time goes into the library, so optimising them would only slow the build.
  target_compile_options(${name} PRIVATE -Og)
  voxweld_warnings(${name})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endfunction()

add_subdirectory(engine)
add_subdirectory(model)
add_subdirectory(scan)
add_subdirectory(output)
add_subdirectory(cli)
add_subdirectory(examples)
add_subdirectory(layers)
if(voxweld_pcl_headers)
  add_subdirectory(pcl)
endif()
if(VOXWELD_PYTHON)
  add_subdirectory(python)
endif()
# A client's build would lack the sanitizers' runtime.
if(VOXWELD_INSTALL AND NOT CMAKE_BUILD_TYPE STREQUAL "Sanitize")
  add_subdirectory(consumer)
endif()
