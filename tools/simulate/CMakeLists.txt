voxweld_layer(voxweld_simulate lidar.cpp materials.cpp paths.cpp room.cpp scene.cpp sensor.cpp
  texture.cpp view.cpp write_scan.cpp LINK Eigen3::Eigen fmt::fmt OpenMP::OpenMP_CXX)
target_include_directories(voxweld_simulate PRIVATE ..)
