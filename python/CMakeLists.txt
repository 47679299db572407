find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(voxweld_python NB_SUPPRESS_WARNINGS NOMINSIZE
  src/arrays.cpp src/calls.cpp src/check.cpp src/job.cpp src/matrices.cpp src/messages.cpp
  src/model.cpp src/module.cpp src/planning.cpp src/tracking.cpp)
target_link_libraries(voxweld_python PRIVATE voxweld_internal voxweld_command ${CMAKE_DL_LIBS})
voxweld_warnings(voxweld_python)
# Our CUDA runtime must stay apart from PyTorch's in the same process.
target_link_options(voxweld_python PRIVATE LINKER:--exclude-libs,ALL)
if(VOXWELD_HAS_CUDA)
  target_compile_definitions(voxweld_python PRIVATE VOXWELD_HAS_CUDA)
endif()

# With this folder on PYTHONPATH, the package imports from the build tree.
set(package ${CMAKE_CURRENT_BINARY_DIR}/voxweld)
set_target_properties(voxweld_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package}/_extras)
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/voxweld
  voxweld/*.py voxweld/_extras/*.py voxweld/*.pyi voxweld/py.typed)
foreach(source IN LISTS sources)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/voxweld/${source} ${package}/${source} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS voxweld_python LIBRARY DESTINATION voxweld)
endif()
