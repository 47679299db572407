find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(JPEG REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)
find_package(zstd REQUIRED CONFIG)

# What clients link. It holds the objects of the layers below, each of which is a target of its own.
add_library(voxweld)
add_library(voxweld::voxweld ALIAS voxweld)
target_compile_features(voxweld PUBLIC cxx_std_20)
target_include_directories(voxweld PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(voxweld PROPERTIES LINKER_LANGUAGE CXX)

# voxweld_layer(NAME SOURCE... [LINK LIBRARY...])
function(voxweld_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" LINK)
  add_library(${name} OBJECT ${layer_UNPARSED_ARGUMENTS})
  target_compile_features(${name} PRIVATE cxx_std_20)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${name} PRIVATE ${layer_LINK})
  # Without fused multiply-adds every instruction set, and the GPU, give the same bits.
  target_compile_options(${name} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off;-fno-math-errno;-fno-trapping-math>"
    "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;-Xcompiler=-ffp-contract=off>")
  voxweld_warnings(${name})
  target_sources(voxweld PRIVATE $<TARGET_OBJECTS:${name}>)
  target_link_libraries(voxweld PRIVATE ${layer_LINK})
endfunction()

# For the command, the tests and the benchmarks, which also use the private headers.
add_library(voxweld_internal INTERFACE)
target_include_directories(voxweld_internal INTERFACE . ${PROJECT_SOURCE_DIR}/tools)
target_link_libraries(voxweld_internal INTERFACE voxweld voxweld::kit fmt::fmt Threads::Threads)

add_subdirectory(engine)
add_subdirectory(slam)
add_subdirectory(model)
add_subdirectory(io)
add_subdirectory(job)
add_subdirectory(${PROJECT_SOURCE_DIR}/tools/simulate simulate)
