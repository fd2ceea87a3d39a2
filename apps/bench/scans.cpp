// The peers are in Python: scripts/bench_signals.py times them on the same cases.

#include "crunch/scan/cumsum.hpp"
#include "crunch/scan/recursive_filter.hpp"
#include "measure.hpp"

namespace crunch::bench {
namespace {

Result time_cumsum(const Case& job, LineLayout lines, const Stretch& x, const Stretch& y) {
  const ExecutionSpace space;
  const Cumsum cumsum({job.type, x.count, lines.inner});
  const Buffer<std::byte> work("bench::work", cumsum.work_bytes(lines.count()));
  return {.plan = cumsum.describe(),
          .seconds = seconds_of([&] { cumsum(space, lines, x.data, work.data(), y); })};
}

RecursiveFilter reserved_filter(const RecursiveOptions& options, LineLayout lines) {
  RecursiveFilter filter(options, plan_recursive_filter(options, !on_gpu).value());
  filter.reserve(ExecutionSpace(), lines.count(), options.times());
  return filter;
}

Result time_sections(const Case& job, LineLayout lines, const Stretch& x, const Stretch& y) {
  const ExecutionSpace space;
  RecursiveOptions options{{Recurrence::Rule::sections}, job.type, x.count};
  for (const double value : job.sections) options.filter.coefficients.push_back({value, 0});
  if (job.operation == "sosfilt") {
    const RecursiveFilter filter = reserved_filter(options, lines);
    return {.plan = filter.describe(), .seconds = seconds_of([&] { filter(space, lines, x, nullptr, y); })};
  }
  const Index edge = options.edge = Index{3} * (options.filter.width() + 1);
  options.starts_steady = true;
  const RecursiveFilter there = reserved_filter(options, lines);
  const RecursiveFilter back = reserved_filter({.filter = options.filter,
                                                .type = job.type,
                                                .samples = options.times(),
                                                .is_backward = true,
                                                .starts_steady = true},
                                               lines);
  const Array between(job.type, {lines.count(), options.times()});
  const Stretch middle{between.data(), 0, options.times()};
  return {.plan = there.describe(), .seconds = seconds_of([&] {
                                      there(space, lines, x, nullptr, middle);
                                      back(space, lines, middle, nullptr, {y.data, edge, y.count});
                                    })};
}

}  // namespace

Result run_scan(const Case& job) {
  const auto time = job.shape.begin() + job.second[0];
  const LineLayout lines{element_count({job.shape.begin(), time}),
                         element_count({time + 1, job.shape.end()})};
  const Array x(job.type, job.shape);
  const Array y(job.type, job.shape);
  x.randomise();
  Result result = (job.operation == "cumsum" ? time_cumsum : time_sections)(job, lines, {x.data(), 0, *time},
                                                                            {y.data(), 0, *time});
  result.copy_seconds = copy_seconds(x.bytes() + y.bytes());
  return result;
}

}  // namespace crunch::bench
