file(GLOB sources CONFIGURE_DEPENDS *.cpp)
voxweld_layer(voxweld_slam ${sources}
  LINK voxweld::kit Eigen3::Eigen fmt::fmt Threads::Threads zstd::libzstd_shared)
