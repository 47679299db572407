// A COLMAP model in sparse/, with a dense workspace's depth maps or with any frames beside it.
#include <algorithm>
#include <filesystem>
#include <memory>

#include "io/scan/calibration.hpp"
#include "io/scan/colmap_model.hpp"
#include "io/scan/frame_files.hpp"

namespace voxweld::scan_io {
namespace {

std::string part_of(const Folder& model, const std::string& name) {
  return model.file({name + ".bin", name + ".txt"});
}

Folder model_in(const Folder& folder) {
  const Folder sparse = folder.subfolder({"sparse"});
  // The mapper leaves a model for each group of images that it could join.
  std::vector<Folder> models = sparse.subfolders();
  std::ranges::stable_sort(models, std::greater(), [](const Folder& model) {
    std::error_code absent;
    const std::uintmax_t bytes = std::filesystem::file_size(part_of(model, "images"), absent);
    return absent ? 0 : bytes;
  });
  models.insert(models.begin(), sparse);
  models.push_back(folder);
  for (const Folder& model : models) {
    if (!part_of(model, "images").empty() && !part_of(model, "cameras").empty()) return model;
  }
  return {};
}

/// An image's name may have folders in it.
Paths files_below(const Folder& top) {
  Paths files = top.files_ending({".bin"});
  for (const Folder& folder : top.subfolders()) {
    for (const std::string& file : folder.files_ending({".bin"})) files.push_back(file);
  }
  return files;
}

Listing list_depth_maps(const Folder& folder, const Folder& maps) {
  Paths depth = files_below(maps);
  // The geometric maps are the photometric ones, less what the views do not agree on.
  const auto is_geometric = [](const std::string& path) {
    return path.ends_with(".geometric.bin");
  };
  const bool has_geometric = std::ranges::any_of(depth, is_geometric);
  const std::string_view suffix = has_geometric ? ".geometric.bin" : ".photometric.bin";
  std::erase_if(depth, [&](const std::string& path) { return !path.ends_with(suffix); });
  Listing listing;
  std::vector<double> stamps;
  listing.clock = read_stamps(depth, stamps);
  const Folder images = folder.subfolder({"images"});
  for (std::size_t i = 0; i < depth.size(); ++i) {
    const std::string name =
        depth[i].substr(maps.path().size(), depth[i].size() - maps.path().size() - suffix.size());
    listing.frames.push_back({stamps[i], depth[i], images.exists() ? images.path() + name : ""});
  }
  listing.depth_scale = [](Size) {
    return DepthScale{1, "the model's own unit, which may be any", false, true};
  };
  return listing;
}

}  // namespace

void use_colmap_model(Listing& listing, const Folder& folder) {
  const Folder model = model_in(folder);
  if (!model.exists() || listing.frames.empty()) return;
  const std::string images_file = part_of(model, "images");
  const std::string cameras_file = part_of(model, "cameras");
  listing.layout = "COLMAP";
  listing.poses = [images_file](const Listing& self, Warnings&) {
    return read_colmap_poses(images_file, self);
  };
  listing.landmarks = [images_file, points_file = part_of(model, "points3d")](const Listing& self) {
    std::vector<Landmarks> of_frames;
    if (points_file.empty()) return of_frames;
    auto seen = parse_colmap_file(points_file, parse_colmap_points);
    if (seen.empty()) return of_frames;
    for (const auto& image : images_of(self, images_file))
      of_frames.push_back(image ? std::move(seen[image->id]) : Landmarks());
    return of_frames;
  };

  // A fault in the model does no harm once options replace it.
  const auto cameras = std::make_shared<std::vector<Camera>>();
  Message fault;
  try {
    const auto all = parse_colmap_file(cameras_file, parse_colmap_cameras);
    for (const auto& image : images_of(listing, images_file)) {
      const auto own = image ? all.find(image->camera) : all.begin();
      if (own == all.end())
        throw Error(cameras_file + ": it lacks the camera of " + quote(image.value().name));
      cameras->push_back(own->second);
      cameras->back().source = file_name(cameras_file);
    }
  } catch (const Error& error) {
    fault = error.message();
  }
  listing.camera_varies = true;
  listing.camera = [cameras, fault](std::size_t position, Size size, Warnings&) {
    if (!fault.empty()) throw Error(fault);
    return rescaled((*cameras)[position], size);
  };
}

std::optional<Listing> list_colmap(const Folder& folder) {
  const Folder maps = folder.subfolder({"stereo"}).subfolder({"depth_maps"});
  if (!maps.exists() || !model_in(folder).exists()) return std::nullopt;
  Listing listing = list_depth_maps(folder, maps);
  use_colmap_model(listing, folder);
  return listing.frames.empty() ? std::nullopt : std::optional(listing);
}

}  // namespace voxweld::scan_io
