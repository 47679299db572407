#include "io/scan/layouts/stray_scanner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "io/scan/calibration.hpp"
#include "io/scan/listing.hpp"
#include "io/scan/pose_convention.hpp"

// The Stray Scanner app: depth/, confidence/, odometry.csv, camera_matrix.csv and rgb.mp4.
namespace voxweld::scan_io {
namespace {

// One for each frame that is listed.
using Odometry = std::vector<OdometryRow>;

constexpr Size kVideo{1920, 1440};
constexpr int kHighestConfidence = 2;

Camera frame_camera(const OdometryRow& row, const std::string& matrix_file, Size depth,
                    Warnings& warnings) {
  if (!row.intrinsics && matrix_file.empty()) {
    throw Error("the scan has no intrinsics: camera_matrix.csv is missing");
  }
  const Camera camera = row.intrinsics ? Camera{*row.intrinsics, {}, "odometry.csv"}
                                       : read_camera_matrix(matrix_file);
  const bool is_for_depth = !fits(camera, kVideo) && fits(camera, depth);
  return rescaled(choose_camera({camera}, is_for_depth ? depth : kVideo, warnings), depth);
}

void add_color(const Folder& folder, Listing& listing) {
  const Sequence color = listing.color_sequence(color_images(folder.subfolder({"rgb"})));
  if (color.empty()) {
    listing.video = folder.file({"rgb.mp4"});
  } else if (color.stamps()[0] == 1 && listing.frames[0].timestamp == 0) {
    listing.color_warnings.emplace_back(
        "rgb/ counts from 1, as ffmpeg does: image 1 goes with depth 0");
    for (FrameFiles& frame : listing.frames) frame.color = color.at(frame.timestamp + 1);
  } else {
    listing.set_color(color);
  }
}

// Turns the frames' numbers into times. A frame without a row is timed from its neighbours.
Odometry apply_odometry(const std::map<double, OdometryRow>& rows, Listing& listing) {
  const auto& [first_number, first] = *rows.begin();
  const auto& [last_number, last] = *rows.rbegin();
  const double period =
      rows.size() > 1 ? (last.seconds - first.seconds) / (last_number - first_number) : 1.0 / 60;
  Odometry odometry;
  for (FrameFiles& frame : listing.frames) {
    const auto next = rows.lower_bound(frame.timestamp);
    const auto& [number, near] = next == rows.end() ? *rows.rbegin() : *next;
    OdometryRow& row = odometry.emplace_back(near);
    if (number != frame.timestamp) {
      row.seconds += (frame.timestamp - number) * period;
      row.pose = {0, std::nullopt, fmt::format("no pose for frame {}", frame.timestamp)};
    }
    frame.timestamp = row.seconds;
  }
  listing.clock = Clock::seconds;
  return odometry;
}

}  // namespace

OdometryFile parse_odometry(std::string_view text) {
  const Table table = parse_table(text);
  if (table.rows.empty()) throw Error("it holds no poses");
  const PoseColumns columns = pose_columns(table, table.rows[0].fields.size(), 2);
  const auto column = [&](std::string_view name, std::size_t usual) {
    return table.column(name).value_or(usual);
  };
  const std::array lens = {column("fx", 9), column("fy", 10), column("cx", 11), column("cy", 12)};
  std::map<double, OdometryRow> rows;
  for (const Row& row : table.rows) {
    const auto lens_value = [&](std::size_t i) {
      return lens[i] < row.fields.size() ? to_number(row.fields[lens[i]]).value_or(-1) : -1;
    };
    const Intrinsics intrinsics{lens_value(0), lens_value(1), lens_value(2), lens_value(3)};
    const bool has_intrinsics = is_valid(intrinsics) && intrinsics.cx > 0 && intrinsics.cy > 0;
    const double number = row.finite_number(column("frame", 1));
    if (number != std::floor(number)) row.fail("its frame is not a whole number");
    rows[number] = {row.finite_number(column("timestamp", 0)), quaternion_row(row, columns.pose),
                    has_intrinsics ? std::optional(intrinsics) : std::nullopt};
  }
  return {std::move(rows), columns};
}

std::optional<Listing> list_stray_scanner(const Folder& folder) {
  const std::string odometry_file = folder.file({"odometry.csv"});
  const std::string matrix_file = folder.file({"camera_matrix.csv"});
  if (odometry_file.empty() && matrix_file.empty()) return std::nullopt;
  Listing listing;
  const Sequence depth(depth_images(folder.subfolder({"depth"})), listing.warnings);
  if (depth.empty()) return std::nullopt;

  OdometryFile file;
  const std::map<double, OdometryRow>& rows = file.rows;
  std::string odometry_fault;
  try {
    if (!odometry_file.empty()) file = parse_file(odometry_file, parse_odometry);
  } catch (const Error& error) {
    odometry_fault = error.what();
  }
  std::vector<double> numbers;
  numbers.reserve(rows.size());
  for (const auto& [number, row] : rows) numbers.push_back(number);

  listing.layout = "Stray Scanner";
  listing.set_depth(depth, numbers);
  add_color(folder, listing);
  const Sequence confidence(folder.subfolder({"confidence"}).files_ending({".png", ".npy"}),
                            listing.warnings);
  if (!confidence.empty()) {
    for (FrameFiles& frame : listing.frames) frame.weight = confidence.at(frame.timestamp);
  }
  listing.full_weight_level = kHighestConfidence;
  if (!confidence.empty()) listing.confidence_source = "confidence/";

  const auto odometry = std::make_shared<const Odometry>(
      rows.empty() ? Odometry(listing.frames.size()) : apply_odometry(rows, listing));
  listing.camera_varies = std::any_of(odometry->begin(), odometry->end(),
                                      [](const auto& row) { return row.intrinsics.has_value(); });
  listing.camera = [odometry, matrix_file](std::size_t position, Size size, Warnings& warnings) {
    return frame_camera((*odometry)[position], matrix_file, size, warnings);
  };
  set_calibration(listing, folder, {.default_scale = 1000});
  listing.poses = [odometry, odometry_fault, columns = file.columns](const Listing&, Warnings&) {
    if (!odometry_fault.empty()) throw Error(odometry_fault);
    // Phones without LiDAR record depth with every pose as nan.
    const bool is_unposed = std::all_of(odometry->begin(), odometry->end(), [](const auto& row) {
      return !row.pose.pose && (row.pose.problem.empty() || row.pose.problem.ends_with("finite"));
    });
    if (is_unposed) return Poses();
    Poses poses{"odometry.csv", [odometry](std::size_t position, const PoseConvention& convention) {
                  return with_context("odometry.csv", [&] {
                    return to_camera_to_world((*odometry)[position].pose.get(), convention);
                  });
                }};
    poses.describe(columns);
    // ARKit's world.
    poses.up = {0, 1, 0};
    return poses;
  };
  return listing;
}

}  // namespace voxweld::scan_io
