#pragma once

#include "crunch/scan/lines.hpp"
#include "team/samples.hpp"

namespace crunch::test {

/// The times from `first` to `end` of an array of `lines`.
template <class T>
std::vector<T> times_between(const std::vector<T>& all, LineLayout lines, Index first, Index end) {
  const Index times = std::ssize(all) / lines.count();
  std::vector<T> part;
  for (Index outer = 0; outer < lines.outer; ++outer) {
    const auto row = all.begin() + outer * times * lines.inner;
    part.insert(part.end(), row + first * lines.inner, row + end * lines.inner);
  }
  return part;
}

}  // namespace crunch::test
