#include "meshing/neighbourhood.hpp"

#include <algorithm>

namespace voxweld {

Neighbourhood::Neighbourhood(std::span<const BlockKey> listed) {
  keys.assign(listed.begin(), listed.end());
  // One axis at a time, which keeps the list short.
  for (const Vec3i& axis : {Vec3i{1, 0, 0}, Vec3i{0, 1, 0}, Vec3i{0, 0, 1}}) {
    for (std::size_t i = keys.size(); i-- > 0;) {
      for (const Vec3i& next : {block_at(keys[i]) - axis, block_at(keys[i]) + axis}) {
        if (within_limits(next)) keys.push_back(key_of(next));
      }
    }
    std::sort(keys.begin(), keys.end());
    keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  }
  is_listed.resize(keys.size() + 1);
  for (const BlockKey key : listed) {
    is_listed[std::lower_bound(keys.begin(), keys.end(), key) - keys.begin()] = 1;
  }
}

}  // namespace voxweld
