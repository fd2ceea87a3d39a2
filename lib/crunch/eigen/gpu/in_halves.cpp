#include "crunch/eigen/detail/in_halves.hpp"

#include "crunch/eigen/gpu/team_merges.hpp"
#include "crunch/eigen/gpu/team_reduction.hpp"
#include "crunch/team/detail/batch.hpp"
#include "crunch/team/detail/instructions/read_only.hpp"
#include "crunch/team/detail/instructions/warp.hpp"

namespace crunch::eigen {
// In an unnamed namespace, nvcc would call the members that only a concept reads unused.
namespace halves_kernels {

/// What the three kernels are handed.
template <class T>
struct HalvesWork {
  using R = Real<T>;
  enum Operand { in_a, in_values, in_vectors, in_outcomes, in_work, operand_count };

  /// The work space of one matrix.
  struct Item {
    R* matrices;
    Diagonals<R> t;
    /// For each eigenvalue in rising order, its column among the real vectors.
    R* columns;
    /// What the matrix was divided by.
    R* unit;
    T* taus;
    Columns<T> reflectors;
  };

  HalvesPlan plan;
  std::byte* work;
  const T* a;
  R* values;
  T* vectors;
  Outcome* outcomes;
  std::array<Index, 2> a_strides;
  Index value_stride;
  std::array<Index, 2> vector_strides;
  /// The least values, which nobody wants.
  int skipped;
  Batch<operand_count> batch;

  [[nodiscard]] CRUNCH_INLINE Item item_at(const Offsets<operand_count>& at) const {
    const int pitch = plan.pitch();
    R* const reals = reinterpret_cast<R*>(work + at[in_work] * plan.item_bytes(sizeof(R), sizeof(T)));
    R* const lines = reals + 3 * plan.n * pitch;
    T* const elements = reinterpret_cast<T*>(reals + plan.reals());
    return {reals,
            {lines, lines + pitch, plan.n},
            lines + 2 * pitch,
            lines + 3 * pitch,
            elements,
            {elements + pitch, pitch, plan.n, warp_lanes}};
  }
};

/// Fills both triangles of `a` from `load(i, j)` of the lower, as `team_eigh` does.
template <class Crew, class T, class Load>
CRUNCH_INLINE void load_hermitian(const Crew& crew, const Divisor& order, bool down, const Columns<T>& a,
                                  const Load& load) {
  for_each_element(
      crew, order, order, down, [&](int i, int j) CRUNCH_INLINED { return j <= i ? load(i, j) : T{}; },
      [&](int i, int j, const T& element) CRUNCH_INLINED {
        // The imaginary part of a diagonal counts for nothing, unless it isn't finite.
        if (j == i) a[j][i] = scalar_cast<T>(mul_add(peak_of(element), Real<T>(0), real_part(element)));
        if (j < i) a[j][i] = element, a[i][j] = conj(element);
      });
  crew.barrier();
}

template <class T, bool InScratch>
struct ReductionKernel {
  static constexpr int max_lanes = max_team_lanes;
  static constexpr bool large_scratch = true;
  static constexpr int registers = sizeof(T) == 4 ? 64 : 128;

  HalvesWork<T> all;
  Divisor order;
  Divisor row_lanes;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const int n = all.plan.n;
    const auto at = all.batch(lanes.team().rank);
    const auto item = all.item_at(at);
    T* const lines = scratch[Slot<T>{}];
    const Columns<T> a =
        InScratch ? Columns<T>{lines + all.plan.vector_elements(), n | 1, n, warp_lanes} : item.reflectors;
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      if (!CRUNCH_ON_DEVICE && lane.rank > 0) return;
      const Lockstep<> team(lane, all.plan.machine.lane_order);
      load_hermitian(team, order, all.a_strides[0] < all.a_strides[1], a, [&](int i, int j) CRUNCH_INLINED {
        return all.a[at[all.in_a] + i * all.a_strides[0] + j * all.a_strides[1]];
      });
      const auto unit = normalise(team, a, n, reinterpret_cast<Real<T>*>(lines));
      team.single([&]() CRUNCH_INLINED { *item.unit = unit.value; });
    });
    FusedReduction<T>(a, item.reflectors, item.t, item.taus, all.plan.groups, lines)
        .run(lanes, row_lanes, all.plan.machine.lane_order);
  }
};

template <class T>
struct MergesKernel {
  using R = Real<T>;
  static constexpr int max_lanes = max_team_lanes;
  static constexpr bool large_scratch = true;
  static constexpr int registers = 128;

  HalvesWork<T> all;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const auto at = all.batch(lanes.team().rank);
    const auto item = all.item_at(at);
    const Merges<R> merges(item.t, item.matrices, all.plan.pitch(), scratch);
    merges.run(lanes);
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      const int j = lane.rank;
      if (j >= all.plan.n) return;
      const bool is_good = Unit<R>{*item.unit}.is_finite();
      const int place =
          as_index(place_among(all.plan.n, j, [&](int i) CRUNCH_INLINED { return merges.value(i); }));
      item.columns[place] = static_cast<R>(j);
      if (j == 0) all.outcomes[at[all.in_outcomes]] = is_good ? Outcome::done : Outcome::failed;
      if (place < all.skipped) return;
      all.values[at[all.in_values] + (place - all.skipped) * all.value_stride] =
          result_or_nan(is_good, static_cast<R>(merges.value(j)) * *item.unit);
    });
  }
};

/// A crew keeps one vector in registers while it applies all reflectors to it. A matrix takes several teams.
template <class T>
struct BackKernel {
  static constexpr int max_lanes = 128;
  static constexpr int registers = sizeof(T) == 4 ? 72 : sizeof(T) == 8 ? 128 : 255;
  /// A lane's elements, which lie a crew apart.
  static constexpr int length = largest_gpu_order / warp_lanes;

  HalvesWork<T> all;
  Crews crews;
  Divisor teams_of_item;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const int n = all.plan.n;
    const auto [number, band] = teams_of_item.divide(lanes.team().rank);
    const auto at = all.batch(number);
    const auto item = all.item_at(at);
    const int first = all.skipped + band * crews.count;
    const Columns<T> staged{scratch[Slot<T>{}], crews.pitch, n, crews.size.value()};
    Private<Vector, max_lanes> vectors;
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      const int place = std::min(first + crews.size.divide(lane.rank).quotient, n - 1);
      const Real<T>* const real = item.matrices + static_cast<int>(item.columns[place]) * all.plan.pitch();
      for_each_own(lane, [&](int e, int i)
                             CRUNCH_INLINED { vectors[lane].x[e] = scalar_cast<T>(i < n ? real[i] : 0); });
    });
    CRUNCH_ROLLED
    for (int k = n - 1; k > 0; --k)
      reflect(lanes, item.reflectors[k - 1], k, read_only(item.taus + k), vectors);
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      T* const own = staged[crews.size.divide(lane.rank).quotient];
      for_each_own(lane, [&](int e, int i) CRUNCH_INLINED {
        if (i < n) own[i] = vectors[lane].x[e];
      });
    });
    for_each_crew(lanes, crews, all.plan.machine.lane_order,
                  [&](const Lockstep<>& crew, int own) CRUNCH_INLINED { fix_phase(crew, staged[own], n); });
    lanes.barrier();
    const bool is_good = Unit<Real<T>>{*item.unit}.is_finite();
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      const int j = lane.rank % crews.count;
      T* const to = all.vectors + at[all.in_vectors] + (first + j - all.skipped) * all.vector_strides[1];
      for (int i = lane.rank / crews.count; i < n && first + j < n; i += crews.size.value())
        to[i * all.vector_strides[0]] = result_or_nan(is_good, staged[j][i]);
    });
  }

 private:
  struct Vector {
    T x[length];
    T v[length];
    T product;
  };

  /// Calls `body(e, i)` for the lane's element e, which is row i, from the last up to about row `least`.
  template <class Body>
  CRUNCH_INLINE void for_each_own(const Worker& lane, const Body& body, int least = 0) const {
    const int size = crews.size.value();
    CRUNCH_UNROLL
    for (int e = length - 1; e >= 0; --e) {
      if (e % 4 == 3 && (e + 1) * size <= least) break;
      body(e, e * size + (lane.rank & (size - 1)));
    }
  }

  CRUNCH_INLINE void reflect(const Lanes& lanes, const T* v, int k, const T& tau,
                             Private<Vector, max_lanes>& vectors) const {
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      Vector& own = vectors[lane];
      for_each_own(
          lane,
          [&](int e, int i) CRUNCH_INLINED { own.v[e] = i >= k && i < all.plan.n ? read_only(v + i) : T{}; },
          k);
      T sums[2] = {};
      for_each_own(
          lane,
          [&](int e, int /*i*/)
              CRUNCH_INLINED { sums[e % 2] = mul_add(conj(own.v[e]), own.x[e], sums[e % 2]); },
          k);
      own.product = sums[0] + sums[1];
    });
    CRUNCH_ROLLED
    for (int half = crews.size.value() / 2; half > 0; half /= 2) {
      shuffle(
          lanes, [&](const Worker& lane) CRUNCH_INLINED { return vectors[lane].product; },
          [&](const Worker& lane) CRUNCH_INLINED { return lane.rank % warp_lanes ^ half; },
          [&](const Worker& lane, const T& other)
              CRUNCH_INLINED { vectors[lane].product = vectors[lane].product + other; });
    }
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      Vector& own = vectors[lane];
      const T amount = tau * own.product;
      for_each_own(
          lane, [&](int e, int /*i*/) CRUNCH_INLINED { own.x[e] = mul_sub(amount, own.v[e], own.x[e]); }, k);
    });
  }
};

template <class T>
void launch_kernels(const ExecutionSpace& space, const HalvesWork<T>& all) {
  const HalvesPlan& plan = all.plan;
  const LaneOrder order = plan.machine.lane_order;
  const int n = plan.n;
  const int row_lanes = round_up(n, warp_lanes);
  const int elements = plan.vector_elements() + (plan.in_scratch ? n * (n | 1) : 0);
  const Launch reduction{all.batch.count, plan.groups * row_lanes, elements * int{sizeof(T)}, order};
  if (plan.in_scratch) {
    launch_teams("crunch::eigh::reduce", space, reduction,
                 ReductionKernel<T, true>{all, Divisor(n), Divisor(row_lanes)});
  } else {
    launch_teams("crunch::eigh::reduce", space, reduction,
                 ReductionKernel<T, false>{all, Divisor(n), Divisor(row_lanes)});
  }
  launch_teams("crunch::eigh::merge", space,
               {all.batch.count, row_lanes, Merges<Real<T>>::scratch_bytes(n), order}, MergesKernel<T>{all});
  if (all.vectors == nullptr || all.skipped == n) return;
  using Back = BackKernel<T>;
  const auto size = static_cast<int>(std::bit_ceil(static_cast<unsigned>(ceil_div(n, Back::length))));
  const Crews crews{Divisor(size), Back::max_lanes / size, n | 1};
  const int teams = ceil_div(n - all.skipped, crews.count);
  launch_teams(
      "crunch::eigh::turn_back", space,
      {Index{all.batch.count} * teams, Back::max_lanes, crews.count * crews.pitch * int{sizeof(T)}, order},
      Back{all, crews, Divisor(teams)});
}

}  // namespace halves_kernels

template <class T>
void launch_in_halves(const ExecutionSpace& space, const HalvesPlan& plan, std::byte* work,
                      const Strided<const T>& a, const Strided<Real<T>>& values, const Strided<T>& vectors,
                      const Strided<Outcome>& outcomes) {
  using Work = halves_kernels::HalvesWork<T>;
  const Shape vector_strides = vectors.data != nullptr ? vectors.strides : Shape(a.shape.size(), 0);
  const BatchAxes<Work::operand_count> axes(
      outcomes.shape,
      {a.strides, values.strides, vector_strides, outcomes.strides, dense_strides(outcomes.shape)});
  for (const auto& batch : axes.batches()) {
    halves_kernels::launch_kernels(space, Work{plan,
                                               work,
                                               a.data,
                                               values.data,
                                               vectors.data,
                                               outcomes.data,
                                               {a.strides.end()[-2], a.strides.back()},
                                               values.strides.back(),
                                               {vector_strides.end()[-2], vector_strides.back()},
                                               plan.n - static_cast<int>(values.shape.back()),
                                               batch});
  }
}

#define CRUNCH_FOR_TYPE(T)                                                                            \
  template void launch_in_halves(const ExecutionSpace&, const HalvesPlan&, std::byte*,                \
                                 const Strided<const T>&, const Strided<Real<T>>&, const Strided<T>&, \
                                 const Strided<Outcome>&)

CRUNCH_FOR_TYPE(f32);
CRUNCH_FOR_TYPE(f64);
CRUNCH_FOR_TYPE(c64);
CRUNCH_FOR_TYPE(c128);

#undef CRUNCH_FOR_TYPE

}  // namespace crunch::eigen
