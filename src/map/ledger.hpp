#pragma once

#include <cstdint>
#include <set>
#include <vector>

namespace voxweld {

/// Stands for all that decides what a frame adds to a map's geometry.
using Fingerprint = std::uint64_t;

/// The frames that a map can give back exactly.
class Ledger {
 public:
  void add(Fingerprint frame) {
    frames_.insert(frame);
    latest_ = frame;
  }
  void remove(Fingerprint frame) {
    if (const auto entry = frames_.find(frame); entry != frames_.end()) frames_.erase(entry);
  }
  /// Call when voxels lose weight other than by removal: no frame is then known to be whole.
  void clear() { frames_.clear(); }

  [[nodiscard]] std::size_t count(Fingerprint frame) const { return frames_.count(frame); }
  [[nodiscard]] std::vector<Fingerprint> sorted() const { return {frames_.begin(), frames_.end()}; }
  /// The last that was added, even if it is no longer listed.
  [[nodiscard]] Fingerprint latest() const { return latest_; }

 private:
  std::multiset<Fingerprint> frames_;
  Fingerprint latest_ = 0;
};

}  // namespace voxweld
