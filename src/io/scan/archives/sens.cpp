// Version 4 of the .sens stream: a header, then each frame's pose, times, sizes, colour and depth.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <zlib.h>

#include <array>
#include <fstream>
#include <sstream>

#include "io/scan/archives/archive.hpp"
#include "io/scan/archives/per_process.hpp"
#include "io/scan/binary.hpp"
#include "io/scan/image.hpp"

namespace voxweld::scan_io {
namespace {

using Matrix = std::array<float, 16>;

constexpr std::size_t kMostHeaderBytes = 4096;
constexpr std::size_t kFrameHeaderBytes = 96;
constexpr std::string_view kPrefix = "frame-";

class Sens : public Archive {
 public:
  explicit Sens(std::function<std::unique_ptr<std::istream>()> open) : file_(std::move(open)) {
    kind = "ScanNet .sens";
    names = {"info.txt"};
    const std::string start = bytes_at(0, kMostHeaderBytes);
    std::string_view rest = start;
    read_header(rest);
    const auto count = take<std::uint64_t>(rest);
    require_few_entries(count);
    std::uint64_t offset = start.size() - rest.size();
    while (frames_.size() < count && add_frame(offset)) offset = frames_.back().end;
    if (frames_.size() < count) {
      warnings.push_back(fmt::format("the file is cut short or damaged after {} of its {} frames",
                                     frames_.size(), count));
    }
  }

  void read(const std::string& name, std::size_t max_bytes, std::string& bytes) override {
    if (!name.starts_with(kPrefix)) return static_cast<void>(bytes = info_);
    const StoredFrame& frame = frames_.at(std::stoul(name.substr(kPrefix.size())));
    if (name.ends_with(".txt"))
      return static_cast<void>(bytes = fmt::to_string(fmt::join(frame.pose, " ")));
    const bool is_depth = name.ends_with(".pgm");
    const std::uint64_t begin = is_depth ? frame.depth : frame.color;
    const std::uint64_t size = (is_depth ? frame.end : frame.depth) - begin;
    require_within(size, max_bytes);
    bytes = bytes_at(begin, size);
    if (is_depth) {
      bytes = as_pgm(depth_is_raw_ ? bytes : inflated(bytes));
    } else if (color_is_raw_) {
      bytes = fmt::format("P6 {} {} 255\n", color_size_[0], color_size_[1]) + bytes;
    }
  }

 private:
  /// Offsets in the file.
  struct StoredFrame {
    Matrix pose;
    std::uint64_t color, depth, end;
  };

  std::string bytes_at(std::uint64_t offset, std::size_t most) {
    std::string bytes(most, '\0');
    file_.use([&](std::istream& file) {
      file.clear();
      file.seekg(static_cast<std::streamoff>(offset));
      bytes.resize(file.read(bytes.data(), std::ssize(bytes)).gcount());
    });
    return bytes;
  }

  void read_header(std::string_view& rest) {
    if (const auto version = take<std::uint32_t>(rest); version != 4)
      throw Error(fmt::format("its version is {}, but a .sens file has version 4", version));
    take_bytes(rest, take<std::uint64_t>(rest));
    for (const char* name :
         {"ColorIntrinsic", "ColorExtrinsic", "DepthIntrinsic", "DepthExtrinsic"})
      info_ += fmt::format("m_calibration{} = {}\n", name, fmt::join(take<Matrix>(rest), " "));
    const auto [color_coding, depth_coding] = take<std::array<std::int32_t, 2>>(rest);
    if (depth_coding != 0 && depth_coding != 1)
      throw Error("its depth is neither raw nor compressed with zlib");
    color_is_raw_ = color_coding == 0;
    depth_is_raw_ = depth_coding == 0;
    color_size_ = take<std::array<std::uint32_t, 2>>(rest);
    const auto [width, height] = take<std::array<std::uint32_t, 2>>(rest);
    depth_size_ = checked_size(width, height);
    info_ += fmt::format("m_depthWidth = {}\nm_depthHeight = {}\nm_depthShift = {}\n", width,
                         height, take<float>(rest));
  }

  bool add_frame(std::uint64_t offset) {
    const std::string header = bytes_at(offset, kFrameHeaderBytes);
    if (header.size() < kFrameHeaderBytes) return false;
    std::string_view rest = header;
    const auto pose = take<Matrix>(rest);
    const auto [color_time, depth_time, color_bytes, depth_bytes] =
        take<std::array<std::uint64_t, 4>>(rest);
    const std::uint64_t color = offset + kFrameHeaderBytes;
    const std::uint64_t end = color + color_bytes + depth_bytes;
    if (std::max(color_bytes, depth_bytes) > kMaxImageFileBytes || bytes_at(end - 1, 1).empty())
      return false;
    const std::string stem = fmt::format("{}{:06}", kPrefix, frames_.size());
    names.insert(names.end(), {stem + ".depth.pgm", stem + ".pose.txt"});
    if (color_bytes > 0) names.push_back(stem + ".color.jpg");
    frames_.push_back({pose, color, color + color_bytes, end});
    return true;
  }

  [[nodiscard]] std::string inflated(const std::string& packed) const {
    std::string raw(2 * depth_size_.pixels(), '\0');
    uLongf size = raw.size();
    if (uncompress(reinterpret_cast<Bytef*>(raw.data()), &size,
                   reinterpret_cast<const Bytef*>(packed.data()), packed.size()) != Z_OK)
      throw Error("its compressed depth is damaged");
    raw.resize(size);
    return raw;
  }

  [[nodiscard]] std::string as_pgm(std::string raw) const {
    for (std::size_t i = 0; i + 1 < raw.size(); i += 2) std::swap(raw[i], raw[i + 1]);
    return fmt::format("P5 {} {} 65535\n", depth_size_.width, depth_size_.height) + raw;
  }

  PerProcess<std::istream> file_;
  std::string info_;
  bool color_is_raw_ = false;
  bool depth_is_raw_ = false;
  std::array<std::uint32_t, 2> color_size_{};
  Size depth_size_;
  std::vector<StoredFrame> frames_;
};

}  // namespace

std::unique_ptr<Archive> open_sens(const std::string& path) {
  return std::make_unique<Sens>([path] {
    auto file = std::make_unique<std::ifstream>(path, std::ios::binary);
    if (!*file) throw Error("cannot read the file");
    return file;
  });
}

std::unique_ptr<Archive> open_sens_in_memory(std::string_view bytes) {
  return std::make_unique<Sens>(
      [bytes] { return std::make_unique<std::istringstream>(std::string(bytes)); });
}

}  // namespace voxweld::scan_io
