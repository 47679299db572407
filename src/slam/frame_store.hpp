// Keeps a live camera's frames, so that they can be fused again.
#pragma once

#include <deque>

#include "engine/device.hpp"
#include "slam/frame_codec.hpp"
#include "slam/held_frame.hpp"
#include "slam/spill_file.hpp"
#include "slam/workers.hpp"

namespace voxweld::slam {

/// Compresses on threads of its own. One thread at a time calls it. The device is for it alone.
class FrameStore {
 public:
  /// A camera that is this many frames ahead of the compression waits for it. So many fetched
  /// frames can be held too, without asking for more memory.
  static constexpr std::size_t kBacklog = 12;

  /// Past `max_bytes`, compressed frames go to a file in the folder.
  FrameStore(engine::Device& device, int threads, std::size_t max_bytes,
             const std::filesystem::path& spill_folder);

  /// Gives the frame the next number, and returns a copy on the host. Once the file has failed, it
  /// throws that error instead, and the frames before can still be fetched.
  HeldFrame add(const CheckedFrame& frame);
  std::future<HeldFrame> fetch(std::size_t number);

  [[nodiscard]] std::size_t memory_bytes() const { return memory_bytes_; }

 private:
  struct Packed {
    /// Empty if they are in the file.
    Bytes bytes;
    std::size_t offset, size;
    std::exception_ptr spill_failure;
  };
  struct Entry {
    std::shared_future<Packed> packed;
    std::size_t unpacked_size;
  };
  /// Pinning memory takes longer than a frame, so it is used again and again.
  struct Buffers {
    std::mutex mutex;
    std::size_t size = 0;
    std::vector<std::shared_ptr<unsigned char>> spare;
  };

  std::shared_ptr<unsigned char> take_buffer(std::size_t size);
  Packed pack(const CheckedFrame& frame);

  engine::Device& device_;
  std::size_t max_bytes_;
  std::atomic<std::size_t> memory_bytes_ = 0;
  SpillFile file_;
  std::shared_ptr<Buffers> buffers_ = std::make_shared<Buffers>();
  std::deque<Entry> entries_;
  /// Last, so that its tasks end before what they use.
  Workers workers_;
};

}  // namespace voxweld::slam
