voxweld_layer(voxweld_simulate paths.cpp room.cpp scene.cpp sensor.cpp texture.cpp view.cpp
  LINK Eigen3::Eigen OpenMP::OpenMP_CXX)
target_include_directories(voxweld_simulate PRIVATE ..)
