#include "slam/gist_index.hpp"

#include <algorithm>
#include <cstdlib>
#include <queue>
#include <unordered_set>

namespace voxweld::slam {
namespace {

constexpr std::size_t kLinks = 16;
// A search follows so many of the nearest, to get past local minima.
constexpr std::size_t kBeam = 48;
// Each stretch of a scan links mostly with itself, so a search sets out from so many.
constexpr std::size_t kEntries = 32;

int distance(const Gist& a, const Gist& b) {
  int sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += std::abs(a[i] - b[i]);
  return sum;
}

}  // namespace

void GistIndex::add(const Gist& gist) {
  // One that is nearer to a link than to this is reached through that, so links point all ways.
  std::vector<std::size_t> links;
  for (const auto& [apart, number] : search(gist)) {
    const auto leads_there = [&, own = apart, other = number](std::size_t link) {
      return distance(gists_[link], gists_[other]) <= own;
    };
    if (std::ranges::any_of(links, leads_there)) continue;
    links.push_back(number);
    links_[number].push_back(gists_.size());
    if (links.size() == kLinks) break;
  }
  links_.push_back(std::move(links));
  gists_.push_back(gist);
}

std::vector<GistIndex::Neighbour> GistIndex::search(const Gist& gist) const {
  std::vector<Neighbour> compared;
  std::priority_queue<Neighbour> best;
  std::priority_queue<Neighbour, std::vector<Neighbour>, std::greater<>> open;
  std::unordered_set<std::size_t> seen;
  const auto visit = [&](std::size_t number) {
    if (!seen.insert(number).second) return;
    const Neighbour& own = compared.emplace_back(distance(gist, gists_[number]), number);
    if (best.size() == kBeam) {
      if (best.top() < own) return;
      best.pop();
    }
    best.push(own);
    open.push(own);
  };
  for (std::size_t i = 1; i <= kEntries && !gists_.empty(); ++i)
    visit((gists_.size() - 1) * i / kEntries);
  while (!open.empty() && open.top() <= best.top()) {
    const std::size_t number = open.top().second;
    open.pop();
    for (const std::size_t next : links_[number]) visit(next);
  }
  std::ranges::sort(compared);
  return compared;
}

}  // namespace voxweld::slam
