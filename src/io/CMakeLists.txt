find_package(PNG REQUIRED)
find_package(ZLIB REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_path(LZF_INCLUDE_DIR lzf.h PATH_SUFFIXES liblzf REQUIRED)
find_library(LZF_LIBRARY lzf REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
voxweld_layer(voxweld_io ${sources}
  LINK Eigen3::Eigen fmt::fmt OpenMP::OpenMP_CXX Threads::Threads JPEG::JPEG PNG::PNG ZLIB::ZLIB
       zstd::libzstd_shared $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> ${LZF_LIBRARY})
target_include_directories(voxweld_io SYSTEM PRIVATE ${LZF_INCLUDE_DIR})
