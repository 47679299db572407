#include "slam/frame_store.hpp"

#include "core/extent.hpp"
#include "slam/thresholds.hpp"
#include "voxweld/error.hpp"

namespace voxweld::slam {
namespace {

constexpr std::size_t kBuffers = 2 * FrameStore::kBacklog + Limits::kLostFrames;

}  // namespace

FrameStore::FrameStore(engine::Device& device, int threads, std::size_t max_bytes,
                       const std::filesystem::path& spill_folder)
    : device_(device), max_bytes_(max_bytes), file_(spill_folder), workers_(threads) {}

std::shared_ptr<unsigned char> FrameStore::take_buffer(std::size_t size) {
  const bool has_grown = size > buffers_->size;
  if (has_grown) buffers_ = std::make_shared<Buffers>();
  const std::lock_guard lock(buffers_->mutex);
  auto& spare = buffers_->spare;
  if (has_grown) buffers_->size = size;
  if (spare.empty()) {
    const std::size_t count = has_grown ? kBuffers : 1;
    const auto slab =
        std::make_shared<Array<unsigned char>>(device_.host_memory(count * buffers_->size));
    for (std::size_t i = 0; i < count; ++i)
      spare.emplace_back(slab, slab->data() + i * buffers_->size);
  }
  const std::shared_ptr<unsigned char> buffer = std::move(spare.back());
  spare.pop_back();
  return {buffer.get(), [buffer, home = buffers_](unsigned char*) {
            const std::lock_guard returning(home->mutex);
            home->spare.push_back(buffer);
          }};
}

HeldFrame FrameStore::add(const CheckedFrame& frame) {
  if (entries_.size() >= kBacklog) {
    const Packed& done = entries_[entries_.size() - kBacklog].packed.get();
    if (done.spill_failure) std::rethrow_exception(done.spill_failure);
  }
  CheckedFrame copy = frame;
  const std::pair<const char*, ImageView*> images[] = {
      {"depth", &copy.depth}, {"weight", &copy.weight}, {"color", &copy.color}};
  std::size_t size = 0;
  for (const auto& [name, image] : images) size += image->empty() ? 0 : Extent(*image).room();
  const auto buffer = take_buffer(std::max(size, unpacked_size(frame)));
  unsigned char* to = buffer.get();
  for (const auto& [name, image] : images) {
    if (image->empty()) continue;
    const Extent extent(*image);
    device_.copy_to_host(name, *image, frame.cuda_stream, to + extent.skew());
    image->data = to + extent.skew() + extent.before;
    image->memory = Memory::host;
    to += extent.room();
  }
  HeldFrame held{copy, buffer};
  entries_.push_back(
      {workers_.submit([this, held] { return pack(held.frame); }).share(), unpacked_size(frame)});
  return held;
}

FrameStore::Packed FrameStore::pack(const CheckedFrame& frame) {
  Packed packed{pack_frame(frame), 0, 0, nullptr};
  packed.size = packed.bytes.size();
  if (memory_bytes_.fetch_add(packed.size) + packed.size <= max_bytes_) return packed;
  try {
    packed.offset = file_.append(packed.bytes);
    packed.bytes = Bytes();
    memory_bytes_ -= packed.size;
  } catch (const Error&) {
    packed.spill_failure = std::current_exception();
  }
  return packed;
}

std::future<HeldFrame> FrameStore::fetch(std::size_t number) {
  const Entry& entry = entries_.at(number);
  return workers_.submit([this, stored = entry.packed, buffer = take_buffer(entry.unpacked_size)] {
    const Packed& packed = stored.get();
    Bytes spilled(packed.size - packed.bytes.size());
    file_.read(packed.offset, spilled);
    return HeldFrame{unpack_frame(spilled.empty() ? packed.bytes : spilled, buffer.get()), buffer};
  });
}

}  // namespace voxweld::slam
