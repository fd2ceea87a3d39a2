#include "crunch/arrays/detail/formulas.hpp"
#include "crunch/arrays/detail/map.hpp"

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

template <Function F, class In, class Out>
void loop(const void* a, const void* b, const void* c, void* result, int granules) {
  auto* const parts = static_cast<Real<Out>*>(result);
  const Index count = Index{granules} * loop_granule;
#ifndef __clang__
#pragma GCC ivdep
#endif
  for (Index i = 0; i < count; ++i) {
    const Out value =
        scalar_cast<Out>(formula<F>(element_at<In>(a, i), element_at<In>(b, i), element_at<In>(c, i)));
    if constexpr (is_complex<Out>) {
      parts[2 * i] = value.re;
      parts[2 * i + 1] = value.im;
    } else {
      parts[i] = value;
    }
  }
}

}  // namespace

FunctionLoop function_loop(const Map& map) {
  FunctionLoop found = nullptr;
  with_signature(map.in, map.out, map.arity, [&]<class In, class Out, class Arity>(In, Out, Arity) {
    with_function<In, Out, Arity::value>(map.function, [&]<class F>(F) { found = loop<F::value, In, Out>; });
  });
  return found;
}

}  // namespace crunch::detail::arrays
