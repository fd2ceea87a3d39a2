#include "base/sys/strided_copy.hpp"

#include <cstring>

#include "base/layout/region.hpp"

namespace crunch::sys {
namespace {

/// With `Bytes` known to the compiler, a run is one load and one store rather than a call.
template <Index Bytes>
void copy_runs(const std::byte* from, Index from_stride, std::byte* to, Index to_stride, Index runs,
               Index bytes) {
  for (Index i = 0; i < runs; ++i) {
    std::memcpy(to + i * to_stride, from + i * from_stride, Bytes ? Bytes : bytes);
  }
}

auto run_copier(Index bytes) {
  switch (bytes) {
    case 2:
      return copy_runs<2>;
    case 4:
      return copy_runs<4>;
    case 8:
      return copy_runs<8>;
    case 16:
      return copy_runs<16>;
    default:
      return copy_runs<0>;
  }
}

}  // namespace

Shape byte_strides(const Shape& shape, Index element_bytes) {
  Shape strides = dense_strides(shape);
  for (Index& stride : strides) stride *= element_bytes;
  return strides;
}

void strided_copy(const std::byte* from, const Shape& from_strides, std::byte* to, const Shape& to_strides,
                  Shape count, Index element_bytes) {
  if (element_count(count) == 0) return;
  Index run = element_bytes;
  while (!count.empty()) {
    const auto last = count.size() - 1;
    if (count[last] > 1 && (from_strides[last] != run || to_strides[last] != run)) break;
    run *= count[last];
    count.pop_back();
  }
  if (count.empty()) {
    std::memcpy(to, from, run);
    return;
  }
  const auto copy = run_copier(run);
  const auto inner = count.size() - 1;
  Shape outer(inner, 0);
  do {
    copy(from + offset_of(outer, from_strides), from_strides[inner], to + offset_of(outer, to_strides),
         to_strides[inner], count[inner], run);
  } while (advance(outer, count));
}

}  // namespace crunch::sys
