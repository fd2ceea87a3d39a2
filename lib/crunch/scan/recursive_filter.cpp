#include "crunch/scan/recursive_filter.hpp"

#include "crunch/core/error.hpp"
#include "crunch/scan/detail/strands.hpp"
#include "crunch/team/detail/profiling.hpp"

namespace crunch {
namespace {

void run_strands(const ExecutionSpace& space, const detail::StrandSweep& sweep, const Machine& machine) {
  if constexpr (!on_gpu) {
    if (machine.is_cpu) return detail::strands_on_cpu(space, sweep);
  }
  detail::linked(detail::strands_on_gpu)(space, sweep, machine.lane_order);
}

}  // namespace

RecursiveFilter::RecursiveFilter(RecursiveOptions options, RecursivePlan plan, const Machine& machine)
    : options_(std::move(options)), plan_(std::move(plan)), machine_(machine) {}

Index RecursiveFilter::end_values(Index lines, Index outputs) const {
  if (!plan_.has_first_sweep()) return 0;
  return lines * options_.type.parts() * plan_.width() * ceil_div(outputs + plan_.memory, plan_.segment);
}

Index RecursiveFilter::bytes(Index lines, Index outputs) const {
  const Index tables = std::ssize(plan_.coefficients) + plan_.width() + std::ssize(plan_.powers);
  return (tables + end_values(lines, outputs)) * Index{sizeof(double)};
}

void RecursiveFilter::reserve(const ExecutionSpace& space, Index lines, Index outputs) {
  std::vector<double> tables = plan_.coefficients;
  tables.insert(tables.end(), plan_.steady.begin(), plan_.steady.end());
  tables.insert(tables.end(), plan_.powers.begin(), plan_.powers.end());
  tables_ = upload(space, "crunch::recursive::tables", tables);
  ends_ = allocate<double>(space, "crunch::recursive::ends", end_values(lines, outputs));
}

void RecursiveFilter::operator()(const ExecutionSpace& space, LineLayout lines, const Stretch& x,
                                 const void* initial, const Stretch& y) const {
  if (y.count > 0) run(space, lines, x, initial, y, nullptr);
}

void RecursiveFilter::final_state(const ExecutionSpace& space, LineLayout lines, const Stretch& x,
                                  const void* initial, void* state) const {
  run(space, lines, x, initial, {}, state);
}

void RecursiveFilter::run(const ExecutionSpace& space, LineLayout lines, const Stretch& x,
                          const void* initial, const Stretch& y, void* state) const {
  const ProfilingRegion region("crunch::RecursiveFilter");
  const Index times = options_.times();
  const Index first_step = state != nullptr ? times - 1 : options_.is_backward ? times - y.end() : y.first;
  const Index first = first_step / plan_.segment;
  const Index last = (first_step + std::max<Index>(y.count, 1) - 1) / plan_.segment;
  const double* const steady = tables_.data() + plan_.coefficients.size();
  detail::StrandSweep sweep{.type = options_.type,
                            .lines = lines.of_reals(options_.type),
                            .x = x,
                            .y = {},
                            .samples = options_.samples,
                            .edge = options_.edge,
                            .extension = options_.extension,
                            .is_backward = options_.is_backward,
                            .order = plan_.order,
                            .sections = plan_.sections,
                            .coefficients = tables_.data(),
                            .segment = static_cast<int>(plan_.segment),
                            .lead = plan_.has_first_sweep() || last == 0 ? 0 : static_cast<int>(plan_.memory),
                            .first_segment = std::max<Index>(first - plan_.memory / plan_.segment, 0),
                            .segments = 0,
                            .steady = options_.starts_steady ? steady : nullptr,
                            .initial = initial,
                            .given_width = options_.filter.width()};
  if (plan_.has_first_sweep()) {
    sweep.ends = ends_.data();
    sweep.first_end = sweep.first_segment;
    sweep.segments = sweep.end_segments = last - sweep.first_segment;
    require_reserved(sweep.strands() * plan_.width() <= std::ssize(ends_));
    run_strands(space, sweep, machine_);
    sweep.powers = steady + plan_.width();
    sweep.terms = static_cast<int>(plan_.memory / plan_.segment);
  }
  sweep.y = y;
  sweep.final_state = state;
  sweep.first_segment = first;
  sweep.segments = last - first + 1;
  run_strands(space, sweep, machine_);
}

}  // namespace crunch
