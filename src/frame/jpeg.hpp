#pragma once

#include <span>
#include <vector>

#include "voxweld/frame.hpp"

namespace voxweld {

/// Takes any colour image on the host. For a file it takes longer, and saves a tenth of the bytes.
std::vector<unsigned char> encode_jpeg(const ImageView& color, int quality,
                                       bool is_for_a_file = false);
/// Fills the rows of `pixels` with RGB. `color` has their size and their stride.
void decode_jpeg(std::span<const unsigned char> packed, const ImageView& color,
                 unsigned char* pixels);

}  // namespace voxweld
