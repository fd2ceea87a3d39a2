// The peer is overlap-save as a pipeline: the vendor's transform of overlapping windows, straight from the
// samples, a product, the inverse transform, and a kernel that picks the outputs. It is given the samples
// with their zeros in front, and the filter's transform, and the best of several lengths counts.

#include <bit>

#include "crunch/core/error.hpp"
#include "crunch/filter/filter.hpp"
#include "crunch/selection/median.hpp"
#include "crunch/team/detail/elementwise.hpp"
#include "crunch/team/detail/instructions/read_only.hpp"
#include "measure.hpp"

namespace crunch::bench {
namespace {

/// Copies element `at[0]` to `at[1]`, unless `at[2]` has reached `end`.
template <class T>
struct CopyBefore {
  const T* from;
  T* to;
  Index end;

  CRUNCH_INLINE void operator()(const Offsets<3>& at) const {
    if (at[2] < end) to[at[1]] = read_only(from + at[0]);
  }
};

template <class R>
struct TimesResponse {
  Complex<R>* bins;
  const Complex<R>* response;

  CRUNCH_INLINE void operator()(const Offsets<2>& at) const {
    bins[at[0]] = bins[at[0]] * read_only(response + at[1]);
  }
};

/// A causal filter of `x`, `[rows, samples]`, into `y`. Its result is `length` times too large.
template <class T>
class OverlapSave {
 public:
  using R = Real<T>;

  OverlapSave(const Case& job, const Array& x, const Array& taps, Index length)
      : type_(job.type),
        rows_(x.shape()[0]),
        length_(length),
        down_(job.down),
        lead_(round_up(job.taps - 1, 32)),
        hop_((length - lead_) / (2 * down_) * (2 * down_)),
        blocks_(ceil_div(x.shape()[1] + lead_, hop_)),
        bins_(is_complex<T> ? length : length / 2 + 1),
        padded_(type_, {rows_ * blocks_ * hop_ + length}),
        spectra_(type_.complex(), {rows_ * blocks_, bins_}),
        windows_(type_, {rows_ * blocks_, length}),
        response_(type_.complex(), {bins_}),
        forward_(transform(true, rows_ * blocks_, padded_, spectra_, hop_)),
        backward_(transform(false, rows_ * blocks_, spectra_, windows_)) {
    const PeerCall respond = transform(true, 1, windows_, response_);
    windows_.clear();
    copy(taps.as<T>().data, windows_.as<T>().data, {1, job.taps}, 0);
    respond.run();
    padded_.clear();
    copy(x.as<T>().data, padded_.as<T>().data + lead_, x.shape(), blocks_ * hop_);
  }

  void run(const Array& y) const {
    const Index kept = hop_ / down_;
    forward_.run();
    launch_elementwise("bench::multiply", ExecutionSpace(),
                       BatchAxes<2>(spectra_.shape(), {Shape{bins_, 1}, Shape{0, 1}}),
                       TimesResponse<R>{spectra_.as<Complex<R>>().data, response_.as<Complex<R>>().data});
    backward_.run();
    launch_elementwise(
        "bench::pick", ExecutionSpace(),
        BatchAxes<3>({rows_, blocks_, kept}, {Shape{blocks_ * length_, length_, down_},
                                              Shape{y.shape()[1], kept, 1}, Shape{0, kept, 1}}),
        CopyBefore<T>{windows_.as<T>().data + lead_, y.as<T>().data, y.shape()[1]});
  }

  [[nodiscard]] std::string name() const {
    return forward_.name + " overlap-save of " + std::to_string(length_);
  }

 private:
  [[nodiscard]] PeerCall transform(bool is_forward, Index count, const Array& in, const Array& out,
                                   Index distance = 0) const {
    using enum Transform;
    return peer_transform(
        {.transform = is_complex<T> ? (is_forward ? fft : ifft) : (is_forward ? rfft : irfft),
         .is_double = type_.is_double,
         .outer = count,
         .lengths = {length_},
         .inner = 1,
         .in = in.data(),
         .out = out.data(),
         .in_distance = distance});
  }

  static void copy(const T* from, T* to, const Shape& shape, Index pitch) {
    launch_elementwise("bench::pad", ExecutionSpace(),
                       BatchAxes<3>(shape, {dense_strides(shape), Shape{pitch, 1}, Shape{0, 0}}),
                       CopyBefore<T>{from, to, 1});
  }

  Type type_;
  Index rows_;
  Index length_;
  Index down_;
  Index lead_;
  Index hop_;
  Index blocks_;
  Index bins_;
  Array padded_;
  Array spectra_;
  Array windows_;
  Array response_;
  PeerCall forward_;
  PeerCall backward_;
};

template <class T>
PeerResult best_overlap_save(const Case& job, const Array& x, const Array& taps, const Array& ours) {
  const Array theirs(job.type, ours.shape());
  const auto least =
      static_cast<Index>(std::bit_ceil<std::uint64_t>(std::max<Index>(2 * (job.taps + job.down), 256)));
  PeerResult best{"", HUGE_VAL};
  for (Index length = least; length <= 8 * least; length *= 2) {
    const OverlapSave<T> pipeline(job, x, taps, length);
    const PeerResult one = best_peer({{pipeline.name(), [&] { pipeline.run(theirs); }}}, ours, theirs,
                                     1 / static_cast<double>(length));
    if (one.seconds < best.seconds || !(one.error < 1e-3)) best = one;
  }
  return best;
}

FilterPlan chosen_plan(const Case& job, const FilterOptions& options) {
  if (job.method == "automatic") return plan_filter(options, job.type, !on_gpu);
  if (job.method == "plain") return filter_plan_by(FilterMethod::plain, options, job.type);
  if (job.method == "tiled") return filter_plan_by(FilterMethod::tiled, options, job.type);
  if (job.fft.lengths.empty()) throw InputError("--method " + job.method + " needs --length");
  const Index length = job.fft.lengths[0];
  if (job.method == "cache" && !on_gpu)
    return filter_plan_by(FilterMethod::cpu_blocks, options, job.type, length);
  const bool is_fused = job.method == "registers";
  const int pieces =
      is_fused && 4 * job.taps > 3 * length ? static_cast<int>(ceil_div(2 * job.taps, length)) : 1;
  return filter_plan_by(is_fused ? FilterMethod::gpu_blocks : FilterMethod::in_memory, options, job.type,
                        length, pieces);
}

template <class T>
Result time_filter(const Case& job) {
  const ExecutionSpace space;
  const Shape shape = as_batch(job.shape);
  const Index samples = shape[job.time_last ? 2 : 1];
  const Index rows = element_count(shape) / samples;
  const FilterOptions options{.outputs = ceil_div(samples * job.up, job.down),
                              .taps = job.taps,
                              .up = job.up,
                              .down = job.down,
                              .interleaved = !job.time_last};
  const Array x(job.type, {rows, samples});
  const Array ours(job.type, {rows, options.outputs});
  // Real taps, in the samples' type for the peer's sake.
  const Array taps(job.type, {job.taps});
  const Array real_taps(job.type.real(), {job.taps});
  x.randomise();
  real_taps.randomise();
  taps.clear();
  launch_elementwise("bench::widen", space,
                     BatchAxes<3>({job.taps}, {Shape{1}, Shape{job.type.parts()}, Shape{0}}),
                     CopyBefore<Real<T>>{real_taps.as<Real<T>>().data, taps.as<Real<T>>().data, 1});
  const auto laid_out = [&]<class U>(Strided<U> array) {
    if (!job.time_last) array.strides = {1, rows};
    return array;
  };

  Filter<T> filter(options, chosen_plan(job, options));
  Result result{filter.describe(),
                seconds_once([&] { filter.reserve(space, {rows, 1, samples, options.outputs}); })};
  const Planes<const Real<T>> shared{real_taps.as<Real<T>>().data, nullptr, {rows, job.taps}, {0, 1}};
  result.seconds =
      seconds_of([&] { filter(space, laid_out(x.as<const T>()), shared, laid_out(ours.as<T>())); });
  result.copy_seconds = copy_seconds(x.bytes() + ours.bytes());
  if (job.up == 1 && job.time_last && job.has_peer) result.peer = best_overlap_save<T>(job, x, taps, ours);
  return result;
}

template <class R>
Result time_median(const Case& job) {
  const Array x(job.type.real(), as_batch(job.shape));
  x.randomise();
  const Strided<const R> terms = job.time_last ? x.as<const R>() : x.as<const R>().transposed();
  const Array ours(job.type.real(), batch_shape(terms.shape, 1));
  Result result{"median by selection"};
  result.seconds = seconds_of([&] { median(ExecutionSpace(), terms, ours.as<R>()); });
  result.copy_seconds = copy_seconds(x.bytes() + ours.bytes());
  return result;
}

}  // namespace

Result run_filter(const Case& job) {
  return with_type(job.type, [&]<class T>(T) { return time_filter<T>(job); });
}

Result run_median(const Case& job) {
  return job.type.is_double ? time_median<f64>(job) : time_median<f32>(job);
}

}  // namespace crunch::bench
