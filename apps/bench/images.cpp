// No vendor's library has these, so their peers are in scripts/bench_signals.py.

#include "crunch/cosine/cosine.hpp"
#include "crunch/image/neighbourhood.hpp"
#include "measure.hpp"

namespace crunch::bench {
namespace {

/// A bell that reaches four standard deviations.
std::vector<double> bell_of(Index size) {
  std::vector<double> weights;
  for (Index i = 0; i < size; ++i) {
    const double place = 4 * static_cast<double>(2 * i + 1 - size) / static_cast<double>(size - 1);
    weights.push_back(std::exp(-place * place / 2) * 3.2 / static_cast<double>(size - 1));
  }
  return weights;
}

NeighbourhoodOptions image_options(const Case& job) {
  const Shape& window = job.second;
  NeighbourhoodOptions options{.edges = std::vector(window.size(), Edge::reflect),
                               .rank = element_count(window) / 2};
  for (const Index size : window) options.before.push_back(size / 2);
  options.statistic = job.function == "median"    ? Statistic::rank
                      : job.function == "maximum" ? Statistic::maximum
                      : job.function == "uniform" ? Statistic::mean
                                                  : Statistic::weighted_sum;
  if (job.function == "median") options.footprints = {{window}};
  if (job.function == "correlate") options.footprints = {{window, bell_of(element_count(window))}};
  if (!options.footprints.empty()) return options;
  for (std::size_t axis = 0; axis < window.size(); ++axis) {
    if (window[axis] == 1) continue;
    Footprint& line = options.footprints.emplace_back(Footprint{Shape(window.size(), 1)});
    line.shape[axis] = window[axis];
    if (job.function == "gaussian") line.weights = bell_of(window[axis]);
  }
  return options;
}

template <class R>
Result time_cosine(const Case& job) {
  const ExecutionSpace space;
  const Array x(job.type.real(), job.shape);
  const Array ours(job.type.real(), job.shape);
  x.randomise();
  const LineCounts lines{job.shape[0], job.shape[2]};
  const bool is_inverse = job.function == "idct";
  CosineTransform<R> transform(
      {.length = job.shape[1], .is_transposed = is_inverse, .first_scale = is_inverse ? 0.5 : 1});
  Result result{job.function + ": " + transform.describe(),
                seconds_once([&] { transform.reserve(space, lines); })};
  result.seconds = seconds_of([&] { transform(space, x.as<const R>().data, ours.as<R>().data, lines); });
  result.copy_seconds = copy_seconds(x.bytes() + ours.bytes());
  return result;
}

}  // namespace

Result run_image_filter(const Case& job) {
  const ExecutionSpace space;
  const Array x(job.type.real(), job.shape);
  const Array ours(job.type.real(), job.shape);
  x.randomise();
  NeighbourhoodFilter filter(job.type.real(), job.shape, job.shape, image_options(job));
  Result result{job.function + " of " + to_string(job.second) + ": " + filter.describe(),
                seconds_once([&] { filter.reserve(space); })};
  const Shape origin(job.shape.size());
  result.seconds =
      seconds_of([&] { filter(space, {x.data(), origin, job.shape}, {ours.data(), origin, job.shape}); });
  result.copy_seconds = copy_seconds(x.bytes() + ours.bytes());
  return result;
}

Result run_cosine(const Case& job) {
  return job.type.is_double ? time_cosine<f64>(job) : time_cosine<f32>(job);
}

}  // namespace crunch::bench
