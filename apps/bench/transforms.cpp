#include <numbers>

#include "crunch/arrays/copy.hpp"
#include "crunch/fft/fft.hpp"
#include "measure.hpp"

namespace crunch::bench {
namespace {

bool has_options(const FftOptions& options) {
  return !options.lengths.empty() || options.centered || options.shift || options.keep != Keep::all ||
         !options.windows.empty();
}

/// The peers take plain transforms over neighbouring axes.
bool has_peer(const Case& job) {
  const FftOptions& options = job.fft;
  const bool real_input = options.transform == Transform::rfft;
  const auto gap =
      std::adjacent_find(options.axes.begin(), options.axes.end(), [](int a, int b) { return b != a + 1; });
  return job.has_peer && gap == options.axes.end() && options.axes.size() <= 3 && !has_options(options) &&
         job.type.is_complex != real_input;
}

/// Along a middle axis, the peer needs a call for each outer array. This way it needs one, on rows.
PeerCall between_transposes(PeerTransform job, Type type) {
  const Index length = job.lengths[0];
  const Shape shape{job.outer, job.inner, length};
  const Array rows(type, shape);
  const AnyArray dense_rows{rows.data(), type, shape, dense_strides(shape)};
  const Shape strides{length * job.inner, 1, job.inner};
  const PeerCall transform = peer_transform(
      {job.transform, job.is_double, job.outer * job.inner, job.lengths, 1, rows.data(), rows.data()});
  return {transform.name + " between transposes", [=, kept = rows] {
            copy_array(ExecutionSpace(), {job.in, type, shape, strides}, dense_rows);
            transform.run();
            copy_array(ExecutionSpace(), dense_rows, {job.out, type, shape, strides});
          }};
}

/// The input of irfft is the spectrum of real data: the peers don't ignore what such a spectrum can't hold.
template <class R>
void fill_input(const Case& job, const Array& in, const Array& out) {
  if (job.fft.transform != Transform::irfft || !has_peer(job)) return in.randomise();
  out.randomise();
  Fft<R> forward(out.shape(), {.transform = Transform::rfft, .axes = job.fft.axes});
  forward.reserve(ExecutionSpace(), out.shape());
  forward(ExecutionSpace(), out.as_planes<R>().as_const(), in.as_planes<R>());
  wait_for(ExecutionSpace());
}

/// The transform of the same lengths without any option, of an array that has those lengths.
template <class R>
double plain_seconds(const Case& job) {
  FftOptions options{
      .transform = job.fft.transform, .axes = job.fft.axes, .lengths = fft_lengths(job.shape, job.fft)};
  Shape shape = job.shape;
  for (std::size_t i = 0; i < options.axes.size(); ++i) shape[options.axes[i]] = options.lengths[i];
  const bool is_real = options.transform == Transform::irfft;
  if (is_real) shape[options.axes.back()] = options.lengths.back() / 2 + 1;
  const Array in(job.type, shape);
  const Array out({job.type.is_double, !is_real}, fft_result_shape(shape, options));
  in.randomise();
  Fft<R> fft(shape, options);
  fft.reserve(ExecutionSpace(), shape);
  return seconds_of([&] { fft(ExecutionSpace(), in.as_planes<R>().as_const(), out.as_planes<R>()); });
}

std::vector<double> hann(Index length) {
  std::vector<double> weights;
  for (Index i = 0; i < length; ++i) {
    weights.push_back(
        0.5 - 0.5 * std::cos(2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(length)));
  }
  return weights;
}

template <class R>
Result run(Case job) {
  for (const int axis : job.fft.axes) {
    if (job.is_tapered) job.fft.windows.push_back(hann(job.shape[axis]));
  }
  const ExecutionSpace space;
  const FftOptions& options = job.fft;
  const Type out_type{job.type.is_double, options.transform != Transform::irfft && options.keep == Keep::all};
  const Array in(job.type, job.shape);
  const Array ours(out_type, fft_result_shape(job.shape, options));
  const Array theirs(out_type, ours.shape());
  const Shape lengths = fft_lengths(job.shape, options);

  std::vector<PeerCall> calls;
  std::optional<PeerCall> second_call;
  if (has_peer(job)) {
    const Index outer = element_count({job.shape.begin(), job.shape.begin() + options.axes.front()});
    const Index inner = element_count({job.shape.begin() + options.axes.back() + 1, job.shape.end()});
    const PeerTransform transform{options.transform, job.type.is_double, outer, lengths, inner,
                                  in.data(),         theirs.data()};
    calls.push_back(peer_transform(transform));
    if (job.has_vkfft) second_call = second_peer_transform(transform);
    if (outer > 1 && inner > 1 && lengths.size() == 1 && job.type == out_type)
      calls.push_back(between_transposes(transform, job.type));
  }
  fill_input<R>(job, in, theirs);

  std::optional<Fft<R>> fft;
  Result result;
  result.plan_seconds = seconds_once([&] { fft.emplace(job.shape, options).reserve(space, job.shape); });
  result.plan = fft->describe();
  result.seconds = seconds_of([&] { (*fft)(space, in.as_planes<R>().as_const(), ours.as_planes<R>()); });
  result.copy_seconds = copy_seconds(in.bytes() + ours.bytes());
  if (has_options(options)) result.plain_seconds = plain_seconds<R>(job);
  const double scale = fft_scale(options, element_count(lengths));
  if (!calls.empty()) result.peer = best_peer(calls, ours, theirs, scale);
  if (second_call) {
    theirs.randomise();
    result.second_peer = best_peer({*second_call}, ours, theirs, scale);
  }
  return result;
}

}  // namespace

Result run_transform(const Case& job) { return job.type.is_double ? run<double>(job) : run<float>(job); }

}  // namespace crunch::bench
