#include "io/scan/frame_lists.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "io/scan/table.hpp"

namespace voxweld::scan_io {
namespace {

FrameFiles association(const Row& row) {
  // Paths may have spaces and numbers in them; the first ends with its extension.
  const auto ends_path = [](std::string_view field) {
    return has_any_suffix(
        field, {".png", ".jpg", ".jpeg", ".npy", ".exr", ".tif", ".tiff", ".pgm", ".ppm"});
  };
  const std::size_t second =
      std::find_if(row.fields.begin(), row.fields.end(), ends_path) - row.fields.begin() + 1;
  if (second + 1 >= row.fields.size()) row.fail("it is not `time image time image`");
  FrameFiles frame{row.finite_number(0), std::string(row.text(1, second)),
                   std::string(row.text(second + 1, row.fields.size()))};
  const double second_time = row.finite_number(second);
  const auto says_depth = [](const std::string& path) {
    return lower_case(path).find("depth") != std::string::npos;
  };
  if (says_depth(frame.color) && !says_depth(frame.depth)) {
    std::swap(frame.depth, frame.color);
    frame.timestamp = second_time;
  }
  return frame;
}

}  // namespace

TimedImages parse_image_list(std::string_view text) {
  std::multimap<double, std::string_view> in_order;
  for (const Row& row : parse_table(text).rows) {
    in_order.emplace(row.finite_number(0), row.text(1, row.fields.size()));
  }
  TimedImages images;
  for (const auto& [time, path] : in_order) {
    images.times.push_back(time);
    images.paths.emplace_back(path);
  }
  const double units = units_per_second(images.times);
  for (double& time : images.times) time /= units;
  return images;
}

TimedImages read_image_list(const Folder& folder, const std::string& path) {
  TimedImages images = parse_file(path, parse_image_list);
  for (std::string& image : images.paths) image = folder.resolve(image);
  return images;
}

std::vector<FrameFiles> parse_associations(std::string_view text) {
  std::vector<FrameFiles> frames;
  for (const Row& row : parse_table(text).rows) frames.push_back(association(row));
  std::stable_sort(frames.begin(), frames.end(),
                   [](const auto& a, const auto& b) { return a.timestamp < b.timestamp; });
  std::vector<double> times(frames.size());
  std::ranges::transform(frames, times.begin(), &FrameFiles::timestamp);
  const double units = units_per_second(times);
  for (FrameFiles& frame : frames) frame.timestamp /= units;
  return frames;
}

std::vector<FrameFiles> read_associations(const Folder& folder, const std::string& path) {
  std::vector<FrameFiles> frames = parse_file(path, parse_associations);
  for (FrameFiles& frame : frames) {
    frame.depth = folder.resolve(frame.depth);
    frame.color = folder.resolve(frame.color);
  }
  return frames;
}

}  // namespace voxweld::scan_io
