#include "crunch/blas/large_product.hpp"

#include "crunch/blas/detail/matmul_tiles.hpp"
#include "crunch/team/detail/elementwise.hpp"
#include "crunch/team/detail/profiling.hpp"
#include "crunch/team/work_space.hpp"

namespace crunch {
namespace detail::matmul {
namespace {

template <class From, class To>
struct ChangePrecision {
  const From* from;
  To* to;

  CRUNCH_INLINE void operator()(const Offsets<1>& at) const { to[at[0]] = static_cast<To>(from[at[0]]); }
};

template <class From, class To>
void change_precision(const ExecutionSpace& space, const From* from, To* to, Index reals) {
  launch_elementwise("crunch::large_product::convert", space, coordinates<1>({reals}),
                     ChangePrecision<From, To>{from, to});
}

/// The terms of `a` from the column `first` on, as a new first axis of `count` blocks.
template <class T>
Strided<const T> blocks_of(Strided<const T> a, Index first, Index count, Index terms) {
  a.data += first * a.strides.back();
  a.shape.back() = terms;
  a.shape.insert(a.shape.begin(), count);
  a.strides.insert(a.strides.begin(), terms * a.strides.back());
  return a;
}

template <class T>
Strided<T> only_column(Strided<T> matrices) {
  matrices.shape.pop_back();
  matrices.strides.pop_back();
  return matrices;
}

}  // namespace
}  // namespace detail::matmul

GemvOptions LargeProductOptions::as_gemv(Index terms) const {
  if (whole.columns == 1)
    return {.rows = whole.rows,
            .columns = terms,
            .by_rows = a_by_rows || whole.rows == 1,
            .conjugate = whole.conjugate_a};
  return {.rows = whole.columns, .columns = terms, .by_rows = !b_by_rows, .conjugate = whole.conjugate_b};
}

Index LargeProductOptions::block_terms(bool is_cpu) const {
  // Each is the most that one team of Gemv takes.
  if (has_vector()) return as_gemv(0).by_rows ? max_block_terms : (is_cpu ? 256 : 512);
  // A GPU adds a block's terms one after another, and a CPU in panels of at most 256. Short blocks let a slab
  // have more rows and columns, but single precision pays for each with a conversion.
  return is_cpu && !is_double ? 4096 : 1024;
}

template <class T>
LargeProduct<T>::LargeProduct(const LargeProductOptions& options, const Machine& machine)
    : options_(options),
      machine_(machine),
      block_(options.block_terms(machine.is_cpu)),
      of_block_(multiplier_for(std::min(block_, options.whole.inner))),
      of_rest_(multiplier_for((options.whole.inner - 1) % block_ + 1)),
      tree_(ceil_div(options.whole.inner, block_), is_complex<T> ? 2 : 1) {
  if (options.has_vector() &&
      (options.whole.columns == 1 ? options.whole.conjugate_b : options.whole.conjugate_a))
    throw std::invalid_argument("crunch::LargeProduct can't conjugate a vector");
}

template <class T>
LargeProduct<T>::LargeProduct(Index inner, Index block_terms, Multiply multiply)
    : block_(block_terms),
      of_caller_(std::move(multiply)),
      tree_(ceil_div(inner, block_), is_complex<T> ? 2 : 1) {}

template <class T>
typename LargeProduct<T>::Multiplier LargeProduct<T>::multiplier_for(Index terms) const {
  Multiplier multiplier;
  MatmulOptions block = options_.whole;
  block.inner = terms;
  if (options_.has_vector()) {
    multiplier.gemv.emplace(options_.as_gemv(terms), machine_);
  } else if (!machine_.is_cpu) {
    multiplier.matmul.emplace(block, machine_);
  }
  return multiplier;
}

template <class T>
Index LargeProduct<T>::run_for(Index items, Index terms_per_part) const {
  const Index enough_sums = machine_.is_cpu ? 1 << 18 : 1 << 23;
  return std::clamp<Index>(enough_sums / std::max<Index>(items, 1), 1, ceil_div(terms_per_part, block_));
}

template <class T>
Index LargeProduct<T>::bytes(Index items, Index terms_per_part) const {
  if (tree_.blocks() == 1) return 0;
  const Index run = run_for(items, terms_per_part);
  return tree_.bytes(items, run) + (std::is_same_v<T, Wide<T>> ? 0 : run * items * Index{sizeof(T)});
}

template <class T>
void LargeProduct<T>::reserve(const ExecutionSpace& space, Index items, Index terms_per_part) {
  if (tree_.blocks() == 1) return;
  run_ = run_for(items, terms_per_part);
  tree_.reserve(space, items, run_);
  if (!std::is_same_v<T, Wide<T>>)
    block_sums_ = borrow<T>(space, "crunch::large_product::blocks", run_ * items);
}

template <class T>
void LargeProduct<T>::multiply(const ExecutionSpace& space, const Strided<const T>& a,
                               const Strided<const T>& b, ProductPart part, const Strided<T>& out) const {
  using namespace detail::matmul;
  if (of_caller_) return of_caller_(space, a, b, part, out);
  const Multiplier& multiplier = a.shape.back() == block_ ? of_block_ : of_rest_;
  if (multiplier.gemv && options_.whole.columns == 1) {
    (*multiplier.gemv)(space, a, only_column(b), Strided<const T>{}, only_column(out));
  } else if (multiplier.gemv) {
    (*multiplier.gemv)(space, b.transposed(), only_column(a.transposed()), Strided<const T>{},
                       only_column(out.transposed()));
  } else if (multiplier.matmul) {
    (*multiplier.matmul)(space, a, b, out);
  } else if constexpr (!on_gpu) {
    const MatmulOptions sizes{out.shape.end()[-2], a.shape.back(), out.shape.back(),
                              options_.whole.conjugate_a, options_.whole.conjugate_b};
    launch_in_panels(space, sizes, a, b, out, part.is_symmetric);
  }
}

template <class T>
void LargeProduct<T>::operator()(const ExecutionSpace& space, const Strided<const T>& a,
                                 const Strided<const T>& b, ProductPart part, const Strided<T>& out) const {
  using namespace detail::matmul;
  using R = Real<T>;
  const ProfilingRegion region("crunch::LargeProduct");
  if (tree_.blocks() == 1) return multiply(space, a, b, part, out);
  const Index items = element_count(out.shape);
  const Index reals = items * tree_.width();
  for (Index done = 0; done < a.shape.back();) {
    const Index terms = std::min(block_, a.shape.back() - done);
    const Index run = std::min(run_, (a.shape.back() - done) / terms);
    double* const inbox = tree_.inbox(items, run);
    T* const sums = std::is_same_v<R, double> ? reinterpret_cast<T*>(inbox) : block_sums_.data();
    Shape shape = out.shape;
    shape.insert(shape.begin(), run);
    multiply(space, blocks_of(a, done, run, terms), blocks_of(b.transposed(), done, run, terms).transposed(),
             part, dense(sums, shape));
    if constexpr (!std::is_same_v<R, double>)
      change_precision(space, reinterpret_cast<const R*>(sums), inbox, run * reals);
    if (const double* const totals = tree_.add(space, items, (part.first_term + done) / block_, run))
      change_precision(space, totals, reinterpret_cast<R*>(out.data), reals);
    done += run * terms;
  }
}

template <class T>
std::string LargeProduct<T>::describe() const {
  if (of_block_.gemv) return of_block_.gemv->describe();
  return of_block_.matmul ? of_block_.matmul->describe() : "panels of SIMD packs";
}

template class LargeProduct<f32>;
template class LargeProduct<c64>;
template class LargeProduct<f64>;
template class LargeProduct<c128>;

}  // namespace crunch
