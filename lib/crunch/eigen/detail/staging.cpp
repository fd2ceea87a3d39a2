#include "crunch/eigen/detail/staging.hpp"

#include "crunch/arrays/copy.hpp"
#include "crunch/core/error.hpp"
#include "crunch/eigen/detail/numbers.hpp"
#include "crunch/team/detail/elementwise.hpp"
#include "crunch/vendor/peaks.hpp"

namespace crunch::eigen {
namespace {

Shape with_item(Shape batch, const Shape& item) {
  batch.insert(batch.end(), item.begin(), item.end());
  return batch;
}

/// Each vector has two words in `leaders`: its largest square, and then the place of the first element within
/// 1% of that. The place is counted from the end, so that the first is the greatest.
template <class T>
struct FindLeaders {
  enum Operand { vector, number, lane };
  using R = Real<T>;

  const T* vectors;
  Index step;
  vendor::RunShares shares;
  std::uint32_t* leaders;
  bool has_peaks;

  CRUNCH_INLINE void operator()(const Offsets<3>& at) const {
    std::uint32_t* const own = leaders + 2 * at[number];
    const R enough = has_peaks ? R(0.99 * 0.99) * vendor::number_of_word<R>(own[0]) : 0;
    shares.raise(own + (has_peaks ? 1 : 0), at[lane], [&](int i) CRUNCH_INLINED -> std::uint32_t {
      const R square = add_square(vectors[at[vector] + i * step]);
      return !has_peaks ? vendor::leading_word(square) : enough <= square ? shares.length - i : 0;
    });
  }
};

/// Stores a value, and finds the phase of its vector. That is NaN if the item has failed.
template <class T>
struct StoreValue {
  enum Operand { item, place, vector, value, unit, outcome };
  using R = Real<T>;

  Index n;
  Index first;
  const R* found;
  const int* statuses;
  const std::uint32_t* peaks;
  const std::uint32_t* leaders;
  /// The ruled vectors, if there are any.
  const T* vectors;
  Index step;
  Index length;
  T* phases;
  R* values;
  R* units;
  Outcome* outcomes;

  CRUNCH_INLINE void operator()(const Offsets<6>& at) const {
    const R factor = vendor::unit_of_peak<R>(peaks[at[item]]);
    const bool is_good = is_finite(factor) && statuses[at[item]] == 0 && is_finite(found[at[item] * n]);
    const Index number = at[item] * n + first + at[place];
    values[at[value]] = result_or_nan(is_good, units != nullptr ? found[number] : found[number] * factor);
    if (at[place] == 0) outcomes[at[outcome]] = is_good ? Outcome::done : Outcome::failed;
    if (at[place] == 0 && units != nullptr) units[at[unit]] = factor;
    if (vectors == nullptr) return;
    const T pivot = vectors[at[vector] + (length - std::max(leaders[2 * number + 1], 1U)) * step];
    phases[number] = result_or_nan(is_good, divided(conj(pivot), sqrt(add_square(pivot))));
  }
};

template <class T>
struct StoreVector {
  enum Operand { source, target, number, from_end };

  const T* from;
  T* to;
  const T* phases;
  /// Null for the side that isn't ruled.
  const std::uint32_t* leaders;

  CRUNCH_INLINE void operator()(const Offsets<4>& at) const {
    const T phase = phases[at[number]];
    const T turned = from[at[source]] * (leaders != nullptr ? phase : conj(phase));
    const bool is_pivot = is_complex<T> && leaders != nullptr && leaders[2 * at[number] + 1] == at[from_end];
    to[at[target]] = result_or_nan(is_finite(phase), is_pivot ? scalar_cast<T>(real_part(turned)) : turned);
  }
};

}  // namespace

template <class T>
typename Staging<T>::Arrays Staging<T>::arrays_in(vendor::Carver& memory, const Shape& batch) const {
  const Index items = element_count(batch);
  const auto matrices = [&](int count, Index rows) {
    std::vector<Strided<T>> all;
    while (std::ssize(all) < count)
      all.push_back(dense(memory.take<T>(items * n_ * rows), with_item(batch, {n_, rows})).transposed());
    return all;
  };
  return {matrices(talls_, rows_),
          matrices(squares_, n_),
          dense(memory.take<Real<T>>(items * n_), with_item(batch, {n_})),
          memory.take<int>(items),
          dense(memory.take<Outcome>(items), batch),
          memory.take<std::uint32_t>(items),
          memory.take<std::uint32_t>(2 * items * n_),
          memory.take<T>(items * n_)};
}

template <class T>
Index Staging<T>::bytes(Index items) const {
  vendor::Carver counter;
  static_cast<void>(arrays_in(counter, {items}));
  return counter.bytes();
}

template <class T>
void Staging<T>::reserve(const ExecutionSpace& space, Index items) {
  memory_ = allocate<std::byte>(space, "crunch::eigen::staging", bytes(items));
}

template <class T>
vendor::Matrix<T> Staging<T>::matrix_of(const Strided<T>& array, Index item) {
  const auto rows = static_cast<int>(array.shape.end()[-2]);
  const auto columns = static_cast<int>(array.shape.back());
  return {array.data + item * rows * columns, rows, columns};
}

template <class T>
typename Staging<T>::Arrays Staging<T>::load(const ExecutionSpace& space, const Strided<const T>& a,
                                             bool is_hermitian) const {
  vendor::Carver memory(memory_.data());
  const Arrays arrays = arrays_in(memory, batch_shape(a.shape, 2));
  require_reserved(std::cmp_less_equal(memory.bytes(), memory_.size()));
  const Index items = element_count(arrays.outcomes.shape);
  copy_array(space, vendor::untyped(a), vendor::untyped(arrays.talls[0]));
  vendor::normalise(space, dense(arrays.talls[0].data, {items, n_, rows_}),
                    is_hermitian ? vendor::Scaling::of_lower_triangle : vendor::Scaling::of_all,
                    arrays.peaks);
  vendor::clear_words(space, reinterpret_cast<std::uint32_t*>(arrays.statuses), items);
  return arrays;
}

template <class T>
void Staging<T>::store(const ExecutionSpace& space, const Arrays& arrays, const Strided<T>& ruled,
                       const Strided<T>& other, const Destination<T>& to) const {
  const Shape& batch = arrays.outcomes.shape;
  const Shape none(batch.size());
  const bool has_vectors = to.ruled.data != nullptr;
  const Shape& numbers = arrays.values.strides;
  const Index length = has_vectors ? ruled.shape.end()[-2] : 0;
  const Index step = has_vectors ? ruled.strides.end()[-2] : 0;
  const Shape vectors = has_vectors ? batch_shape(ruled.transposed().strides, 1) : with_item(none, {0});
  if (has_vectors) {
    const vendor::RunShares shares{static_cast<int>(length)};
    vendor::clear_words(space, arrays.leaders, 2 * element_count(arrays.values.shape));
    for (const bool has_peaks : {false, true}) {
      launch_elementwise(
          "crunch::eigen::leaders", space,
          BatchAxes<3>(with_item(arrays.values.shape, {shares.lanes}),
                       {with_item(vectors, {0}), with_item(numbers, {0}), with_item(none, {0, 1})}),
          FindLeaders<T>{ruled.data, step, shares, arrays.leaders, has_peaks});
    }
  }
  launch_elementwise(
      "crunch::eigen::values", space,
      BatchAxes<6>(to.values.shape,
                   {with_item(arrays.outcomes.strides, {0}), with_item(none, {1}), vectors, to.values.strides,
                    with_item(to.units.data != nullptr ? to.units.strides : none, {0}),
                    with_item(to.outcomes.strides, {0})})
          .from({0, 0, to.first * vectors.back(), 0, 0, 0}),
      StoreValue<T>{n_, to.first, arrays.values.data, arrays.statuses, arrays.peaks, arrays.leaders,
                    has_vectors ? ruled.data : nullptr, step, length, arrays.phases, to.values.data,
                    to.units.data, to.outcomes.data});
  const auto store_side = [&](const Strided<T>& from, const Strided<T>& target,
                              const std::uint32_t* leaders) {
    if (target.data == nullptr) return;
    BatchAxes<4> axes(target.shape, {from.strides, target.strides, with_item(batch_shape(numbers, 1), {0, 1}),
                                     with_item(none, {-1, 0})});
    launch_elementwise(
        "crunch::eigen::vectors", space,
        axes.follow(target.strides).from({to.first * from.strides.back(), 0, to.first, length}),
        StoreVector<T>{from.data, target.data, arrays.phases, leaders});
  };
  store_side(ruled, to.ruled, arrays.leaders);
  store_side(other, to.other, nullptr);
}

template class Staging<f32>;
template class Staging<f64>;
template class Staging<c64>;
template class Staging<c128>;

}  // namespace crunch::eigen
