#include "crunch/arrays/cpu/loops.hpp"

#include "crunch/arrays/detail/operator.hpp"

namespace crunch::detail::arrays {
namespace {

/// GCC vectorises a complex number only if it is moved part by part.
template <class T>
CRUNCH_INLINE T element_at(const void* array, Index i) {
  const auto* const parts = static_cast<const Real<T>*>(array);
  if constexpr (is_complex<T>) {
    return {parts[2 * i], parts[2 * i + 1]};
  } else {
    return parts[i];
  }
}

template <int Code>
void plain_loop(const void* a, const void* b, const void* condition, void* result, int granules) {
  using In = typename Operator<Code>::In;
  using Out = typename Operator<Code>::Out;
  constexpr int arity = Operator<Code>::arity;
  auto* const parts = static_cast<Real<Out>*>(result);
  const Index count = Index{granules} * loop_granule;
#ifndef __clang__
#pragma GCC ivdep
#endif
  for (Index i = 0; i < count; ++i) {
    const Out value = Operator<Code>::of(element_at<In>(a, i), element_at<In>(arity > 1 ? b : a, i),
                                         arity > 2 && element_at<u8>(condition, i) != 0);
    if constexpr (is_complex<Out>) {
      parts[2 * i] = value.re;
      parts[2 * i + 1] = value.im;
    } else {
      parts[i] = value;
    }
  }
}

template <int... Code>
std::array<Loop, sizeof...(Code)> all_loops(std::integer_sequence<int, Code...> /*unused*/) {
  std::array<Loop, sizeof...(Code)> loops{plain_loop<Code>...};
  for (std::size_t code = 0; code < loops.size(); ++code) {
    if (const Loop faster = vector_loop_of(operations.entries[code])) loops[code] = faster;
  }
  return loops;
}

}  // namespace

Loop loop_of(int code) {
  static const auto loops = all_loops(std::make_integer_sequence<int, operations.count>{});
  return loops[code];
}

}  // namespace crunch::detail::arrays
