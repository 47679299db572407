find_package(PNG REQUIRED)
find_package(ZLIB REQUIRED)
find_package(zstd REQUIRED CONFIG)

target_sources(voxweld PRIVATE
  canvas.cpp glb.cpp image_file.cpp map_file.cpp map_format.cpp obj.cpp pcd.cpp ply.cpp preview.cpp
  stl.cpp surface_file.cpp trajectory.cpp whole_file.cpp zstd_stream.cpp)
target_link_libraries(voxweld PRIVATE PNG::PNG ZLIB::ZLIB zstd::libzstd_shared)
