#pragma once

#include <cstring>

#include "tracking/residuals.hpp"

namespace voxweld {

/// Collects residuals one by one, and adds them to the normal equations four at a time.
class TermBatch {
 public:
  void operator()(const Term<float>& term) {
    const float fields[kFields] = {term.point.x,     term.point.y,     term.point.z,
                                   term.direction.x, term.direction.y, term.direction.z,
                                   term.residual,    term.weight};
    for (int i = 0; i < kFields; ++i) waiting_[i][size_] = fields[i];
    if (++size_ == kCapacity) flush();
  }

  void add_to(Sums& sums) {
    flush();
    for (int i = 0; i < kTermSums; ++i) {
      sums[i] += (sums_[i][0] + sums_[i][1]) + (sums_[i][2] + sums_[i][3]);
    }
  }

 private:
  // The same width on every instruction set, so that they all round alike.
  static constexpr int kWidth = 4;
  static constexpr int kCapacity = 64;
  static constexpr int kFields = sizeof(Term<float>) / sizeof(float);
  using Floats [[gnu::vector_size(kWidth * sizeof(float))]] = float;

  void flush() {
    while (size_ % kWidth != 0) {
      for (auto& field : waiting_) field[size_] = 0;
      ++size_;
    }
    for (int first = 0; first < size_; first += kWidth) {
      const auto field = [&](int i) {
        Floats values;
        std::memcpy(&values, &waiting_[i][first], sizeof values);
        return values;
      };
      const Term<Floats> term{
          {field(0), field(1), field(2)}, {field(3), field(4), field(5)}, field(6), field(7)};
      term.add_to(sums_);
    }
    size_ = 0;
  }

  Floats sums_[kTermSums]{};
  float waiting_[kFields][kCapacity];
  int size_ = 0;
};

}  // namespace voxweld
