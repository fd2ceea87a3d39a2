// Cholesky in Crout's order, a panel of 16 columns at a time. With D the panel's tile on the diagonal, B the
// tiles below it, and P and Q the finished columns of the factor to the left of D and B,
//
//     D - P Pᴴ = L Lᴴ,    M = (B - Q Pᴴ) L⁻ᴴ,
//
// and L and M are the panel's part of the factor. The tensor cores sum the products in double, whatever the
// type. One warp finds L while the others are still multiplying, so a panel takes only two barriers.

#include "crunch/core/packet.hpp"
#include "crunch/solve/detail/cholesky_work.hpp"
#include "crunch/team/detail/instructions/inverse_root.hpp"
#include "crunch/team/detail/instructions/tensor_cores.hpp"

namespace crunch::detail::cholesky_kernels {
namespace {

/// The tiles of the factor below the diagonal, in work space. The lanes of a warp load them as they multiply
/// them: a strip is a series of *units* of 16 rows by four packets, and a lane takes a packet of two rows.
template <class T>
struct FinishedStrips {
  static constexpr int side = TensorPlan::side;
  static constexpr int unit_terms = 4 * Packet<T>::size;
  using Sums = TensorProduct<T>[2];

  T* data;

  [[nodiscard]] CRUNCH_INLINE T* strip(int top) const {
    return data + triangle_size(top / side - 1) * side * side;
  }
  [[nodiscard]] CRUNCH_INLINE static int place(unsigned row, unsigned term) {
    return static_cast<int>((term / unit_terms * side + row) * unit_terms + term % unit_terms);
  }

  /// Adds Q Pᴴ for the strip at `top` and the panel at `first`. The next units are on their way meanwhile.
  CRUNCH_INLINE void multiply(const Warp& warp, int top, int first, Sums& sums) const {
    constexpr int depth = sizeof(T) == 4 ? 1 : 2;
    const Packet<T>* const from[2] = {reinterpret_cast<const Packet<T>*>(strip(top)),
                                      reinterpret_cast<const Packet<T>*>(strip(first))};
    const int units = first / unit_terms;
    Fragment<Packet<T>[4]> coming[depth];
    const auto fetch = [&](int unit, Fragment<Packet<T>[4]>& to) CRUNCH_INLINED {
      if (unit >= units) return;
      warp.each([&](FragmentPlace place) CRUNCH_INLINED {
        CRUNCH_UNROLL
        for (int k = 0; k < 4; ++k)
          to[place][k] = from[k / 2][(2 * unit + k % 2) * warp_lanes + place.lane()];
      });
    };
    CRUNCH_UNROLL
    for (int d = 0; d < depth; ++d) fetch(d, coming[d]);
    CRUNCH_ROLLED
    for (int unit = 0; unit < units; unit += depth) {
      CRUNCH_UNROLL
      for (int d = 0; d < depth; ++d) {
        const Fragment<Packet<T>[4]> arrived = coming[d];
        if (depth == 1) fetch(unit + 1, coming[d]);
        multiply_unit(warp, arrived, sums);
        if (depth > 1) fetch(unit + d + depth, coming[d]);
      }
    }
  }

  CRUNCH_INLINE static void multiply_unit(const Warp& warp, const Fragment<Packet<T>[4]>& unit, Sums& sums) {
    CRUNCH_UNROLL
    for (int e = 0; e < Packet<T>::size; ++e) {
      TensorFactor<T> factors[4];
      warp.each([&](FragmentPlace place) CRUNCH_INLINED {
        CRUNCH_UNROLL
        for (int k = 0; k < 4; ++k)
          factors[k].set(place, k < 2 ? unit[place][k].values[e] : conj(unit[place][k].values[e]));
      });
      sums[0].add(warp, factors[0], factors[1], factors[2]);
      sums[1].add(warp, factors[0], factors[1], factors[3]);
    }
  }
};

/// One panel on its way through scratch. Rows and columns beyond the matrix change none within it.
template <class T>
struct TensorPanel {
  static constexpr int side = TensorPlan::side;
  using Row = T[side];

  StridedView<const T, 2> a;
  StridedView<T, 2> l;
  FinishedStrips<T> finished;
  int n;
  int first;
  /// The columns of L, one after another, with the inverses of its diagonal.
  T* columns;
  /// It is indexed by the rows of the matrix and the columns of the panel.
  ByRows<T> rows;

  /// Leaves the tile of A at row `top`, less its products.
  CRUNCH_INLINE void reduce_tile(const Warp& warp, int top) const {
    warp.each([&](FragmentPlace place) CRUNCH_INLINED {
      for_each_cell(place, [&](int row, int j) CRUNCH_INLINED {
        const int i = top + row;
        if (i < n && first + j <= i) {
          copy_async(&rows(i, j), a.data + i * a.layout.strides[0] + (first + j) * a.layout.strides[1]);
        } else {
          rows(i, j) = T{};
        }
      });
    });
    typename FinishedStrips<T>::Sums sums;
    finished.multiply(warp, top, first, sums);
    warp.phase([](FragmentPlace /*place*/) CRUNCH_INLINED { await_copies(); });
    warp.phase([&](FragmentPlace place) CRUNCH_INLINED {
      CRUNCH_UNROLL
      for (int e = 0; e < 8; ++e) {
        T& element = rows(top + 8 * (e / 4) + place.line, 8 * (e / 2 % 2) + 2 * place.term + e % 2);
        element = scalar_cast<T>(scalar_cast<Wide<T>>(element) - sums[e / 2 % 2](place, e / 4, e % 2));
      }
    });
  }

  /// Finds L, with a lane to each row. The other lanes compute along, and store nothing.
  CRUNCH_INLINE void factor_diagonal(const Warp& warp, const T& shift, std::uint32_t* verdict) const {
    warp.phase([&](FragmentPlace place) CRUNCH_INLINED {
      const int i = place.lane();
      if (i < side) rows(first + i, i) = rows(first + i, i) + shift;
    });
    Fragment<Row> own;
    Fragment<Real<T>> origins;
    warp.phase([&](FragmentPlace place) CRUNCH_INLINED {
      const int i = std::min(first + place.lane() % side, n - 1);
      origins[place] = real_part(a.get({i, i}));
      load(i, own[place]);
    });
    CRUNCH_UNROLL_BY(16)
    for (int j = 0; j < side; ++j) {
      warp.phase([&](FragmentPlace place) CRUNCH_INLINED {
        if (place.lane() != j) return;
        rows(first + j, j) = own[place][j];
        columns[j * side + j] = scalar_cast<T>(inverse_root(double{real_part(own[place][j])}));
      });
      warp.phase([&](FragmentPlace place) CRUNCH_INLINED {
        divide(own[place], j);
        if (place.lane() <= j || place.lane() >= side) return;
        rows(first + place.lane(), j) = columns[j * side + place.lane()] = own[place][j];
      });
      warp.each([&](FragmentPlace place) CRUNCH_INLINED { eliminate(own[place], j); });
    }
    warp.each([&](FragmentPlace place) CRUNCH_INLINED {
      const int i = place.lane();
      if (i >= side || first + i >= n) return;
      T& pivot = rows(first + i, i);
      worsen(verdict, judge_pivot<Assume::positive>(n, pivot, origins[place]));
      pivot = scalar_cast<T>(std::sqrt(real_part(pivot)));
    });
  }

  /// Finds M in the two strips from `top` on, with a lane to each row, and stores them.
  CRUNCH_INLINE void finish_strips(const Warp& warp, int top) const {
    warp.phase([&](FragmentPlace place) CRUNCH_INLINED {
      const int i = top + place.lane();
      if (i < first + side || i >= n) return;
      Row row;
      load(i, row);
      CRUNCH_UNROLL_BY(16)
      for (int j = 0; j < side; ++j) {
        divide(row, j);
        eliminate(row, j);
        rows(i, j) = row[j];
      }
    });
    CRUNCH_ROLLED
    for (int strip = top; strip < std::min(top + 2 * side, n); strip += side)
      warp.each([&](FragmentPlace place) CRUNCH_INLINED { store_tile(place, strip); });
  }

  /// The zeros to the right of L.
  CRUNCH_INLINE void clear_upper(const Worker& lane) const {
    for_each_index(lane, n - first - side, [&](int j) CRUNCH_INLINED {
      CRUNCH_UNROLL_BY(2)
      for (int i = 0; i < side; ++i) l.set({first + i, first + side + j}, T{});
    });
  }

 private:
  /// Calls `body(row, column)` for a lane's cells of a tile.
  template <class Body>
  CRUNCH_INLINE static void for_each_cell(FragmentPlace place, const Body& body) {
    CRUNCH_UNROLL_BY(2)
    for (int row = 0; row < side; row += 2) body(row + place.line / 4, place.lane() % side);
  }

  CRUNCH_INLINE void store_tile(FragmentPlace place, int top) const {
    T* const kept = finished.strip(top) + first * side;
    for_each_cell(place, [&](int row, int j) CRUNCH_INLINED {
      const int i = top + row;
      const T element = first + j <= i ? rows(i, j) : T{};
      if (top > first) kept[finished.place(row, j)] = element;
      if (i < n && first + j < n) l.set({i, first + j}, element);
    });
  }

  CRUNCH_INLINE void load(int i, Row& row) const {
    CRUNCH_UNROLL_BY(16)
    for (int j = 0; j < side; ++j) row[j] = rows(i, j);
  }

  CRUNCH_INLINE void divide(Row& row, int j) const { row[j] = row[j] * real_part(columns[j * side + j]); }

  /// Takes the products with column `j` from the later ones.
  CRUNCH_INLINE void eliminate(Row& row, int j) const {
    constexpr int size = Packet<T>::size;
    CRUNCH_UNROLL_BY(16)
    for (int k = (j + 1) / size * size; k < side; k += size) {
      const auto others = *reinterpret_cast<const Packet<T>*>(columns + j * side + k);
      CRUNCH_UNROLL
      for (int e = 0; e < size; ++e) {
        if (k + e > j) row[k + e] = mul_sub(row[j], conj(others.values[e]), row[k + e]);
      }
    }
  }
};

template <class T>
struct CholeskyOnTensorCores {
  static constexpr bool large_scratch = true;
  static constexpr int max_lanes = TensorPlan::max_lanes;
  static constexpr int registers = 128;
  static constexpr int side = TensorPlan::side;

  TensorPlan plan;
  CholeskyWork<T> all;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const int n = all.plan.n;
    const Offsets<operand_count> at = all.batch(lanes.team().rank);
    T* const columns = scratch[Slot<T>{}];
    T* const shift = columns + side * side;
    auto* const verdict = reinterpret_cast<std::uint32_t*>(shift + 1);
    TensorPanel<T> panel{all.a_walk.view(all.a + at[matrix]),
                         all.l_walk.view(all.l + at[factor]),
                         {all.work + at[number] * plan.work_elements()},
                         n,
                         0,
                         columns,
                         {shift + 2, TensorPlan::pitch}};
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      if (lane.rank != 0) return;
      const auto element = [&](int i, int j) CRUNCH_INLINED { return panel.a.get({i, j}); };
      *shift = all.ridge == 0 ? T{} : ridge_shift(n, all.ridge, element);
      *verdict = 0;
    });
    CRUNCH_ROLLED
    for (; panel.first < n; panel.first += side) {
      for_each_warp(lanes.opaque(), [&](const Warp& warp) CRUNCH_INLINED {
        // The first warp takes only the diagonal, since it has L to find.
        const int step = warp.rank == 0 ? n : side * (warp.count - 1);
        CRUNCH_ROLLED
        for (int top = panel.first + side * warp.rank; top < n; top += step) panel.reduce_tile(warp, top);
        if (warp.rank == 0) panel.factor_diagonal(warp, *shift, verdict);
      });
      lanes.barrier();
      for_each_warp(lanes.opaque(), [&](const Warp& warp) CRUNCH_INLINED {
        CRUNCH_ROLLED
        for (int top = panel.first + warp_lanes * warp.rank; top < n; top += lanes.count())
          panel.finish_strips(warp, top);
      });
      lanes.opaque().phase([&](const Worker& lane) CRUNCH_INLINED { panel.clear_upper(lane); });
    }
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      const auto found = static_cast<Outcome>(*verdict);
      if (lane.rank == 0) all.outcomes[at[outcome]] = found;
      if (found == Outcome::failed) all.store(lane, at, found, panel.rows);
    });
  }
};

}  // namespace

template <class T>
void launch_on_tensor_cores(const ExecutionSpace& space, const Machine& machine, const TensorPlan& plan,
                            const CholeskyWork<T>& all) {
  const auto bytes = static_cast<int>(plan.scratch_elements() * sizeof(T));
  launch_teams("crunch::cholesky::tensor_cores", space,
               {all.batch.count, plan.lanes, bytes, machine.lane_order}, CholeskyOnTensorCores<T>{plan, all});
}

#define CRUNCH_FOR_TYPE(T)                                                                       \
  template void launch_on_tensor_cores(const ExecutionSpace&, const Machine&, const TensorPlan&, \
                                       const CholeskyWork<T>&)

CRUNCH_FOR_TYPE(f32);
CRUNCH_FOR_TYPE(f64);
CRUNCH_FOR_TYPE(c64);
CRUNCH_FOR_TYPE(c128);

#undef CRUNCH_FOR_TYPE

}  // namespace crunch::detail::cholesky_kernels
