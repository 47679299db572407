find_package(OpenEXR 3 REQUIRED CONFIG)
find_package(PNG REQUIRED)
find_package(TIFF 4.5 REQUIRED)
find_package(yaml-cpp REQUIRED CONFIG)
find_package(ZLIB REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_path(DEFLATE_INCLUDE_DIR libdeflate.h REQUIRED)
find_library(DEFLATE_LIBRARY deflate REQUIRED)
find_path(LZF_INCLUDE_DIR lzf.h PATH_SUFFIXES liblzf REQUIRED)
find_library(LZF_LIBRARY lzf REQUIRED)
# Debian's CMake package of libzip fails without the library's tools.
find_library(ZIP_LIBRARY zip REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
voxweld_layer(voxweld_io ${sources}
  LINK Eigen3::Eigen fmt::fmt OpenMP::OpenMP_CXX Threads::Threads JPEG::JPEG PNG::PNG ZLIB::ZLIB
       zstd::libzstd_shared $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> ${LZF_LIBRARY}
       OpenEXR::OpenEXR TIFF::TIFF yaml-cpp ${ZIP_LIBRARY} ${DEFLATE_LIBRARY})
target_include_directories(voxweld_io SYSTEM PRIVATE ${DEFLATE_INCLUDE_DIR} ${LZF_INCLUDE_DIR})
