add_library(voxweld_native_loop MODULE native_loop.cpp)
target_link_libraries(voxweld_native_loop PRIVATE voxweld)
target_link_options(voxweld_native_loop PRIVATE LINKER:--exclude-libs,ALL)
# Beside the package, where call_overhead.py looks.
set_target_properties(voxweld_native_loop PROPERTIES
  PREFIX "" OUTPUT_NAME native_loop LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/python)
voxweld_warnings(voxweld_native_loop)
