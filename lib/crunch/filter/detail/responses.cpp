#include "crunch/core/error.hpp"
#include "crunch/filter/detail/blocks.hpp"
#include "crunch/team/detail/elementwise.hpp"

namespace crunch::detail {
namespace {

/// Cuts filters into pieces, and pads each with zeros.
template <class R>
struct PadTaps {
  enum { from, to, tap, point };

  const R* re;
  const R* im;
  Complex<R>* padded;
  Index taps;
  Index piece_taps;
  R scale;

  CRUNCH_INLINE void operator()(const Offsets<4>& at) const {
    const bool is_tap = at[point] < piece_taps && at[tap] < taps;
    padded[at[to]] =
        is_tap ? Complex<R>{re[at[from]], im != nullptr ? im[at[from]] : 0} * scale : Complex<R>{};
  }
};

}  // namespace

template <class R>
Responses<R>::Responses(const FilterOptions& options, const FilterPlan& plan, const Machine& machine)
    : taps_(options.taps), plan_(plan), fft_({1, plan.length}, {.axes = {1}}, machine) {}

template <class R>
Index Responses<R>::bytes(Index filters) const {
  const Shape shape{filters * plan_.pieces, plan_.length};
  return fft_.bytes(shape) + element_count(shape) * Index{sizeof(Complex<R>)};
}

template <class R>
void Responses<R>::reserve(const ExecutionSpace& space, Index filters) {
  const Shape shape{filters * plan_.pieces, plan_.length};
  fft_.reserve(space, shape);
  values_ = allocate<Complex<R>>(space, "crunch::filter::responses", element_count(shape));
}

template <class R>
Shape Responses<R>::compute(const ExecutionSpace& space, const Planes<const R>& taps) const {
  const Index piece_taps = plan_.pieces == 1 ? taps_ : plan_.lead;
  const std::size_t batch_rank = taps.shape.size() - 1;
  Shape shape = batch_shape(taps.shape, 1);
  for (std::size_t axis = 0; axis < batch_rank; ++axis)
    shape[axis] = taps.strides[axis] == 0 ? 1 : shape[axis];
  shape.insert(shape.end(), {plan_.pieces, plan_.length});
  require_reserved(element_count(shape) <= static_cast<Index>(values_.size()));

  Shape from = taps.strides;
  from.insert(from.end() - 1, piece_taps * from.back());
  Shape tap(batch_rank, 0);
  tap.insert(tap.end(), {piece_taps, 1});
  Shape to = dense_strides(shape);
  launch_elementwise(
      "crunch::filter::pad_taps", space,
      BatchAxes<4>(shape, {from, to, tap, coordinate_strides(shape.size(), std::ssize(shape) - 1)}),
      PadTaps<R>{taps.re, taps.im, values_.data(), taps_, piece_taps, 1 / static_cast<R>(plan_.length)});
  const Planes<R> lines = planes(dense(values_.data(), {element_count(shape) / plan_.length, plan_.length}));
  fft_(space, lines.as_const(), lines);

  to.pop_back();
  for (std::size_t axis = 0; axis < batch_rank; ++axis) to[axis] = shape[axis] == 1 ? 0 : to[axis];
  return to;
}

template class Responses<f32>;
template class Responses<f64>;

}  // namespace crunch::detail
