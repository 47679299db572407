#pragma once

#include <string_view>

#include "io/scan/image.hpp"

// The two kinds of PNG that scans are made of, several times as fast as libpng reads them. Neither
// is interlaced. `chunks` is the file from its first IDAT chunk on. Both return false at anything
// irregular, which is for libpng to judge.
namespace voxweld::scan_io {

bool decode_plain_grey16(std::string_view chunks, Size size, Image& image);
bool decode_plain_rgb8(std::string_view chunks, Size size, Image& image);

}  // namespace voxweld::scan_io
