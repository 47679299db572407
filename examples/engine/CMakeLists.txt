# In a project of your own, find_package(voxweld) comes first.
foreach(example 01_fuse_posed_frames 02_track_the_camera 03_use_your_own_pixels)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE voxweld::voxweld)
endforeach()
