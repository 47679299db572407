#include "slam/frame_store.hpp"

#include "engine/private_support.hpp"
#include "frame/ingest.hpp"

namespace voxweld::test {
namespace {

class Store : public OnSharedDevice {};
VOXWELD_ON_BOTH_DEVICES(Store);

double mean_difference(const ImageView& a, const ImageView& b, int full) {
  double sum = 0;
  for (int i = 0; i < a.width * a.height * b.channels; ++i) {
    const int x = i % a.width;
    const int y = i / a.width % a.height;
    const int channel = i / a.width / a.height;
    const auto value = [&](const ImageView& image) {
      const int own = std::min(channel, image.channels - 1);
      return full > 0 ? static_cast<float>(read_fraction(image, x, y, own, full))
                      : read_element(image, x, y, own);
    };
    sum += std::abs(value(a) - value(b));
  }
  return sum / (a.width * a.height * b.channels);
}

ImageView upside_down(ImageView image) {
  image.data = pixel_address(image, 0, image.height - 1);
  image.row_stride = -image.row_stride;
  return image;
}

TEST_P(Store, GivesBackDepthAndWeightsExactlyAndColourCloselyInAnyLayout) {
  const simulate::Images images = render(simulate::furnished_room(), kinect(161, 123), {});
  const std::vector<double> metres(images.raw_depth.begin(), images.raw_depth.end());
  std::vector<float> fractions(images.color.begin(), images.color.end());
  for (float& value : fractions) value /= 255;
  std::vector<Frame> frames(4, images.frame());
  frames[1].depth = upside_down(frames[1].depth);
  frames[1].color.data = images.color.data() + 2;
  frames[1].color.channel_stride = -1;
  frames[2].depth = {metres.data(), 161, 123};
  frames[2].color = {fractions.data(), 161, 123, 3};
  frames[2].weight = frames[3].weight = frames[2].color;
  frames[2].weight.channels = frames[3].weight.channels = frames[3].color.channels = 1;

  for (const std::size_t max_bytes : {std::size_t{0}, std::size_t{1} << 20}) {
    slam::FrameStore store(*device, 2, max_bytes, std::filesystem::temp_directory_path());
    for (const Frame& frame : frames) store.add(check_frame(frame, {}));
    for (std::size_t i = 0; i < frames.size(); ++i) {
      const slam::HeldFrame held = store.fetch(i).get();
      EXPECT_EQ(mean_difference(frames[i].depth, held.frame.depth, 0), 0);
      EXPECT_LT(mean_difference(frames[i].color, held.frame.color, 255), 3.5);
      ASSERT_EQ(held.frame.weight.empty(), i < 2);
      if (i < 2) continue;
      EXPECT_EQ(mean_difference(frames[i].weight, held.frame.weight, 0), 0);
    }
    EXPECT_EQ(store.memory_bytes() > 0, max_bytes > 0);
  }
}

TEST(PackedFrame, IsAThirdOfItsSize) {
  const simulate::Images images = render(simulate::furnished_room(), kinect(320, 240), {});
  EXPECT_LT(slam::pack_frame(check_frame(images.frame(), {})).size(), 320 * 240 * 5 / 3);
}

}  // namespace
}  // namespace voxweld::test
