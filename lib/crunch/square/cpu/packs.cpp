// A team takes as many items as a SIMD pack is wide, one in each of its places.

#include "crunch/square/detail/launches.hpp"
#include "crunch/square/detail/team_expm.hpp"
#include "crunch/team/cpu/batch_pack.hpp"
#include "crunch/team/lockstep.hpp"

namespace crunch::square {
namespace {

template <class T>
constexpr int pack_width = BatchPack<Real<T>>::width;

struct OneLane {
  static constexpr int max_lanes = 1;
  static constexpr int registers = 0;
};

template <class T, class Kernel>
void launch_packs(const char* label, const ExecutionSpace& space, Index items, int elements,
                  const Kernel& kernel) {
  launch_teams(label, space, {ceil_div(items, pack_width<T>), 1, elements * int{sizeof(BatchPackOf<T>)}},
               kernel);
}

/// The matrices of a team. Beyond the batch, the last is repeated.
template <class T>
BatchRuns<T> matrices_of(const Lanes& lanes, const DenseMatrices<T>& all) {
  BatchRuns<T> runs{{}, 1};
  for (int k = 0; k < runs.width; ++k)
    runs.starts[k] = all[std::min(Index{lanes.team().rank} * runs.width + k, all.count - 1)];
  return runs;
}

template <class T>
struct PackDeterminant : OneLane {
  using Element = BatchPackOf<T>;
  using Numbers = Real<Element>;

  DenseMatrices<const T> a;
  DeterminantResults<T> results;

  void operator()(const Lanes& lanes, Scratch scratch) const {
    const int n = a.n;
    Element* const lu = scratch[Slot<Element>{}];
    matrices_of(lanes, a).load(0, n * n, lu);
    for (int j = 0; j + 1 < n; ++j) {
      take_pivot(lu + j * n + j, n - j, n);
      eliminate(lu + j * n + j, n - j, n);
    }
    const Index first = Index{lanes.team().rank} * pack_width<T>;
    PivotProduct<T> products[pack_width<T>];
    for (int j = 0; j < n; ++j) {
      for (int k = 0; k < pack_width<T>; ++k)
        products[k].multiply(Normalised<T>(PackOfItems<T, 1>::own(lu[j * n + j], k)), false);
    }
    for (int k = 0; k < std::min<Index>(pack_width<T>, a.count - first); ++k)
      products[k].store(results, first + k);
  }

  /// In the square of `size` at `corner`. The row that gives way changes its sign, so the determinant stays.
  static void take_pivot(Element* corner, int size, int pitch) {
    Numbers largest = magnitude(*corner);
    Numbers place = 0;
    for (int i = 1; i < size; ++i) {
      const Numbers own = magnitude(corner[i * pitch]);
      place = choose(largest < own, Numbers(static_cast<Real<T>>(i)), place);
      largest = max(largest, own);
    }
    for (int i = 1; i < size; ++i) {
      const auto is_pivot = place == Numbers(static_cast<Real<T>>(i));
      if (!any_of(is_pivot)) continue;
      for (int k = 0; k < size; ++k) {
        const Element top = corner[k];
        corner[k] = choose(is_pivot, corner[i * pitch + k], top);
        corner[i * pitch + k] = choose(is_pivot, Element{} - top, corner[i * pitch + k]);
      }
    }
  }

  static void eliminate(Element* corner, int size, int pitch) {
    // Below a pivot of zero there are only zeros. A complex quotient needs its divisor to be normal.
    Element pivot = plus_real(*corner, choose(magnitude(*corner) == Numbers(0), Numbers(1), Numbers(0)));
    const Numbers scale = choose(magnitude(pivot) < Numbers(0x1p-100), Numbers(0x1p60), Numbers(1));
    pivot = pivot * scale;
    for (int i = 1; i < size; ++i) {
      Element* const row = corner + i * pitch;
      const Element factor = quotient(row[0] * scale, pivot);
      for (int k = 1; k < size; ++k) row[k] = mul_sub(factor, corner[k], row[k]);
    }
  }
};

template <class T>
struct PackExponential : OneLane {
  DenseMatrices<const T> a;
  DenseMatrices<T> out;

  void operator()(const Lanes& lanes, Scratch scratch) const {
    BatchPackOf<T>* const work = scratch[Slot<BatchPackOf<T>>{}];
    matrices_of(lanes, a).load(0, a.n * a.n, work);
    team_expm(Solo(), a.n, work);
    matrices_of(lanes, out).store(0, a.n * a.n, work);
  }
};

template <class T>
struct PackSubstitution : OneLane {
  using Systems = LowerSystems<T>;
  using At = typename Systems::At;
  using Element = BatchPackOf<T>;

  Systems systems;

  void operator()(const Lanes& lanes, Scratch scratch) const {
    // A copy, which the compiler knows that the stores leave alone.
    const Systems all = systems;
    const PackOfItems<T, Systems::operand_count> items(all.batch, lanes.team().rank * pack_width<T>);
    Element* const x = scratch[Slot<Element>{}];
    for (int i = 0; i < all.n; ++i) x[i] = items.gather([&](const At& at) { return all.known(at, i); });
    const auto solved_with = [&](const auto& a) {
      return substitute_forwards(
          all.n, all.has_unit_diagonal, a, [&](int i) { return x[i]; },
          [&](int i) -> Element& { return x[i]; });
    };
    bool is_one_matrix = true;
    for (int k = 1; k < items.count(); ++k) is_one_matrix &= items[k][all.matrix] == items[0][all.matrix];
    const auto is_solved =
        is_one_matrix
            ? solved_with([&](int i, int j) { return scalar_cast<Element>(all.element(items[0], i, j)); })
            : solved_with([&](int i, int j) {
                return items.gather([&](const At& at) { return all.element(at, i, j); });
              });
    for (int i = 0; i < all.n; ++i)
      items.scatter([&](const At& at, const T& unknown) { all.unknown(at, i) = unknown; }, x[i]);
    items.scatter([&](const At& at, bool is_own_solved) { all.judge(at, is_own_solved); }, is_solved);
  }
};

}  // namespace

template <class T>
void determinants_in_packs(const ExecutionSpace& space, const DenseMatrices<const T>& a,
                           const DeterminantResults<T>& results) {
  launch_packs<T>("crunch::determinant", space, a.count, a.n * a.n, PackDeterminant<T>{{}, a, results});
}

template <class T>
void exponentials_in_packs(const ExecutionSpace& space, const DenseMatrices<const T>& a, T* out) {
  launch_packs<T>("crunch::expm", space, a.count, expm_elements(a.n),
                  PackExponential<T>{{}, a, {out, a.count, a.n}});
}

template <class T>
void substitute_in_packs(const ExecutionSpace& space, const LowerSystems<T>& systems) {
  launch_packs<T>("crunch::triangular", space, systems.batch.count, systems.n,
                  PackSubstitution<T>{{}, systems});
}

#define CRUNCH_FOR_TYPE(T)                                                                       \
  template void determinants_in_packs(const ExecutionSpace&, const DenseMatrices<const T>&,      \
                                      const DeterminantResults<T>&);                             \
  template void exponentials_in_packs(const ExecutionSpace&, const DenseMatrices<const T>&, T*); \
  template void substitute_in_packs(const ExecutionSpace&, const LowerSystems<T>&)

CRUNCH_FOR_TYPE(f32);
CRUNCH_FOR_TYPE(f64);
CRUNCH_FOR_TYPE(c64);
CRUNCH_FOR_TYPE(c128);

#undef CRUNCH_FOR_TYPE

}  // namespace crunch::square
