#include "files/arrays/readable.hpp"

#include <algorithm>

#include "base/sys/strided_copy.hpp"
#include "base/sys/thread_pool.hpp"

namespace crunch::h5 {

void Readable::expect(const Region& region, const ReadBudget& budget, const Shape& overlap) {
  expected_start_ = region.start;
  overlap_ = overlap;
  prepare(region, budget);
}

void Readable::read(const Region& region, std::byte* out, sys::ThreadPool& pool) const {
  if (region.size() == 0) return;
  Region fresh = region;
  for (std::size_t axis = 0; axis < overlap_.size(); ++axis) {
    if (region.start[axis] == expected_start_[axis]) continue;
    const Index repeated = std::min(overlap_[axis], region.count[axis]);
    fresh.start[axis] += repeated;
    fresh.count[axis] -= repeated;
  }
  serve({select(region), select(fresh), out, sys::byte_strides(region.count, element().bytes())}, pool);
}

std::vector<c128> Readable::values(const Region& region) const {
  sys::ThreadPool this_thread(1);
  const Index parts = element().parts();
  const bool has_pairs = parts > unpacking().element.parts();
  std::vector<std::byte> stored(region.size() * element().bytes());
  read(region, stored.data(), this_thread);

  std::vector<c128> values(region.size());
  with_number(element(), [&]<class S>(S) {
    const Unpacker<S> unpack(unpacking());
    const auto* in = reinterpret_cast<const S*>(stored.data());
    for (c128& value : values) {
      double numbers[3]{};
      unpack(in, numbers);
      if (has_pairs) unpack(in + 1, numbers + 1);
      value = {numbers[0], numbers[1]};
      in += parts;
    }
  });
  return values;
}

}  // namespace crunch::h5
