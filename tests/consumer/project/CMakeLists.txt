cmake_minimum_required(VERSION 3.25)
project(client LANGUAGES CXX)
enable_testing()
set(checkout ${CMAKE_CURRENT_SOURCE_DIR}/../../..)

if(WAY STREQUAL "installed")
  find_package(voxweld 0.1 REQUIRED)
elseif(WAY STREQUAL "installed_kit")
  find_package(voxweld 0.1 REQUIRED COMPONENTS kit compat)
else()
  include(FetchContent)
  FetchContent_Declare(voxweld SOURCE_DIR ${checkout})
  FetchContent_MakeAvailable(voxweld)
endif()

add_executable(use_kit use_kit.cpp)
target_link_libraries(use_kit PRIVATE voxweld::kit voxweld::compat)
add_test(NAME use_kit COMMAND use_kit)

function(add_manuals_program name page library)
  file(READ ${checkout}/docs/${page} manual)
  string(REGEX MATCH "```cpp\n([^`]*)```" unused "${manual}")
  file(WRITE ${PROJECT_BINARY_DIR}/${name}.cpp "${CMAKE_MATCH_1}")
  add_executable(${name} ${PROJECT_BINARY_DIR}/${name}.cpp)
  target_link_libraries(${name} PRIVATE ${library})
endfunction()

if(HAS_PCL)
  add_manuals_program(kinfu pcl.md voxweld::pcl_kinfu)
  add_test(NAME kinfu COMMAND kinfu)
  set_tests_properties(kinfu PROPERTIES
    PASS_REGULAR_EXPRESSION "[1-9][0-9]+ triangles" SKIP_REGULAR_EXPRESSION "needs a GPU")
endif()

if(WAY STREQUAL "installed")
  # On a scan from the installed command.
  add_manuals_program(app cpp.md voxweld::voxweld)

  find_program(command voxweld REQUIRED NO_SYSTEM_ENVIRONMENT_PATH)
  file(REMOVE_RECURSE ${PROJECT_BINARY_DIR}/scan)
  add_test(NAME simulate COMMAND ${command} simulate scan --frames 4 --size 160x120)
  add_test(NAME app COMMAND app)
  set_tests_properties(app PROPERTIES DEPENDS simulate
    PASS_REGULAR_EXPRESSION "fused 4 frames into [1-9][0-9]+ triangles")
elseif(TARGET voxweld::voxweld)
  message(FATAL_ERROR "The kit alone was asked for, but the engine came too")
endif()
