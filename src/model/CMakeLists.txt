find_package(meshoptimizer REQUIRED CONFIG)
find_path(STB_INCLUDE_DIR stb_rect_pack.h PATH_SUFFIXES stb REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
voxweld_layer(voxweld_model ${sources}
  LINK voxweld::kit Eigen3::Eigen fmt::fmt meshoptimizer::meshoptimizer)
target_include_directories(voxweld_model SYSTEM PRIVATE ${STB_INCLUDE_DIR})
