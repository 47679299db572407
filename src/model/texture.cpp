// The sharpest keyframe paints first, wherever it resolves nearly as much as any other. So a few
// photographs each cover a large stretch, and blend only along its border.
#include "model/texture.hpp"

#include <bit>

#include "frame/jpeg.hpp"
#include "model/atlas.hpp"
#include "model/parallel.hpp"

namespace voxweld::model {
namespace {

// A view paints wholly down to the first so many grades below the best, and not past the second.
constexpr float kNearlyBest = 0.1F * kGradesPerOctave;
constexpr float kTooPoor = 0.6F * kGradesPerOctave;
// How far the best grade falls where its view is hardly trusted, so that others fill in.
constexpr float kDistrust = 3 * kGradesPerOctave;
constexpr int kJpegQuality = 88;
constexpr Vec3f kGrey{128, 128, 128};

/// Texels to a metre: as many as its nearest keyframe has pixels, and at least one to a voxel.
std::vector<float> resolutions_of(const Scene& scene, const std::vector<View>& views) {
  std::vector<float> resolutions(scene.mesh.triangles.size(), 1 / scene.voxel_size);
  for (const View& view : views) {
    for (const std::int32_t face : view.faces()) {
      const auto corners = corners_of(scene.mesh, scene.mesh.triangles.data()[face]);
      resolutions[face] = std::max(resolutions[face], view.resolution(centroid(corners)));
    }
  }
  return resolutions;
}

class Painter {
 public:
  Painter(const Scene& scene, const Atlas& atlas, int threads)
      : scene_(scene),
        atlas_(atlas),
        threads_(threads),
        colors_(atlas.width, atlas.height),
        texels_(atlas.width, atlas.height),
        is_done_(atlas.patches.size()) {}

  void note_grades(const View& view) {
    in_parallel(threads_, view.faces().size(), 64, [&](std::size_t i) {
      const std::int32_t face = view.faces()[i];
      const float slant = view.slant(corners(face));
      for_each_texel(face, [&](int x, int y, const Vec3f& point) {
        const Sight sight = view.sight(point, slant);
        const float grade = sight.grade - (1 - sight.trust) * kDistrust;
        std::uint8_t& best = texels_(x, y).best_grade;
        if (grade > static_cast<float>(best)) best = static_cast<std::uint8_t>(grade);
      });
    });
  }

  void paint(const View& view) {
    const Raster<Color> photo = view.keyframe().decode();
    in_parallel(threads_, view.faces().size(), 64, [&](std::size_t i) {
      const std::int32_t face = view.faces()[i];
      if (is_done_[face] != 0) return;
      is_done_[face] = 1;
      const float slant = view.slant(corners(face));
      for_each_texel(face, [&](int x, int y, const Vec3f& point) {
        const Texel& texel = texels_(x, y);
        if (texel.cover == 255) return;
        const Sight sight = view.sight(point, slant);
        const float behind = static_cast<float>(texel.best_grade) - sight.grade;
        const float opacity =
            sight.trust * std::min((kTooPoor - behind) / (kTooPoor - kNearlyBest), 1.0F);
        if (opacity > 0) paint_under(x, y, view.color(photo, sight), opacity);
        if (texel.cover < 255) is_done_[face] = 0;
      });
    });
  }

  /// With the fused colour under all.
  Raster<Color> finish() && {
    in_parallel(threads_, is_done_.size(), 64, [&](std::size_t face) {
      if (is_done_[face] != 0) return;
      const Mesh& mesh = scene_.mesh;
      const Vec3f of_corner = mesh.colors.empty()
                                  ? kGrey
                                  : to_vector(mesh.colors.data()[mesh.triangles.data()[face][0]]);
      for_each_texel(face, [&](int x, int y, const Vec3f& point) {
        if (texels_(x, y).cover < 255)
          paint_under(x, y, scene_.fused.at(point).value_or(of_corner), 1);
      });
    });
    const auto side = static_cast<unsigned>(std::max(atlas_.width, atlas_.height));
    fill_gaps(0, 0, static_cast<int>(std::bit_ceil(side)));
    return std::move(colors_);
  }

 private:
  struct Texel {
    std::uint8_t best_grade = 0;
    /// How much of it is painted, out of 255.
    std::uint8_t cover = 0;
  };

  [[nodiscard]] std::array<Vec3f, 3> corners(std::size_t face) const {
    return corners_of(scene_.mesh, scene_.mesh.triangles.data()[face]);
  }

  template <class Visit>
  void for_each_texel(std::size_t face, Visit visit) const {
    const Patch& patch = atlas_.patches[face];
    const Vec3f corner = corners(face)[0];
    for (const Patch::Run& run : std::span(atlas_.runs).subspan(patch.first_run, patch.runs)) {
      const Vec3f row = corner + patch.down * (centre_of(run.y) - patch.v);
      for (int x = run.left; x < run.right; ++x)
        visit(x, run.y, row + patch.right * (centre_of(x) - patch.u));
    }
  }

  void paint_under(int x, int y, const Vec3f& color, float opacity) {
    const auto before = static_cast<float>(texels_(x, y).cover);
    const float after = std::ceil(before + (255 - before) * std::min(opacity, 1.0F));
    if (after == before) return;
    colors_(x, y) =
        to_color((to_vector(colors_(x, y)) * before + color * (after - before)) * (1 / after));
    texels_(x, y).cover = static_cast<std::uint8_t>(after);
  }

  /// Gives each bare square the mean of the square of twice its side, so that neither JPEG nor a
  /// mipmap bleeds black into a chart. Returns the square's mean, unless it is bare.
  std::optional<Vec3f> fill_gaps(int left, int top, int side) {  // NOLINT(misc-no-recursion)
    if (left >= colors_.width || top >= colors_.height) return std::nullopt;
    if (side == 1) {
      if (texels_(left, top).cover == 0) return std::nullopt;
      return to_vector(colors_(left, top));
    }
    const int half = side / 2;
    Vec3f sum{};
    std::array<bool, 4> is_bare{};
    for (int i = 0; i < 4; ++i) {
      const std::optional<Vec3f> mean = fill_gaps(left + i % 2 * half, top + i / 2 * half, half);
      is_bare[i] = !mean;
      sum = sum + mean.value_or(Vec3f{});
    }
    const auto painted = static_cast<float>(std::ranges::count(is_bare, false));
    if (painted == 0) return std::nullopt;
    sum = sum * (1 / painted);
    for (int i = 0; i < 4; ++i) {
      const int x = left + i % 2 * half;
      const int y = top + i / 2 * half;
      if (!is_bare[i] || x >= colors_.width) continue;
      for (int row = y; row < std::min(y + half, colors_.height); ++row)
        std::fill_n(&colors_(x, row), std::min(half, colors_.width - x), to_color(sum));
    }
    return sum;
  }

  const Scene& scene_;
  const Atlas& atlas_;
  int threads_;
  Raster<Color> colors_;
  Raster<Texel> texels_;
  /// Bytes, since threads write neighbours.
  std::vector<std::uint8_t> is_done_;
};

}  // namespace

Texture paint_texture(const Scene& scene, std::vector<const Keyframe*> keyframes,
                      const Pose& scene_from_world, int max_side, int threads) {
  std::ranges::stable_sort(keyframes, std::greater(), &Keyframe::sharpness);
  std::vector<View> views(keyframes.size());
  in_parallel(threads, views.size(), 1,
              [&](std::size_t i) { views[i] = View(*keyframes[i], scene_from_world, scene); });
  Atlas atlas = lay_out(scene.mesh, resolutions_of(scene, views), max_side);

  Painter painter(scene, atlas, threads);
  for (const View& view : views) painter.note_grades(view);
  for (const View& view : views) painter.paint(view);
  const Raster<Color> image = std::move(painter).finish();
  return {
      atlas.width, atlas.height,
      encode_jpeg({image.pixels.data()->data(), image.width, image.height, 3}, kJpegQuality, true),
      std::move(atlas.coordinates), std::move(atlas.triangles)};
}

}  // namespace voxweld::model
