#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

#include "io/output/trajectory.hpp"
#include "job/fuse.hpp"
#include "voxweld/geometry.hpp"
#include "voxweld/scan.hpp"

// The values of flags. Each parser throws std::invalid_argument, saying what it takes.
namespace voxweld::cli {

double parse_positive(std::string_view text);
double parse_non_negative(std::string_view text);
/// Positive, or "inf".
double parse_limit(std::string_view text);
std::uint64_t parse_count(std::string_view text, std::uint64_t least, std::uint64_t most);
/// A number with an optional K, M, G or T, in powers of 1024.
std::size_t parse_bytes(std::string_view text);
FrameRange parse_frames(std::string_view text);
Intrinsics parse_intrinsics(std::string_view text);
/// WIDTHxHEIGHT.
std::pair<int, int> parse_image_size(std::string_view text);
std::string parse_device(std::string_view text);
io::TrajectoryFormat parse_trajectory_format(std::string_view text);
/// As units to a metre.
double parse_units(std::string_view text);
/// An axis, which is only roughly up in a camera's frame, or a vector.
Up parse_up(std::string_view text);
std::array<Point, 2> parse_box(std::string_view text);
std::pair<double, double> parse_heights(std::string_view text);
std::size_t parse_triangles(std::string_view text);
job::World parse_world(std::string_view text);
std::filesystem::path parse_path(std::string_view text);

}  // namespace voxweld::cli
