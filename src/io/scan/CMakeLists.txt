find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_path(LZF_INCLUDE_DIR lzf.h PATH_SUFFIXES liblzf REQUIRED)
find_library(LZF_LIBRARY lzf REQUIRED)

target_sources(voxweld PRIVATE
  camera.cpp files.cpp frame_lists.cpp frame_reader.cpp image.cpp json_files.cpp listing.cpp
  npy.cpp pcd.cpp pose_file.cpp pose_matching.cpp scan.cpp sequence.cpp survey.cpp table.cpp
  layouts/icl_nuim.cpp layouts/nerfstudio.cpp layouts/open3d.cpp layouts/plain.cpp
  layouts/replica.cpp layouts/scannet.cpp layouts/seven_scenes.cpp layouts/stray_scanner.cpp
  layouts/tum.cpp)
target_include_directories(voxweld SYSTEM PRIVATE ${LZF_INCLUDE_DIR})
target_link_libraries(voxweld PRIVATE
  JPEG::JPEG PNG::PNG $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> ${LZF_LIBRARY})
