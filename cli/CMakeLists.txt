find_package(CLI11 2.1 REQUIRED)

# A library, so that the Python package can ship the command too.
add_library(voxweld_command STATIC
  command.cpp console.cpp info.cpp scores.cpp signals.cpp spelling.cpp subcommands.cpp summary.cpp
  values.cpp)
target_include_directories(voxweld_command PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(voxweld_command PRIVATE voxweld_internal CLI11::CLI11)
voxweld_warnings(voxweld_command)

add_executable(voxweld_cli main.cpp)
set_target_properties(voxweld_cli PROPERTIES OUTPUT_NAME voxweld)
target_link_libraries(voxweld_cli PRIVATE voxweld_command)
voxweld_warnings(voxweld_cli)
