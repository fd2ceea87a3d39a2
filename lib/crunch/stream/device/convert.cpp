#include "crunch/stream/convert.hpp"

#include "crunch/stream/device/queue.hpp"

namespace crunch::stream {
namespace {

using Range = Kokkos::RangePolicy<ExecutionSpace, Kokkos::IndexType<Index>>;

template <class S, class R>
struct Widen {
  const S* in;
  R* out;
  Index stride;

  KOKKOS_FUNCTION void operator()(Index i) const { out[i * stride] = static_cast<R>(value_of(in[i])); }
};

template <class S, class R>
struct Unpack {
  Unpacker<S> unpack;
  Index parts;
  const S* in;
  R* out;
  Index stride;
  Repeated repeated;

  KOKKOS_FUNCTION void operator()(Index i, Index& gaps) const {
    if (unpack(in + i * parts, out + i * parts * stride) && i % repeated.period >= repeated.count) ++gaps;
  }
};

template <class R>
struct Split {
  const Complex<R>* in;
  R* re;
  R* im;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Complex<R> value = in[i];
    re[i] = value.re;
    im[i] = value.im;
  }
};

template <class R, int Parts>
struct CountNonFinite {
  const R* data;

  KOKKOS_FUNCTION void operator()(Index i, Index& count) const {
    // Zero times a finite number is zero, and times anything else is NaN. This needs no branch.
    R probe = 0;
    for (int part = 0; part < Parts; ++part) probe += data[i * Parts + part] * R{0};
    count += probe == 0 ? 0 : 1;
  }
};

template <class S, class R>
Index widen_as(const ExecutionSpace& space, const Unpacking& unpacking, const S* in, Index count, R* out,
               Index stride, Repeated repeated) {
  const Index parts = unpacking.element.parts();
  Index gaps = 0;
  if (unpacking.is_plain()) {
    Kokkos::parallel_for("crunch::widen", Range(space, 0, count * parts), Widen<S, R>{in, out, stride});
  } else {
    Kokkos::parallel_reduce("crunch::unpack", Range(space, 0, count),
                            Unpack<S, R>{Unpacker<S>(unpacking), parts, in, out, stride, repeated}, gaps);
  }
  return gaps;
}

}  // namespace

Index widen(const Queue& queue, const Unpacking& unpacking, const std::byte* in, Index count, Type type,
            std::byte* out, Index stride, Repeated repeated) {
  return with_number(unpacking.element, [&](auto number) {
    const auto* stored = reinterpret_cast<const decltype(number)*>(in);
    return type.is_double ? widen_as(queue.space, unpacking, stored, count, reinterpret_cast<double*>(out),
                                     stride, repeated)
                          : widen_as(queue.space, unpacking, stored, count, reinterpret_cast<float*>(out),
                                     stride, repeated);
  });
}

void set_to_zero(const Queue& queue, std::byte* data, Index bytes) {
  const Kokkos::View<char*, MemorySpace, Kokkos::MemoryUnmanaged> view(reinterpret_cast<char*>(data), bytes);
  Kokkos::deep_copy(queue.space, view, '\0');
}

void split_parts(const Queue& queue, Type type, const std::byte* in, Index count, std::byte* out) {
  with_type(type, [&](auto zero) {
    using R = Real<decltype(zero)>;
    R* re = reinterpret_cast<R*>(out);
    Kokkos::parallel_for("crunch::split", Range(queue.space, 0, count),
                         Split<R>{reinterpret_cast<const Complex<R>*>(in), re, re + count});
  });
}

Index count_non_finite(const Queue& queue, Type type, const std::byte* data, Index count) {
  Index found = 0;
  with_type(type, [&](auto zero) {
    using R = Real<decltype(zero)>;
    Kokkos::parallel_reduce("crunch::count_non_finite", Range(queue.space, 0, count),
                            CountNonFinite<R, sizeof zero / sizeof(R)>{reinterpret_cast<const R*>(data)},
                            found);
  });
  return found;
}

}  // namespace crunch::stream
