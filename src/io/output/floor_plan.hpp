#pragma once

#include <filesystem>

namespace voxweld::io {

/// A frame whose z is nearer to the way up than this cosine keeps its x and y in a plan.
inline constexpr double kLevelEnough = 0.99;

/// Throws std::invalid_argument unless the name ends in .yaml or .yml.
void require_floor_plan_extension(const std::filesystem::path& file);
std::filesystem::path image_of_floor_plan(std::filesystem::path file);

}  // namespace voxweld::io
