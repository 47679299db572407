#include "backend/cpu/memory.hpp"

#include <sys/mman.h>

#include <cstdlib>
#include <string>

#include "voxweld/error.hpp"

namespace voxweld {
namespace {

// Enough for a room's mesh and the scratch arrays behind it.
constexpr std::size_t kShelfBytes = std::size_t{64} << 20;

}  // namespace

std::shared_ptr<void> allocate_zeros(std::size_t bytes) {
  if (bytes == 0) return {};
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  constexpr std::size_t kCacheLine = 64;
  const std::size_t alignment = bytes >= kHugePage ? kHugePage : kCacheLine;
  // A large calloc takes no memory until it is touched, so room to grow into is free.
  std::size_t space = bytes + alignment;
  void* start = std::calloc(space, 1);
  if (start == nullptr) {
    throw OutOfMemory("the host has no memory for " + std::to_string(bytes) + " more bytes");
  }
  std::shared_ptr<void> owner(start, [](void* memory) { std::free(memory); });
  std::align(alignment, bytes, start, space);
#ifdef MADV_HUGEPAGE
  // A block is a page of its own, so with small pages every block would miss the TLB.
  if (alignment == kHugePage) madvise(start, bytes, MADV_HUGEPAGE);
#endif
  return {std::move(owner), start};
}

std::shared_ptr<void> Recycler::take(std::size_t bytes) {
  if (bytes == 0) return {};
  // A node, so that giving it back allocates nothing.
  decltype(Shelf::by_size)::node_type piece;
  {
    const std::lock_guard lock(shelf_->mutex);
    auto& pieces = shelf_->by_size;
    if (const auto fit = pieces.lower_bound(bytes);
        fit != pieces.end() && fit->first <= 2 * bytes) {
      piece = pieces.extract(fit);
      shelf_->bytes -= piece.key();
    } else {
      // With room to spare, since a growing map asks for a little more each time.
      const std::size_t room = bytes + bytes / 8;
      piece = pieces.extract(pieces.emplace(room, allocate_zeros(room)));
    }
  }
  void* const data = piece.mapped().get();
  return {data, [home = std::weak_ptr(shelf_), kept = std::move(piece)](void*) mutable {
            const std::shared_ptr<Shelf> shelf = home.lock();
            if (!shelf || kept.key() > kShelfBytes) return;
            const std::lock_guard lock(shelf->mutex);
            auto& pieces = shelf->by_size;
            // The smallest are the likeliest to have been outgrown.
            for (shelf->bytes += kept.key(); shelf->bytes > kShelfBytes;
                 pieces.erase(pieces.begin())) {
              shelf->bytes -= pieces.begin()->first;
            }
            pieces.insert(std::move(kept));
          }};
}

}  // namespace voxweld
