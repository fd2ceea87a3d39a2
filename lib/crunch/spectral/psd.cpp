#include "crunch/spectral/psd.hpp"

#include "crunch/team/detail/elementwise.hpp"
#include "crunch/team/detail/profiling.hpp"

namespace crunch {
namespace {

template <class R>
struct Average {
  const double* totals;
  R* out;
  double segments;

  CRUNCH_INLINE void operator()(const Offsets<2>& at) const {
    out[at[1]] = static_cast<R>(totals[at[0]] / segments);
  }
};

}  // namespace

template <class T>
Psd<T>::Psd(const SpectralOptions& options, const Machine& machine)
    : options_(options.with_lazy_window()),
      block_(psd_block_segments(options)),
      transform_(plan_segments<T>(options_, block_, machine)),
      rows_(options, transform_->traits().power_wants_rows, machine),
      tree_(ceil_div(options.segments(), block_), options.bins(is_complex<T>)) {}

template <class T>
Index Psd<T>::bytes(Index items, Index segments_per_step) const {
  const Index blocks = ceil_div(segments_per_step, block_);
  return rows_.bytes(items, segments_per_step) + transform_->bytes(items * blocks) +
         tree_.bytes(items, blocks);
}

template <class T>
void Psd<T>::reserve(const ExecutionSpace& space, Index items, Index segments_per_step) {
  const Index blocks = ceil_div(segments_per_step, block_);
  rows_.reserve(space, items, segments_per_step);
  transform_->reserve(space, items * blocks);
  tree_.reserve(space, items, blocks);
}

template <class T>
void Psd<T>::operator()(const ExecutionSpace& space, const Strided<const T>& x, Index first_segment,
                        const Strided<Real<T>>& out) const {
  using R = Real<T>;
  const ProfilingRegion region("crunch::Psd");
  const OperandCheck check("crunch::Psd", out.shape, 1);
  check("x", x, {check.extent(x.shape, 1)});
  check("out", out, {options_.bins(is_complex<T>)});
  options_.require_step("crunch::Psd", x.shape, first_segment, block_);
  const Index items = element_count(batch_shape(out.shape, 1));
  const Index count = options_.segments_in(x.shape.back());
  if (items == 0 || count <= 0) return;
  const Strided<const T> samples = rows_(space, x, 0, count);
  const Chains<T> chains{samples.data, samples.strides.back(), static_cast<int>(block_), count};
  const auto segments = static_cast<double>(options_.segments());
  if (tree_.blocks() == 1) {
    transform_->run(space, chains, chain_axes(samples, options_.step(), chains, out.strides),
                    PowerSink<R>{nullptr, out.data, out.strides.back(), static_cast<R>(1 / segments)});
    return;
  }

  const Index blocks = ceil_div(chains.segments, block_);
  Shape inbox_strides = dense_strides(out.shape);
  inbox_strides.back() = element_count(out.shape);
  transform_->run(space, chains, chain_axes(samples, options_.step(), chains, inbox_strides),
                  PowerSink<R>{tree_.inbox(items, blocks), nullptr, 1, 1});
  if (const double* const totals = tree_.add(space, items, first_segment / block_, blocks)) {
    launch_elementwise("crunch::psd::average", space,
                       BatchAxes<2>(out.shape, {dense_strides(out.shape), out.strides}),
                       Average<R>{totals, out.data, segments});
  }
}

template class Psd<f32>;
template class Psd<f64>;
template class Psd<c64>;
template class Psd<c128>;

}  // namespace crunch
