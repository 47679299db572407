#include "slam/gist_index.hpp"

#include <cstdlib>
#include <queue>
#include <set>
#include <unordered_set>

namespace voxweld::slam {
namespace {

constexpr std::size_t kLinks = 10;
// A search keeps so many more than it is asked for, to get past local minima.
constexpr std::size_t kSpare = 24;

int distance(const Gist& a, const Gist& b) {
  int sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += std::abs(a[i] - b[i]);
  return sum;
}

}  // namespace

void GistIndex::add(const Gist& gist) {
  links_.push_back(nearest(gist, kLinks).numbers);
  for (const std::size_t other : links_.back()) links_[other].push_back(gists_.size());
  gists_.push_back(gist);
}

GistIndex::Neighbours GistIndex::nearest(const Gist& gist, std::size_t count) const {
  using Ranked = std::pair<int, std::size_t>;
  std::set<Ranked> best;
  std::priority_queue<Ranked, std::vector<Ranked>, std::greater<>> open;
  std::unordered_set<std::size_t> seen;
  const auto visit = [&](std::size_t number) {
    if (!seen.insert(number).second) return;
    const Ranked ranked{distance(gist, gists_[number]), number};
    if (best.size() == count + kSpare) {
      if (*best.rbegin() < ranked) return;
      best.erase(std::prev(best.end()));
    }
    best.insert(ranked);
    open.push(ranked);
  };
  // Each stretch of the scan links mostly with itself, so the search sets out from several.
  constexpr std::size_t kEntries = 32;
  for (std::size_t i = 1; i <= kEntries && !gists_.empty(); ++i)
    visit((gists_.size() - 1) * i / kEntries);
  while (!open.empty() && open.top() <= *best.rbegin()) {
    const std::size_t number = open.top().second;
    open.pop();
    for (const std::size_t next : links_[number]) visit(next);
  }
  Neighbours found{{}, seen.size()};
  for (const auto& [apart, number] : best) {
    if (found.numbers.size() < count) found.numbers.push_back(number);
  }
  return found;
}

}  // namespace voxweld::slam
