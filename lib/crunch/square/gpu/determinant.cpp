#include <bit>

#include "crunch/solve/team_lu.hpp"
#include "crunch/square/detail/launches.hpp"
#include "crunch/team/detail/instructions/warp.hpp"

namespace crunch::square {
namespace {

/// Divides by a pivot at the cost of multiplications. A step of Newton's method makes equal numbers give
/// exactly one, so that a repeated row leaves zeros. Dividing by zero leaves a number as small as it was.
template <class T>
class PivotDivider {
 public:
  PivotDivider() = default;
  CRUNCH_INLINE explicit PivotDivider(const Normalised<T>& pivot) : value_(pivot.value), scale_(pivot.scale) {
    if constexpr (is_complex<T>) {
      inverse_ = conj(value_) * (1 / (norm(value_) == 0 ? 1 : norm(value_)));
    } else {
      inverse_ = 1 / (value_ == 0 ? 1 : value_);
    }
  }

  CRUNCH_INLINE T operator()(const T& number) const {
    const T scaled = number * scale_;
    const T estimate = scaled * inverse_;
    return mul_add(mul_sub(estimate, value_, scaled), inverse_, estimate);
  }

 private:
  T value_;
  T inverse_;
  Real<T> scale_;
};

/// How the matrices of a team lie in scratch. The lanes of a warp each read along a row, so a gap after each
/// row or after each matrix puts them into different banks. An odd order needs none.
struct StagedLayout {
  Divisor period;
  int gap;
  int row_pitch;
  int matrix_pitch;

  StagedLayout(int n, int crew_lanes)
      : period(crew_lanes >= 8 ? n : n * n),
        gap(1 - n % 2),
        row_pitch(crew_lanes >= 8 ? n + gap : n),
        matrix_pitch(crew_lanes >= 8 ? n * row_pitch : n * n + gap) {}

  [[nodiscard]] CRUNCH_INLINE int place(int element) const {
    return element + gap * period.divide(element).quotient;
  }
};

/// A crew of a few lanes holds a matrix of up to `Capacity` rows in registers. Rows are never exchanged: the
/// pivot's goes round by shuffles, and takes no further part. Each step moves the rows one place to the left,
/// so the pivot's column is always in the first register, and the loop over the steps stays rolled.
template <class T, int Capacity>
struct RegisterDeterminant {
  /// A lane's rows, and the lanes that this takes. Several rows share the cost of each shuffle.
  static constexpr int most_rows =
      std::clamp<int>((sizeof(T) == 16 ? 576 : 288) / (Capacity * sizeof(T)), 1, 6);
  static constexpr int crew_lanes = std::bit_ceil<unsigned>(ceil_div(Capacity, most_rows));
  static constexpr int height = Capacity / crew_lanes;
  static constexpr int max_lanes = 256;
  static constexpr int row_bytes = height * Capacity * sizeof(T);
  static constexpr int registers = row_bytes > 288 ? 255 : row_bytes > 128 ? 128 : 80;

  DenseMatrices<const T> a;
  DeterminantResults<T> results;
  StagedLayout layout;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const int crews = lanes.count() / crew_lanes;
    const Index first = Index{lanes.team().rank} * crews;
    const auto busy = static_cast<int>(std::min<Index>(crews, a.count - first));
    T* const staged = scratch[Slot<T>{}];
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      const T* const from = a[first];
      CRUNCH_UNROLL_BY(4)
      for (int e = lane.rank; e < busy * a.n * a.n; e += lane.count)
        copy_async(staged + layout.place(e), from + e);
      await_copies();
    });
    States states;
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      // A crew beyond the batch must join the shuffles of its warp, and repeats the last matrix.
      const int crew = std::min(lane.rank / crew_lanes, busy - 1);
      load(staged + crew * layout.matrix_pitch, lane.rank % crew_lanes, states[lane]);
    });
    CRUNCH_ROLLED
    for (int length = a.n; length > 0; --length) {
      find_pivot(lanes, states);
      eliminate(lanes, length, states);
    }
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      if (lane.rank % crew_lanes == 0 && lane.rank / crew_lanes < busy)
        states[lane].product.store(results, first + lane.rank / crew_lanes);
    });
  }

 private:
  static constexpr std::uint32_t row_mask = warp_lanes - 1;

  struct State {
    /// Those of the lane `rank` are the matrix's rows `rank`, `rank + crew_lanes` and so on.
    T rows[height][Capacity];
    T factors[height];
    PivotProduct<T> product;
    /// Bit i says whether row i has yet to give a pivot, and whether an odd number of such rows precede it.
    std::uint32_t is_left;
    std::uint32_t is_odd;
    std::uint32_t bid;

    [[nodiscard]] CRUNCH_INLINE int pivot_row() const { return static_cast<int>(~bid & row_mask); }
  };
  using States = Private<State, max_lanes>;

  CRUNCH_INLINE void load(const T* matrix, int rank, State& state) const {
    CRUNCH_UNROLL
    for (int r = 0; r < height; ++r) {
      const T* const row = matrix + std::min(rank + r * crew_lanes, a.n - 1) * layout.row_pitch;
      CRUNCH_UNROLL
      for (int k = 0; k < Capacity; ++k) state.rows[r][k] = k < a.n ? row[k] : T{};
    }
    state.product = PivotProduct<T>();
    state.is_left = ~0U >> (32 - a.n);
    state.is_odd = 0xAAAAAAAAU;
  }

  CRUNCH_INLINE static void find_pivot(const Lanes& lanes, States& states) {
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      State& state = states[lane];
      state.bid = 0;
      CRUNCH_UNROLL
      for (int r = 0; r < height; ++r) {
        const int row = lane.rank % crew_lanes + r * crew_lanes;
        if ((state.is_left >> row & 1) != 0)
          state.bid = std::max(state.bid, detail::pivot_bid(state.rows[r][0], row, row_mask));
      }
    });
    CRUNCH_UNROLL
    for (int half = crew_lanes / 2; half > 0; half /= 2) {
      shuffle(
          lanes, [&](const Worker& lane) CRUNCH_INLINED { return states[lane].bid; },
          [&](const Worker& lane) CRUNCH_INLINED { return lane.rank % warp_lanes ^ half; },
          [&](const Worker& lane, std::uint32_t bid)
              CRUNCH_INLINED { states[lane].bid = std::max(states[lane].bid, bid); });
    }
  }

  CRUNCH_INLINE static void eliminate(const Lanes& lanes, int length, States& states) {
    with_pivot_row(lanes, states, 0, [](State& state, const T& element) CRUNCH_INLINED {
      const Normalised<T> pivot(element);
      const int row = state.pivot_row();
      state.product.multiply(pivot, (state.is_odd >> row & 1) != 0);
      state.is_left &= ~(1U << row);
      state.is_odd ^= ~0U << row;
      const PivotDivider<T> divided(pivot);
      CRUNCH_UNROLL
      for (int r = 0; r < height; ++r) state.factors[r] = divided(state.rows[r][0]);
    });
    CRUNCH_UNROLL
    for (int k = 1; k < Capacity; ++k) {
      if (k % 2 == 1 && k >= length) break;
      with_pivot_row(lanes, states, k, [&](State& state, const T& element) CRUNCH_INLINED {
        CRUNCH_UNROLL
        for (int r = 0; r < height; ++r)
          state.rows[r][k - 1] = mul_sub(state.factors[r], element, state.rows[r][k]);
      });
    }
  }

  /// Calls `take(state, element)` on each lane, with element `k` of its crew's pivot row.
  template <class Take>
  CRUNCH_INLINE static void with_pivot_row(const Lanes& lanes, States& states, int k, const Take& take) {
    const auto give = [&](const Worker& lane) CRUNCH_INLINED {
      const State& state = states[lane];
      T element = state.rows[0][k];
      CRUNCH_UNROLL
      for (int r = 1; r < height; ++r)
        element = choose(state.pivot_row() / crew_lanes == r, state.rows[r][k], element);
      return element;
    };
    if constexpr (crew_lanes == 1) {
      lanes.each([&](const Worker& lane) CRUNCH_INLINED { take(states[lane], give(lane)); });
    } else {
      shuffle(
          lanes, give,
          [&](const Worker& lane) CRUNCH_INLINED {
            return (lane.rank % warp_lanes & -crew_lanes) + states[lane].pivot_row() % crew_lanes;
          },
          [&](const Worker& lane, const T& element) CRUNCH_INLINED { take(states[lane], element); });
    }
  }
};

template <class Kernel, class T>
void launch_crews(const ExecutionSpace& space, const Machine& machine, const DenseMatrices<const T>& a,
                  const DeterminantResults<T>& results) {
  // Small teams wait least for each other's loads, but each must have enough to load.
  constexpr int wanted_bytes = 8 << 10;
  constexpr int warp_crews = warp_lanes / Kernel::crew_lanes;
  const StagedLayout layout(a.n, Kernel::crew_lanes);
  const int warp_bytes = warp_crews * layout.matrix_pitch * int{sizeof(T)};
  const int warps = std::clamp(wanted_bytes / warp_bytes, 1, Kernel::max_lanes / warp_lanes);
  launch_teams(
      "crunch::determinant::in_registers", space,
      {ceil_div(a.count, warps * warp_crews), warps * warp_lanes, warps * warp_bytes, machine.lane_order},
      Kernel{a, results, layout});
}

/// A team to a matrix. The first further column holds each row's origin, and goes with it.
template <class T>
struct TeamDeterminant {
  static constexpr int max_lanes = Crews::max_lanes;
  static constexpr int registers = 80;
  static constexpr bool large_scratch = true;

  DenseMatrices<const T> a;
  T* work;
  DeterminantResults<T> results;
  Divisor order;
  Divisor all_lanes;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const int n = a.n;
    const Index item = lanes.team().rank;
    const CrewLanes crews(lanes, all_lanes);
    const ByColumns<T> lu{
        work != nullptr ? work + item * eliminated_elements(n) : scratch[Slot<T>{bid_bytes}], n | 1};
    const auto bids_of = [&](int crew, const Worker& lane)
                             CRUNCH_INLINED { return Bids(scratch[Slot<std::byte>{}], crew, lane); };
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      for_each_index(lane, n * n, [&](int e) CRUNCH_INLINED {
        const Division place = order.divide(e);
        lu(place.quotient, place.remainder) = a[item][e];
      });
      for_each_index(lane, n, [&](int i) CRUNCH_INLINED { lu(i, n) = scalar_cast<T>(i); });
      bids_of(0, lane).open();
    });
    team_lu(crews, {n, n, n + 1}, [&](int /*crew*/) CRUNCH_INLINED { return lu; }, bids_of);
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      for_each_index(lane, n, [&](int i) CRUNCH_INLINED {
        int inversions = 0;
        for (int k = 0; k < i; ++k) inversions += real_part(lu(k, n)) > real_part(lu(i, n)) ? 1 : 0;
        lu(i, n + 1) = scalar_cast<T>(inversions % 2);
      });
    });
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      if (lane.rank > 0) return;
      PivotProduct<T> product;
      // What follows a pivot of zero is NaN.
      for (int j = 0; j < n && !product.is_zero(); ++j)
        product.multiply(Normalised<T>(lu(j, j)), real_part(lu(j, n + 1)) != 0);
      product.store(results, item);
    });
  }
};

}  // namespace

template <class T>
void determinants_in_registers(const ExecutionSpace& space, const Machine& machine,
                               const DenseMatrices<const T>& a, const DeterminantResults<T>& results) {
  if (a.n <= 4) return launch_crews<RegisterDeterminant<T, 4>>(space, machine, a, results);
  if (a.n <= 8) return launch_crews<RegisterDeterminant<T, 8>>(space, machine, a, results);
  if (a.n <= 12) return launch_crews<RegisterDeterminant<T, 12>>(space, machine, a, results);
  if (a.n <= 16) return launch_crews<RegisterDeterminant<T, 16>>(space, machine, a, results);
  launch_crews<RegisterDeterminant<T, 32>>(space, machine, a, results);
}

template <class T>
void determinants_by_teams(const ExecutionSpace& space, const Machine& machine,
                           const DenseMatrices<const T>& a, T* work, const DeterminantResults<T>& results) {
  const int lanes = std::min(round_up(a.n, warp_lanes), int{Crews::max_lanes});
  const auto bytes = static_cast<int>(work != nullptr ? 0 : eliminated_elements(a.n) * sizeof(T));
  launch_teams("crunch::determinant", space, {a.count, lanes, bid_bytes + bytes, machine.lane_order},
               TeamDeterminant<T>{a, work, results, Divisor(a.n), Divisor(lanes)});
}

#define CRUNCH_FOR_TYPE(T)                                                                                  \
  template void determinants_in_registers(const ExecutionSpace&, const Machine&,                            \
                                          const DenseMatrices<const T>&, const DeterminantResults<T>&);     \
  template void determinants_by_teams(const ExecutionSpace&, const Machine&, const DenseMatrices<const T>&, \
                                      T*, const DeterminantResults<T>&)

CRUNCH_FOR_TYPE(f32);
CRUNCH_FOR_TYPE(f64);
CRUNCH_FOR_TYPE(c64);
CRUNCH_FOR_TYPE(c128);

#undef CRUNCH_FOR_TYPE

}  // namespace crunch::square
