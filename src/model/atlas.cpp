#include "model/atlas.hpp"

#include <fmt/core.h>

#define STB_RECT_PACK_IMPLEMENTATION
#define STBRP_STATIC
#include <stb_rect_pack.h>

#include "core/joined.hpp"
#include "model/charts.hpp"

namespace voxweld::model {
namespace {

// The most of an atlas that triangles have been seen to fill.
constexpr double kBestFill = 0.6;
constexpr int kMostTries = 12;

int rounded_up(double side) { return ceil_div(static_cast<int>(side), 16) * 16; }

double area_of(const std::vector<Chart>& charts) {
  double area = 0;
  for (const Chart& chart : charts) area += static_cast<double>(chart.width) * chart.height;
  return area;
}

/// Empty if they do not fit.
std::vector<stbrp_rect> pack(const std::vector<Chart>& charts, int width, int height) {
  std::vector<stbrp_rect> places(charts.size());
  for (std::size_t i = 0; i < charts.size(); ++i) {
    places[i].w = charts[i].width;
    places[i].h = charts[i].height;
  }
  std::vector<stbrp_node> nodes(width);
  stbrp_context context;
  stbrp_init_target(&context, width, height, nodes.data(), width);
  stbrp_setup_heuristic(&context, STBRP_HEURISTIC_Skyline_BL_sortHeight);
  if (stbrp_pack_rects(&context, places.data(), static_cast<int>(places.size())) == 0) return {};
  return places;
}

bool place(const std::vector<Chart>& charts, int max_side, Atlas& atlas) {
  double width = 1.05 * std::sqrt(area_of(charts));
  for (const Chart& chart : charts) width = std::max<double>(width, chart.width);
  atlas.width = std::min(rounded_up(width), max_side);
  const std::vector<stbrp_rect> places = pack(charts, atlas.width, max_side);
  if (places.empty()) return false;
  for (const stbrp_rect& rect : places)
    atlas.height = std::max(atlas.height, std::min(rounded_up(rect.y + rect.h), max_side));

  for (std::size_t i = 0; i < charts.size(); ++i) {
    const Chart& chart = charts[i];
    const Vec3f corner = Vec3i{places[i].x, places[i].y, 0}.as<float>();
    for (auto& [u, v] :
         std::span(atlas.coordinates).subspan(chart.first_coordinate, chart.coordinates)) {
      u = (u + corner.x) / static_cast<float>(atlas.width);
      v = (v + corner.y) / static_cast<float>(atlas.height);
    }
    for (const std::int32_t face : chart.faces) {
      Patch& patch = atlas.patches[face];
      patch.u += corner.x;
      patch.v += corner.y;
      for (Patch::Run& run : std::span(atlas.runs).subspan(patch.first_run, patch.runs))
        run = {run.y + places[i].y, run.left + places[i].x, run.right + places[i].x};
    }
  }
  return true;
}

}  // namespace

Atlas lay_out(const Mesh& mesh, const std::vector<float>& resolutions, int max_side) {
  const double room = static_cast<double>(max_side) * max_side;
  double wanted = 0;
  for (std::size_t face = 0; face < resolutions.size(); ++face) {
    wanted += length(area_vector(corners_of(mesh, mesh.triangles.data()[face]))) *
              resolutions[face] * resolutions[face];
  }
  double scale = std::min(std::sqrt(kBestFill * room / wanted), 1.0);
  Atlas atlas;
  for (int tries = 0; tries < kMostTries; ++tries) {
    std::vector<float> scaled = resolutions;
    for (float& resolution : scaled) resolution *= static_cast<float>(scale);
    const std::vector<Chart> charts = grow_charts(mesh, std::move(scaled), max_side, atlas);
    const double share = room / area_of(charts);
    if (share >= 1 && place(charts, max_side, atlas)) return atlas;
    scale *= 0.9 * std::sqrt(std::min(share, 1.0));
  }
  throw Error(joined(
      {fmt::format("the mesh has too many pieces for a texture of {0}x{0}; raise ", max_side),
       Option{"texture_size"}}));
}

}  // namespace voxweld::model
