#include "io/scan/colmap_model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "io/scan/binary.hpp"
#include "io/scan/pose_convention.hpp"

namespace voxweld::scan_io {
namespace {

struct CameraModel {
  int id;
  std::string_view name;
  /// Its parameters are the focal lengths, cx, cy, and then OpenCV's first terms.
  std::size_t focal_lengths;
  std::size_t terms;
};

constexpr CameraModel kModels[] = {{0, "SIMPLE_PINHOLE", 1, 0}, {1, "PINHOLE", 2, 0},
                                   {2, "SIMPLE_RADIAL", 1, 1},  {3, "RADIAL", 1, 2},
                                   {4, "OPENCV", 2, 4},         {5, "OPENCV_FISHEYE", 2, 4},
                                   {6, "FULL_OPENCV", 2, 8},    {8, "SIMPLE_RADIAL_FISHEYE", 1, 1},
                                   {9, "RADIAL_FISHEYE", 1, 2}, {14, "SIMPLE_FISHEYE", 1, 0},
                                   {15, "FISHEYE", 2, 0}};

template <class Key, class Member>
const CameraModel& model_with(const Key& key, Member member) {
  const auto* const model = std::ranges::find(kModels, key, member);
  if (model != std::end(kModels)) return *model;
  throw Error(fmt::format("the camera model {} is not read; run COLMAP's image_undistorter",
                          quote(fmt::to_string(key))));
}

template <class Next>
Camera camera_from(const CameraModel& model, Size size, Next next) {
  const double fx = next();
  const double fy = model.focal_lengths == 2 ? next() : fx;
  const double cx = next() - 0.5;
  const double cy = next() - 0.5;
  std::vector<double> terms(model.terms);
  std::ranges::generate(terms, next);
  return {intrinsics_from_numbers({fx, fy, cx, cy}),
          size,
          {},
          distortion_from_terms(terms, model.name.ends_with("FISHEYE"))};
}

/// Calls `read(the rest)` for each of a binary file's records.
template <class Read>
void for_each_record(std::string_view bytes, const Read& read) {
  for (auto count = take<std::uint64_t>(bytes); count > 0; --count) read(bytes);
}

std::string_view take_list(std::string_view& bytes, std::size_t item_bytes) {
  return take_bytes(
      bytes, std::min<std::uint64_t>(take<std::uint64_t>(bytes), bytes.size() + 1) * item_bytes);
}

/// Only the start of a very long line is split, which spares the 2D points.
template <class Read>
void for_each_row(std::string_view text, const Read& read) {
  text = plain_text(text);
  for (std::size_t number = 1; !text.empty(); ++number) {
    std::string_view line = take_line(text);
    if (take_comment_mark(line)) continue;
    const Row row{number, split_line(line.substr(0, kMaxLineBytes))};
    if (!row.fields.empty() && to_number(row.fields[0])) read(row);
  }
}

std::int64_t id_in(const Row& row, std::size_t column) {
  const double id = row.number(column);
  if (!(std::abs(id) < 1e15) || id != std::floor(id)) row.fail("an id is not a whole number");
  return static_cast<std::int64_t>(id);
}

/// "0001.jpg", "0001.png" and "0001.jpg.geometric.bin" are all "0001".
std::string_view without_extensions(std::string_view name) {
  for (std::size_t dot = name.rfind('.'); dot != name.npos; dot = name.rfind('.')) {
    if (dot + 1 == name.size() || name.find_first_of("/0123456789", dot) != name.npos) break;
    name = name.substr(0, dot);
  }
  return name;
}

}  // namespace

std::map<std::int64_t, Camera> parse_colmap_cameras(std::string_view bytes, bool is_binary) {
  std::map<std::int64_t, Camera> cameras;
  if (is_binary) {
    for_each_record(bytes, [&](std::string_view& rest) {
      const auto id = take<std::uint32_t>(rest);
      const CameraModel& model = model_with(take<std::int32_t>(rest), &CameraModel::id);
      const auto [width, height] = take<std::array<std::uint64_t, 2>>(rest);
      cameras[id] =
          camera_from(model, checked_size(width, height), [&] { return take<double>(rest); });
    });
  } else {
    for_each_row(bytes, [&](const Row& row) {
      const Size size = checked_size(row.number(2), row.number(3));
      std::size_t column = 4;
      cameras[id_in(row, 0)] = camera_from(model_with(row.fields[1], &CameraModel::name), size,
                                           [&] { return row.number(column++); });
    });
  }
  if (cameras.empty()) throw Error("it holds no camera");
  return cameras;
}

std::vector<ColmapImage> parse_colmap_images(std::string_view bytes, bool is_binary) {
  std::vector<ColmapImage> images;
  if (is_binary) {
    for_each_record(bytes, [&](std::string_view& rest) {
      require_few_entries(images.size());
      ColmapImage& image = images.emplace_back(ColmapImage{take<std::uint32_t>(rest), 0, {}, {}});
      const auto [w, x, y, z, tx, ty, tz] = take<std::array<double, 7>>(rest);
      image.camera = take<std::uint32_t>(rest);
      image.name = take_bytes(rest, rest.find('\0'));
      rest.remove_prefix(1);
      take_list(rest, 24);
      try {
        image.pose.pose = pose_from_quaternion({tx, ty, tz, x, y, z, w});
      } catch (const Error& error) {
        image.pose.problem = error.what();
      }
    });
  } else {
    for_each_row(bytes, [&](const Row& row) {
      // The row of 2D points below it is all numbers, if it is there.
      if (row.fields.size() < 10 || (to_number(row.fields[9]) && to_number(row.fields.back())) ||
          row.fields.size() > 100)
        return;
      require_few_entries(images.size());
      images.push_back({id_in(row, 0), id_in(row, 8), std::string(row.text(9, row.fields.size())),
                        quaternion_row(row, {5, 6, 7, 2, 3, 4, 1})});
    });
  }
  if (images.empty()) throw Error("it holds no images");
  for (ColmapImage& image : images) std::ranges::replace(image.name, '\\', '/');
  return images;
}

std::map<std::int64_t, Landmarks> parse_colmap_points(std::string_view bytes, bool is_binary) {
  std::map<std::int64_t, Landmarks> seen;
  std::size_t count = 0;
  const auto add = [&](std::int64_t image, const std::array<double, 3>& point) {
    if (++count > kMaxTextValues)
      throw Error(fmt::format("it passes the limit of {} observations", kMaxTextValues));
    seen[image].push_back(point);
    require_few_entries(seen.size());
  };
  if (is_binary) {
    for_each_record(bytes, [&](std::string_view& rest) {
      take<std::uint64_t>(rest);
      const auto point = take<std::array<double, 3>>(rest);
      take_bytes(rest, 11);  // Its colour and its error.
      for (std::string_view track = take_list(rest, 8); !track.empty();)
        add(take<std::array<std::uint32_t, 2>>(track)[0], point);
    });
  } else {
    for_each_row(bytes, [&](const Row& row) {
      for (std::size_t column = 8; column + 1 < row.fields.size(); column += 2)
        add(id_in(row, column), {row.number(1), row.number(2), row.number(3)});
    });
  }
  return seen;
}

std::vector<std::optional<ColmapImage>> images_of(const Listing& listing, const std::string& path) {
  const std::vector<ColmapImage> images = parse_colmap_file(path, parse_colmap_images);
  std::map<std::string_view, const ColmapImage*> by_name;
  for (const ColmapImage& image : images) by_name[without_extensions(image.name)] = &image;
  // A name may have folders in it, so the longest end of a path counts.
  const auto image_of = [&](std::string_view file) -> std::optional<ColmapImage> {
    for (file = without_extensions(file); !file.empty();
         file.remove_prefix(std::min(file.find('/'), file.size() - 1) + 1)) {
      if (const auto found = by_name.find(file); found != by_name.end()) return *found->second;
    }
    return std::nullopt;
  };
  std::vector<std::optional<ColmapImage>> matched;
  for (const FrameFiles& frame : listing.frames) {
    const std::optional<ColmapImage> own = image_of(frame.depth);
    matched.push_back(own ? own : image_of(frame.color));
  }
  if (std::ranges::none_of(matched, [](const auto& image) { return image.has_value(); })) {
    throw Error(fmt::format("{}: its images, such as {}, are not named as the frames are", path,
                            quote(images[0].name)));
  }
  return matched;
}

Poses read_colmap_poses(const std::string& path, const Listing& listing) {
  const std::string name = file_name(path);
  const auto at = [name, images = images_of(listing, path)](std::size_t position,
                                                            const PoseConvention& convention) {
    return with_context(name, [&] {
      const std::optional<ColmapImage>& image = images[position];
      if (!image) throw Error("it has no image of this name");
      return to_camera_to_world(image->pose.get(), convention);
    });
  };
  return {.source = name, .at = at, .convention = {.world_to_camera = true}};
}

}  // namespace voxweld::scan_io
