#include "device/cpu/memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <string>

#include "voxweld/error.hpp"

namespace voxweld {
namespace {

constexpr std::size_t kHugePage = std::size_t{2} << 20;

/// Lets the system take a piece's whole huge pages if it runs short, until they are next written.
void offer_pages(void* start, std::size_t bytes) {
  if (bytes >= kHugePage) madvise(start, bytes / kHugePage * kHugePage, MADV_FREE);
}

}  // namespace

std::shared_ptr<void> allocate_zeros(std::size_t bytes) {
  if (bytes == 0) return {};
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
  Pieces::node_type piece;
  {
    const std::lock_guard lock(shelf_->mutex);
    auto& pieces = shelf_->by_size;
    if (const auto fit = pieces.lower_bound(bytes);
        fit != pieces.end() && fit->first <= 2 * bytes) {
      piece = pieces.extract(fit);
      shelf_->bytes -= piece.key();
    } else {
      if (fit != pieces.begin() && std::prev(fit)->first > bytes / 2) {
        // Most likely this array's last piece, now outgrown.
        shelf_->drop(std::prev(fit));
      }
      // With room to spare, since a growing map asks for a little more each time.
      const std::size_t room = bytes + bytes / 8;
      piece = pieces.extract(pieces.emplace(room, allocate_zeros(room)));
    }
  }
  void* const data = piece.mapped().get();
  return {data, [home = std::weak_ptr(shelf_), kept = std::move(piece)](void*) mutable {
            if (const std::shared_ptr<Shelf> shelf = home.lock()) shelf->put(std::move(kept));
          }};
}

void Recycler::keep_up_to(std::size_t bytes) {
  const std::lock_guard lock(shelf_->mutex);
  shelf_->limit = std::max(bytes, kLeastLimit);
}

std::size_t Recycler::kept_bytes() const {
  const std::lock_guard lock(shelf_->mutex);
  return shelf_->bytes;
}

void Recycler::Shelf::put(Pieces::node_type piece) {
  const std::lock_guard lock(mutex);
  if (piece.key() > limit) return;
  // The smallest are the likeliest to have been outgrown.
  for (bytes += piece.key(); bytes > limit;) drop(by_size.begin());
  if (bytes > kLeastLimit) offer_pages(piece.mapped().get(), piece.key());
  by_size.insert(std::move(piece));
}

void Recycler::Shelf::drop(Pieces::iterator piece) {
  bytes -= piece->first;
  by_size.erase(piece);
}

}  // namespace voxweld
