voxweld_layer(voxweld_slam appearance.cpp first_pass.cpp keyframe_graph.cpp packed_samples.cpp pose_graph.cpp two_pass.cpp
  LINK voxweld::kit Eigen3::Eigen fmt::fmt)
