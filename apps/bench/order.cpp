// These have no peer in this program. `scripts/bench_order.py` sets them against NumPy, CuPy and PyTorch.

#include <cmath>

#include "crunch/bins/counts.hpp"
#include "crunch/bins/sums.hpp"
#include "crunch/selection/select.hpp"
#include "measure.hpp"

namespace crunch::bench {
namespace {

Result time_sort(const Case& job, const Array& x) {
  const bool yields_places = job.function == "argsort";
  const Array out(yields_places ? Type{true} : job.type, job.shape);
  const ExecutionSpace space;
  Sort sort({job.type, job.shape[1], yields_places});
  sort.reserve(space, job.shape[0]);
  return {.plan = sort.describe(),
          .seconds = seconds_of([&] { sort(space, x.data(), job.shape[0], out.data()); }),
          .copy_seconds = copy_seconds(x.bytes() + out.bytes())};
}

/// The two values between which the quantile 0.9 of each row lies.
Result time_quantile(const Case& job, const Array& x) {
  const Index rows = job.shape[0];
  const Array out(job.type, {rows, 2});
  const ExecutionSpace space;
  const Buffer<Index> rank = upload(space, "bench::rank", std::vector{(job.shape[1] - 1) * 9 / 10});
  Select select({job.type, job.shape[1]});
  select.reserve(space, rows);
  return {.plan = select.describe(),
          .seconds = seconds_of(
              [&] { select(space, x.as<const void>(), {rank.data(), {rows, 1}, {0, 1}}, out.data()); }),
          .copy_seconds = copy_seconds(x.bytes() + rows * job.type.bytes())};
}

template <class R>
Result time_histogram(const Case& job, const Array& x) {
  BinOptions options{job.type, element_count(job.shape), job.second[0]};
  std::vector<R> edges(options.bins + 1);
  for (Index i = 0; i <= options.bins; ++i)
    edges[i] = static_cast<R>(2 * i - options.bins) / static_cast<R>(options.bins);
  options.unevenness = unevenness_of(edges);
  const ExecutionSpace space;
  const Buffer<R> on_device = upload(space, "bench::edges", edges);
  const Buffer<Index> out = allocate<Index>(space, "bench::counts", options.bins);
  BinCounts counts(options);
  counts.reserve(space);
  return {.plan = counts.describe(),
          .seconds =
              seconds_of([&] { counts(space, {x.data(), options.terms, 0, on_device.data()}, out.data()); }),
          .copy_seconds = copy_seconds(x.bytes())};
}

/// The ring of each pixel. All are equally wide, and their centre is a little off the frame's.
std::vector<int> rings_of(Index side, Index bins) {
  std::vector<int> rings;
  const auto from_centre = [&](Index place, double centre) {
    return static_cast<double>(place) / static_cast<double>(side) - centre;
  };
  for (Index row = 0; row < side; ++row) {
    for (Index column = 0; column < side; ++column)
      rings.push_back(static_cast<int>(std::hypot(from_centre(row, 0.51), from_centre(column, 0.49)) / 0.73 *
                                       static_cast<double>(bins)));
  }
  return rings;
}

/// The time includes sorting the pixels once.
Result time_radial_sums(const Case& job, const Array& frames) {
  const BinPlan plan{job.shape[1] * job.shape[2], job.second[0]};
  const ExecutionSpace space;
  const Buffer<int> rings = upload(space, "bench::rings", rings_of(job.shape[1], plan.bins));
  const Array entries(plan.entry_type(), {plan.runs(), plan.run()});
  const Array out(Type{true}, {job.shape[0], plan.bins});
  BinEntries make_entries({Type{.exact = Exact::i32}, plan.terms, plan.bins});
  make_entries.reserve(space, plan.runs());
  BinSums sums(plan, job.type);
  sums.reserve(space, job.shape[0], plan.terms);
  const auto run = [&] {
    make_entries(space, {rings.data(), plan.terms}, entries.data());
    sums(space, {frames.data(), job.shape[0], plan.terms, 0, entries.data()}, out.as<double>().data);
  };
  return {.plan = sums.describe(),
          .seconds = seconds_of(run),
          .copy_seconds = copy_seconds(frames.bytes() + out.bytes())};
}

}  // namespace

Result run_order(const Case& job) {
  const Array x(job.type, job.shape);
  x.randomise();
  if (job.function == "quantile") return time_quantile(job, x);
  if (job.function == "radial") return time_radial_sums(job, x);
  if (job.function != "histogram") return time_sort(job, x);
  return job.type.is_double ? time_histogram<f64>(job, x) : time_histogram<f32>(job, x);
}

}  // namespace crunch::bench
