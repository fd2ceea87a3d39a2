#include "engine/stream/convert.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "crunch/arrays/copy.hpp"
#include "crunch/team/atomic.hpp"
#include "crunch/team/buffer.hpp"
#include "crunch/team/launch.hpp"
#include "engine/graph/queue.hpp"
#include "engine/stream/device/backend.hpp"

namespace crunch::stream {
namespace {

/// What a body finds at one index: a one or a zero for each of the things that it counts.
template <int Kinds>
using Found = std::array<int, Kinds>;

/// Calls `body(i)` for each index below `count`, and adds what it finds, if anything, to `totals`.
template <class Body>
struct IndexKernel {
  static constexpr int max_lanes = on_gpu ? 256 : 1;
  static constexpr int registers = 40;
  static constexpr Index tile_size = on_gpu ? 8 * max_lanes : 1 << 14;
  using Result = std::invoke_result_t<Body, Index>;

  Body body;
  Index count;
  Index* totals;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const Index first = lanes.team().rank * tile_size;
    const Index end = std::min(first + tile_size, count);
    if constexpr (std::is_void_v<Result>) {
      lanes.each([&](const Worker& lane) CRUNCH_INLINED { run(body, first + lane.rank, end, nullptr); });
    } else {
      // A team adds up its own first. If each lane added to the totals, an array of zeros would take a
      // hundred times as long.
      constexpr int kinds = std::tuple_size_v<Result>;
      int* const of_team = scratch[Slot<int>{}];
      lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
        for_each_index(lane, kinds, [&](int kind) CRUNCH_INLINED { of_team[kind] = 0; });
      });
      lanes.phase([&](const Worker& lane) CRUNCH_INLINED { run(body, first + lane.rank, end, of_team); });
      lanes.each([&](const Worker& lane) CRUNCH_INLINED {
        for_each_index(lane, kinds, [&](int kind) CRUNCH_INLINED {
          if (of_team[kind] > 0) atomic_add(totals + kind, of_team[kind]);
        });
      });
    }
  }

  /// No store can change a copy of the body, so a CPU may vectorise the loop. A copy of a large one would lie
  /// on a GPU's stack, for which the driver then reserves hundreds of megabytes.
  using Local = std::conditional_t<(sizeof(Body) > 512), const Body&, const Body>;

  CRUNCH_INLINE void run(Local local, Index first, Index end, [[maybe_unused]] int* of_team) const {
    if constexpr (std::is_void_v<Result>) {
      for (Index i = first; i < end; i += max_lanes) local(i);
    } else {
      constexpr int kinds = std::tuple_size_v<Result>;
      Result sums{};
      for (Index i = first; i < end; i += max_lanes) {
        const Result found = local(i);
        CRUNCH_UNROLL
        for (int kind = 0; kind < kinds; ++kind) sums[kind] += found[kind];
      }
      CRUNCH_UNROLL
      for (int kind = 0; kind < kinds; ++kind) {
        if (sums[kind] > 0) atomic_add(of_team + kind, sums[kind]);
      }
    }
  }
};

template <class Body>
void launch_indices(const char* label, const Queue& queue, Index count, const Body& body,
                    Index* totals = nullptr) {
  using Kernel = IndexKernel<Body>;
  const int scratch_bytes = totals == nullptr ? 0 : Scratch::alignment;
  launch_teams(label, queue.space, {ceil_div(count, Kernel::tile_size), Kernel::max_lanes, scratch_bytes},
               Kernel{body, count, totals});
}

using Totals = std::array<Index, 3>;

/// Where a GPU counts, set to zero. It lasts until the process ends.
Index* cleared_totals(const Queue& queue) {
  static void* const totals = Kokkos::kokkos_malloc<MemorySpace>("crunch::stream::totals", sizeof(Totals));
  set_to_zero(queue, static_cast<std::byte*>(totals), sizeof(Totals));
  return static_cast<Index*>(totals);
}

template <class Body>
Totals count_indices(const char* label, const Queue& queue, Index count, const Body& body) {
  Totals totals{};
  Index* const counted = on_gpu ? cleared_totals(queue) : totals.data();
  launch_indices(label, queue, count, body, counted);
  download_bytes(queue.space, totals.data(), counted, sizeof totals);
  return totals;
}

struct SetToZero {
  std::byte* data;

  CRUNCH_INLINE void operator()(Index i) const { data[i] = std::byte{}; }
};

template <class S, class R>
struct Widen {
  const S* in;
  R* out;
  Index stride;

  CRUNCH_INLINE void operator()(Index i) const { out[i * stride] = static_cast<R>(value_of(in[i])); }
};

CRUNCH_INLINE bool is_fresh(Index i, const Repeated& repeated) {
  bool is_within = true;
  CRUNCH_UNROLL
  for (const Repeated::Stretch& stretch : repeated.fresh) {
    if (stretch.period > 1)
      is_within &= i % stretch.period >= stretch.first && i % stretch.period < stretch.end;
  }
  return is_within;
}

template <class S, class R>
struct UnpackAndFindGap {
  Unpacker<S> unpack;
  Index parts;
  const S* in;
  R* out;
  Index stride;
  Repeated repeated;

  CRUNCH_INLINE Found<1> operator()(Index i) const {
    return {unpack(in + i * parts, out + i * parts * stride) && is_fresh(i, repeated)};
  }
};

struct MakeTruth {
  const std::uint8_t* in;
  std::uint8_t* out;

  CRUNCH_INLINE void operator()(Index i) const { out[i] = in[i] != 0 ? 1 : 0; }
};

/// `U` is unsigned, since the sign doesn't matter for a copy or for equality.
template <class U>
struct CopyAndFindGap {
  Unpacker<U> unpack;
  const U* in;
  U* out;
  Repeated repeated;

  CRUNCH_INLINE Found<1> operator()(Index i) const {
    out[i] = in[i];
    double unused[2];
    return {unpack(in + i, unused) && is_fresh(i, repeated)};
  }
};

template <class R>
struct Split {
  const Complex<R>* in;
  R* re;
  R* im;

  CRUNCH_INLINE void operator()(Index i) const {
    const Complex<R> value = in[i];
    re[i] = value.re;
    im[i] = value.im;
  }
};

/// Without their signs, the bits of numbers are in the order of their magnitudes, with NaN above infinity.
/// Comparing those takes no branch, and a CPU no extra time for subnormal numbers.
template <class R>
using Bits = std::conditional_t<sizeof(R) == 4, std::int32_t, std::int64_t>;

template <class R>
CRUNCH_INLINE Bits<R> magnitude_bits(R number) {
  Bits<R> bits = 0;
  memcpy(&bits, &number, sizeof bits);
  return bits & std::numeric_limits<Bits<R>>::max();
}

template <class T>
CRUNCH_INLINE Bits<Real<T>> largest_part(const Real<T>* data, Index i) {
  if constexpr (is_complex<T>) {
    const auto re = magnitude_bits(data[2 * i]);
    const auto im = magnitude_bits(data[2 * i + 1]);
    return re > im ? re : im;
  } else {
    return magnitude_bits(data[i]);
  }
}

/// Finds the elements that are non-finite, zero, and zero or subnormal.
template <class T>
struct Classify {
  using R = Real<T>;

  const R* data;

  CRUNCH_INLINE Found<3> operator()(Index i) const {
    const Bits<R> size = largest_part<T>(data, i);
    return {size > magnitude_bits(std::numeric_limits<R>::max()), size == 0,
            size < magnitude_bits(std::numeric_limits<R>::min())};
  }
};

struct FlagTrouble {
  const Outcome* outcomes;
  int* flag;

  CRUNCH_INLINE void operator()(Index i) const {
    if (outcomes[i] != Outcome::done) *flag = 1;
  }
};

/// The addresses travel as the kernel's argument, so that nothing has to be uploaded and waited for.
struct GatherWords {
  /// With the rest, they must fit the 4096 bytes of a kernel's arguments.
  static constexpr Index most = 448;

  const std::uint32_t* words[most];
  std::uint32_t* out;

  CRUNCH_INLINE void operator()(Index i) const { out[i] = *words[i]; }
};

template <class S, class R>
Index widen_as(const Queue& queue, const Unpacking& unpacking, const S* in, Index count, R* out, Index stride,
               Repeated repeated) {
  const Index parts = unpacking.element.parts();
  if (unpacking.is_plain()) {
    launch_indices("crunch::widen", queue, count * parts, Widen<S, R>{in, out, stride});
    return 0;
  }
  return count_indices("crunch::unpack", queue, count,
                       UnpackAndFindGap<S, R>{Unpacker<S>(unpacking), parts, in, out, stride, repeated})[0];
}

}  // namespace

Index widen(const Queue& queue, const Unpacking& unpacking, const std::byte* in, Index count, Type type,
            std::byte* out, Index stride, Repeated repeated) {
  return with_number(unpacking.element, [&](auto number) {
    const auto* stored = reinterpret_cast<const decltype(number)*>(in);
    return type.is_double
               ? widen_as(queue, unpacking, stored, count, reinterpret_cast<double*>(out), stride, repeated)
               : widen_as(queue, unpacking, stored, count, reinterpret_cast<float*>(out), stride, repeated);
  });
}

Index take_exactly(const Queue& queue, const Unpacking& unpacking, const std::byte* in, Index count,
                   Type type, std::byte* out, Repeated repeated) {
  if (type.is_boolean()) {
    launch_indices(
        "crunch::truths", queue, count,
        MakeTruth{reinterpret_cast<const std::uint8_t*>(in), reinterpret_cast<std::uint8_t*>(out)});
    return 0;
  }
  const auto copy_as = [&](auto zero) {
    using U = decltype(zero);
    const CopyAndFindGap<U> body{Unpacker<U>(unpacking), reinterpret_cast<const U*>(in),
                                 reinterpret_cast<U*>(out), repeated};
    return count_indices("crunch::count_gaps", queue, count, body)[0];
  };
  if (type.bytes() <= 2) return type.bytes() == 1 ? copy_as(std::uint8_t{}) : copy_as(std::uint16_t{});
  return type.bytes() == 4 ? copy_as(std::uint32_t{}) : copy_as(std::uint64_t{});
}

void set_to_zero(const Queue& queue, std::byte* data, Index bytes) {
  launch_indices("crunch::set_to_zero", queue, bytes, SetToZero{data});
}

void copy_part(const Queue& queue, Type type, std::byte* in, const Shape& shape, const Region& part,
               std::byte* out) {
  const Shape strides = dense_strides(shape);
  copy_array(queue.space, {in + offset_of(part.start, strides) * type.bytes(), type, part.count, strides},
             {out, type, part.count, dense_strides(part.count)});
}

void paste_part(const Queue& queue, Type type, std::byte* in, const Shape& shape, const Region& part,
                std::byte* out) {
  const Shape strides = dense_strides(shape);
  copy_array(queue.space, {in, type, part.count, dense_strides(part.count)},
             {out + offset_of(part.start, strides) * type.bytes(), type, part.count, strides});
}

void split_parts(const Queue& queue, Type type, const std::byte* in, Index count, std::byte* out) {
  with_type(type, [&](auto zero) {
    using R = Real<decltype(zero)>;
    R* re = reinterpret_cast<R*>(out);
    launch_indices("crunch::split", queue, count,
                   Split<R>{reinterpret_cast<const Complex<R>*>(in), re, re + count});
  });
}

Census take_census(const Queue& queue, Type type, const std::byte* data, Index count) {
  if (!type.is_floating()) return {};
  const auto [non_finite, zero, below_normal] = with_type(type, [&]<class T>(T /*zero*/) {
    return count_indices("crunch::census", queue, count, Classify<T>{reinterpret_cast<const Real<T>*>(data)});
  });
  return {non_finite, zero, below_normal - zero};
}

bool are_all_done(const Queue& queue, const Outcome* outcomes, Index count) {
  if (!on_gpu) return std::count(outcomes, outcomes + count, Outcome::done) == count;
  // The kernel writes it across the bus, so no copy has to follow. It lasts until the process ends.
  static int* const flag =
      static_cast<int*>(Kokkos::kokkos_malloc<backend::PinnedSpace>("crunch::stream::trouble", sizeof(int)));
  *flag = 0;
  launch_indices("crunch::flag_trouble", queue, count, FlagTrouble{outcomes, flag});
  wait_for(queue.space);
  return *flag == 0;
}

void gather_words(const Queue& queue, std::span<const std::uint32_t* const> words, std::uint32_t* out) {
  for (Index first = 0; first < std::ssize(words); first += GatherWords::most) {
    const Index count = std::min<Index>(std::ssize(words) - first, +GatherWords::most);
    GatherWords gather{{}, out + first};
    std::copy_n(words.data() + first, count, gather.words);
    launch_indices("crunch::gather_words", queue, count, gather);
  }
}

}  // namespace crunch::stream
