#include "crunch/eigen/detail/pseudoinverse.hpp"

#include "crunch/core/error.hpp"
#include "crunch/eigen/detail/columns.hpp"
#include "crunch/team/detail/elementwise.hpp"

namespace crunch::eigen {
namespace {

Shape followed_by(Shape first, const Shape& more) {
  first.insert(first.end(), more.begin(), more.end());
  return first;
}

/// Items of this shape for each distinct matrix of `a`.
template <class Element, class T>
Strided<Element> for_distinct(Element* data, const Strided<const T>& a, const Shape& item) {
  Shape batch = batch_shape(a.shape, 2);
  for (std::size_t axis = 0; axis < batch.size(); ++axis) {
    if (a.strides[axis] == 0) batch[axis] = std::min<Index>(batch[axis], 1);
  }
  Strided<Element> array = dense(data, followed_by(batch, item));
  for (std::size_t axis = 0; axis < batch.size(); ++axis) {
    if (batch[axis] == 1) array.strides[axis] = 0;
  }
  return array;
}

/// Repeats the items of `array` along a further batch axis, that of B's columns.
template <class T>
Strided<const T> for_each_column(const Strided<T>& array, const Shape& columns) {
  Strided<const T> repeated{array.data, followed_by(columns, {array.shape.end()[-2], array.shape.back()}),
                            array.strides};
  repeated.strides.insert(repeated.strides.end() - 2, 0);
  return repeated;
}

/// A crew copies a vector, and divides it by its unit.
template <class T>
struct ScaleVectors {
  static constexpr int max_lanes = Crews::max_lanes;
  static constexpr int registers = 40;

  const T* from;
  Index step;
  int length;
  T* to;
  Real<T>* units;
  /// The offsets of the vector, and its number.
  Batch<2> batch;
  Crews crews;
  LaneOrder order;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch /*unused*/) const {
    if (!CRUNCH_ON_DEVICE && crews.count == 1) return scale(Solo(), lanes.team().rank);
    for_each_crew(lanes, crews, order, [&](const Lockstep<>& crew, int number) CRUNCH_INLINED {
      scale(crew, std::min(lanes.team().rank * crews.count + number, batch.count - 1));
    });
  }

  template <class Crew>
  CRUNCH_INLINE void scale(const Crew& crew, int vector) const {
    using R = Real<T>;
    const Offsets<2> at = batch(vector);
    const auto element = [&](int i) CRUNCH_INLINED { return from[at[0] + i * step]; };
    const auto unit = Unit<R>::of(crew.template reduce<R, Greater>(
        0, length, [&](int i, const R& peak) CRUNCH_INLINED { return max(peak, peak_of(element(i))); }));
    const R factor = 1 / unit.value;
    crew.fill(to + at[1] * length, 0, length, [&](int i) CRUNCH_INLINED { return element(i) * factor; });
    crew.single([&]() CRUNCH_INLINED { units[at[1]] = unit.value; });
  }
};

template <class T>
struct DivideByValues {
  T* weights;
  const Real<T>* values;
  Real<T> rcond;

  /// The offsets of the weight, of its singular value, and of the largest.
  CRUNCH_INLINE void operator()(const Offsets<3>& at) const {
    weights[at[0]] = values[at[1]] > rcond * values[at[2]] ? divided(weights[at[0]], values[at[1]]) : T{};
  }
};

template <class T>
struct StoreSolutions {
  using R = Real<T>;
  enum Operand { scaled, solution, a_unit, b_unit };

  const T* vectors;
  T* x;
  const R* a_units;
  const Outcome* a_outcomes;
  const R* b_units;

  CRUNCH_INLINE void operator()(const Offsets<4>& at) const {
    const Unit<R> own{b_units[at[b_unit]]};
    x[at[solution]] = result_or_nan(own.is_finite() && a_outcomes[at[a_unit]] == Outcome::done,
                                    own.over({a_units[at[a_unit]]}, vectors[at[scaled]]));
  }
};

template <class R>
struct StoreRanks {
  enum Operand { value, found, rank, outcome };

  const R* values;
  int count;
  R rcond;
  const Outcome* a_outcomes;
  double* ranks;
  Outcome* outcomes;

  CRUNCH_INLINE void operator()(const Offsets<4>& at) const {
    int kept = 0;
    while (kept < count && values[at[value] + kept] > rcond * values[at[value]]) ++kept;
    outcomes[at[outcome]] = a_outcomes[at[found]];
    ranks[at[rank]] = a_outcomes[at[found]] == Outcome::done ? kept : -1;
  }
};

}  // namespace

template <class T>
Pseudoinverse<T>::Pseudoinverse(Index rows, Index n, double rcond, const Machine& machine)
    : rows_(rows),
      n_(n),
      side_(std::min(rows, n)),
      rcond_(static_cast<R>(rcond)),
      machine_(machine),
      svd_({rows, n}, machine),
      by_u_({.rows = side_, .columns = rows, .conjugate = true}, machine),
      by_v_({.rows = n, .columns = side_, .by_rows = false, .conjugate = true}, machine) {}

template <class T>
Index Pseudoinverse<T>::bytes(Index vectors, Index matrices) const {
  const Index elements = matrices * (rows_ + n_) * side_ + vectors * (std::max(rows_, n_) + side_);
  const Index reals = matrices * (side_ + 1) + vectors;
  return elements * Index{sizeof(T)} + reals * Index{sizeof(R)} + matrices + svd_.bytes(matrices) +
         by_u_.bytes(vectors) + by_v_.bytes(vectors);
}

template <class T>
void Pseudoinverse<T>::reserve(const ExecutionSpace& space, Index vectors, Index matrices) {
  svd_.reserve(space, matrices);
  by_u_.reserve(space, vectors);
  by_v_.reserve(space, vectors);
  u_ = allocate<T>(space, "crunch::lstsq::u", matrices * rows_ * side_);
  vh_ = allocate<T>(space, "crunch::lstsq::vh", matrices * side_ * n_);
  values_ = allocate<R>(space, "crunch::lstsq::values", matrices * side_);
  a_units_ = allocate<R>(space, "crunch::lstsq::a_units", matrices);
  a_outcomes_ = allocate<Outcome>(space, "crunch::lstsq::a_outcomes", matrices);
  vectors_ = allocate<T>(space, "crunch::lstsq::vectors", vectors * std::max(rows_, n_));
  weights_ = allocate<T>(space, "crunch::lstsq::weights", vectors * side_);
  b_units_ = allocate<R>(space, "crunch::lstsq::b_units", vectors);
}

template <class T>
SvdFactors<T> Pseudoinverse<T>::factors_of(const Strided<const T>& a) const {
  return {for_distinct(values_.data(), a, {side_}), for_distinct(u_.data(), a, {side_, rows_}).transposed(),
          for_distinct(vh_.data(), a, {side_, n_}), for_distinct(a_units_.data(), a, {})};
}

template <class T>
void Pseudoinverse<T>::factor(const ExecutionSpace& space, const Strided<const T>& a) const {
  const Strided<Outcome> outcomes = for_distinct(a_outcomes_.data(), a, {});
  require_reserved(std::cmp_less_equal(element_count(outcomes.shape), a_outcomes_.size()));
  svd_(space, {a.data, followed_by(outcomes.shape, {rows_, n_}), a.strides}, factors_of(a), outcomes);
}

template <class T>
void Pseudoinverse<T>::solve(const ExecutionSpace& space, const Strided<const T>& a,
                             const Strided<const T>& b, const Strided<T>& x, const Strided<double>& ranks,
                             const Strided<Outcome>& outcomes) const {
  const Shape columns = followed_by(outcomes.shape, {x.shape.back()});
  require_reserved(std::cmp_less_equal(element_count(columns), b_units_.size()));
  const SvdFactors<T> factors = factors_of(a);
  const Shape numbers = dense_strides(columns);
  const Shape of_values = batch_shape(factors.values.strides, 1);
  const auto scaled_b = dense(vectors_.data(), followed_by(columns, {rows_}));
  const auto weights = dense(weights_.data(), followed_by(columns, {side_}));
  const auto scaled_x = dense(vectors_.data(), followed_by(columns, {n_}));

  const int size =
      machine_.is_cpu
          ? 1
          : static_cast<int>(std::bit_floor<std::uint64_t>(std::clamp<Index>(rows_ / 4, 1, warp_lanes)));
  const Crews crews{Divisor(size), machine_.is_cpu ? 1 : Crews::max_lanes / size};
  for (const Batch<2>& batch : BatchAxes<2>(columns, {b.transposed().strides, numbers}).batches()) {
    launch_teams("crunch::lstsq::scale", space, crews.launch(batch.count, 0, machine_),
                 ScaleVectors<T>{b.data, b.strides.end()[-2], static_cast<int>(rows_), scaled_b.data,
                                 b_units_.data(), batch, crews, machine_.lane_order});
  }
  by_u_(space, for_each_column(factors.u.transposed(), columns), scaled_b.as_const(), {}, weights);
  launch_elementwise("crunch::lstsq::divide", space,
                     BatchAxes<3>(weights.shape, {weights.strides, followed_by(of_values, {0, 1}),
                                                  followed_by(of_values, {0, 0})}),
                     DivideByValues<T>{weights.data, values_.data(), rcond_});
  by_v_(space, for_each_column(factors.vh.transposed(), columns), weights.as_const(), {}, scaled_x);
  launch_elementwise(
      "crunch::lstsq::store", space,
      BatchAxes<4>(scaled_x.shape, {scaled_x.strides, x.transposed().strides,
                                    followed_by(factors.units.strides, {0, 0}), followed_by(numbers, {0})}),
      StoreSolutions<T>{scaled_x.data, x.data, a_units_.data(), a_outcomes_.data(), b_units_.data()});
  launch_elementwise(
      "crunch::lstsq::ranks", space,
      BatchAxes<4>(outcomes.shape, {of_values, factors.units.strides, ranks.strides, outcomes.strides}),
      StoreRanks<R>{values_.data(), static_cast<int>(side_), rcond_, a_outcomes_.data(), ranks.data,
                    outcomes.data});
}

template class Pseudoinverse<f64>;
template class Pseudoinverse<c128>;

}  // namespace crunch::eigen
