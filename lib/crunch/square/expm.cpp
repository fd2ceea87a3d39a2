#include "crunch/square/expm.hpp"

#include "crunch/core/error.hpp"
#include "crunch/square/detail/launches.hpp"
#include "crunch/square/detail/team_expm.hpp"
#include "crunch/team/detail/elementwise.hpp"
#include "crunch/team/detail/profiling.hpp"
#include "crunch/team/work_space.hpp"

namespace crunch {
namespace square {
namespace {

/// What `team_expm` does between its products, for matrices in memory.
enum class ExpmStep { measure_columns, find_divisor, scale, add_terms, square, absorb, finish };

/// The offsets are an item, a row and a column. The steps share one kernel, since each is bound by memory.
template <class T>
struct BetweenProducts {
  using R = Real<T>;

  int n;
  const T* a;
  T* x;
  T* b;
  T* b_squared;
  T* product;
  /// They hold the norms of the columns first.
  R* ones;
  R* divisors;
  ExpmStep step{};
  TaylorPair<R> pair{};
  bool has_product = false;
  /// How often B has been doubled, as a power of two.
  R reached = 1;

  CRUNCH_INLINE void operator()(const Offsets<3>& at) const {
    const auto [item, i, j] = at;
    const Index e = (item * n + i) * n + j;
    R* const own_ones = ones + item * n;
    switch (step) {
      case ExpmStep::measure_columns:
        own_ones[j] = column_norm(a + e, n);
        break;
      case ExpmStep::find_divisor:
        divisors[item] = divisor_for_norm(take_largest(own_ones));
        break;
      case ExpmStep::scale:
        b[e] = a[e] * (1 / divisors[item]);
        break;
      case ExpmStep::add_terms:
        x[e] = pair.added_to(has_product ? product[e] : T{}, b[e], b_squared[e]);
        break;
      case ExpmStep::square:
        if (reached < divisors[item]) x[e] = eigen::add_scaled(x[e], own_ones[i] + own_ones[j], product[e]);
        break;
      case ExpmStep::absorb:
        absorb_if_decayed(x[e + j * n], own_ones[j]);
        break;
      case ExpmStep::finish:
        x[e] = eigen::result_or_nan(is_finite(divisors[item]), plus_real(x[e], i == j ? own_ones[i] : R(0)));
    }
  }

  /// It leaves ones in their place.
  [[nodiscard]] CRUNCH_INLINE R take_largest(R* norms) const {
    R largest = 0;
    for (int j = 0; j < n; ++j) {
      largest = std::max(largest, norms[j]);
      norms[j] = 1;
    }
    return largest;
  }
};

}  // namespace
}  // namespace square

template <class T>
Expm<T>::Expm(Index n, const Machine& machine) : n_(n), machine_(machine), matmul_({n, n, n}, machine) {}

template <class T>
void Expm<T>::reserve(const ExecutionSpace& space, Index items) {
  work_ = allocate_work<T>(space, "crunch::expm::work", work_elements(items));
}

template <class T>
void Expm<T>::operator()(const ExecutionSpace& space, Index items, const T* a, T* out) const {
  const ProfilingRegion region("crunch::Expm");
  if (items == 0 || n_ == 0) return;
  if (n_ > most_in_scratch) return by_products(space, items, a, out);
  const square::DenseMatrices<const T> matrices{a, items, static_cast<int>(n_)};
  if constexpr (!on_gpu) {
    if (machine_.is_cpu) return square::exponentials_in_packs(space, matrices, out);
  }
  detail::linked(square::exponentials_by_crews<T>)(space, machine_, matrices, out);
}

template <class T>
void Expm<T>::by_products(const ExecutionSpace& space, Index items, const T* a, T* out) const {
  using namespace square;
  using R = Real<T>;
  require_reserved(std::cmp_less_equal(work_elements(items), work_.size()));
  const Index size = items * n_ * n_;
  T* const work = work_.data();
  R* const reals = reinterpret_cast<R*>(work + 3 * size);
  BetweenProducts<T> all{static_cast<int>(n_), a, out, work, work + size, work + 2 * size, reals,
                         reals + items * n_};
  const auto run = [&](ExpmStep step, Index rows, Index columns) {
    all.step = step;
    launch_elementwise("crunch::expm::between_products", space, coordinates<3>({items, rows, columns}), all);
  };
  const auto multiply = [&](const T* left, const T* right, T* product) {
    const Shape shape{items, n_, n_};
    matmul_(space, dense(left, shape), dense(right, shape), dense(product, shape));
  };

  run(ExpmStep::measure_columns, 1, n_);
  run(ExpmStep::find_divisor, 1, 1);
  R largest = 1;
  for (const R divisor : download(space, all.divisors, items))
    largest = is_finite(divisor) ? std::max(largest, divisor) : largest;
  run(ExpmStep::scale, n_, n_);
  multiply(all.b, all.b, all.b_squared);
  for (int k = taylor_degree<T> - 1; k > 0; k -= 2, all.has_product = true) {
    if (all.has_product) multiply(all.b_squared, out, all.product);
    all.pair = TaylorPair<R>::of(k);
    run(ExpmStep::add_terms, n_, n_);
  }
  for (; all.reached < largest; all.reached *= 2) {
    multiply(out, out, all.product);
    run(ExpmStep::square, n_, n_);
    run(ExpmStep::absorb, 1, n_);
  }
  run(ExpmStep::finish, n_, n_);
}

template <class T>
std::string Expm<T>::describe() const {
  return "scaling and squaring, " + (n_ > most_in_scratch ? "by products: " + matmul_.describe()
                                     : machine_.is_cpu    ? "in SIMD packs"
                                                          : "in scratch");
}

template class Expm<f32>;
template class Expm<f64>;
template class Expm<c64>;
template class Expm<c128>;

}  // namespace crunch
