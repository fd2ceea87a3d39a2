#include "crunch/scan/recursive_filter.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include "scan/stretches.hpp"

namespace crunch::test {
namespace {

/// Sections with random zeros, and with poles at this `distance` from the unit circle.
Recurrence random_sections(Random& random, int sections, double distance) {
  Recurrence filter{Recurrence::Rule::sections};
  for (int s = 0; s < sections; ++s) {
    const double radius = 1 - distance;
    const double cosine = std::cos(3.1 * random.unit() + 0.02);
    for (const double value :
         {random.unit(), random.unit(), random.unit(), 1.0, -2 * radius * cosine, radius * radius})
      filter.coefficients.push_back({value, 0});
  }
  return filter;
}

/// Its `a` is too small for a pole to reach the unit circle.
Recurrence random_direct_form(Random& random, int order) {
  Recurrence filter{Recurrence::Rule::direct};
  for (int k = 0; k <= order; ++k) filter.coefficients.push_back({random.unit(), 0});
  for (int k = 0; k <= order; ++k)
    filter.coefficients.push_back({k == 0 ? 1 : (random.unit() - 0.5) / order, 0});
  return filter;
}

template <class R>
class Recording {
 public:
  Recording(Random& random, RecursiveOptions options, LineLayout lines)
      : options_(std::move(options)),
        lines_(lines),
        x_(random.values<R>(lines.count() * options_.samples)),
        initial_(random.values<R>(lines.count() * options_.filter.width())),
        exact_(lines.count() * options_.times()),
        final_(initial_.size()) {
    for (Index line = 0; line < lines.count(); ++line) run_plainly(line);
  }

  /// The outputs from `first` to `end`, and the final state.
  [[nodiscard]] std::pair<std::vector<R>, std::vector<R>> results(const Machine& machine, Index first,
                                                                  Index end) const {
    const RecursivePlan plan = plan_recursive_filter(options_, machine.is_cpu).value();
    const Index reach = plan.memory + plan.segment + 3 * options_.edge;
    const Index from = std::clamp<Index>(first - reach, 0, options_.samples);
    const Index to = std::min(end + reach, options_.samples);
    const Buffer<R> part = on_device(times_between(x_, lines_, from, to));
    const Buffer<R> all = on_device(x_);
    const Buffer<R> initial = on_device(initial_);
    const Buffer<R> y = on_device(poison<R>(lines_.count() * (end - first)));
    const Buffer<R> state = on_device(poison<R>(std::ssize(initial_)));
    RecursiveFilter filter(options_, plan, machine);
    filter.reserve(default_space(), lines_.count(), end - first);
    const R* const given = options_.starts_steady ? nullptr : initial.data();
    filter(default_space(), lines_, {part.data(), from, to - from}, given, {y.data(), first, end - first});
    filter.final_state(default_space(), lines_, {all.data(), 0, options_.samples}, given, state.data());
    return {on_host(y), on_host(state)};
  }

  void check(Random& random, const Machine& machine) const {
    const auto [y, state] = results(machine, 0, options_.times());
    const double tolerance = sizeof(R) == 4 ? 2e-7 : 1e-11;
    CHECK(error_of(y, exact_) < tolerance);
    CHECK(error_of(state, final_) < tolerance);
    const Index first = random.between(0, options_.times() - 1);
    const Index end = random.between(first + 1, options_.times());
    CHECK(same_bits(results(machine, first, end).first, times_between(y, lines_, first, end)));
  }

 private:
  static long double error_of(const std::vector<R>& found, const std::vector<long double>& exact) {
    long double error = 0;
    long double size = 0;
    for (std::size_t i = 0; i < exact.size(); ++i) {
      error += (found[i] - exact[i]) * (found[i] - exact[i]);
      size += exact[i] * exact[i];
    }
    return std::sqrt(error / size);
  }

  [[nodiscard]] R sample(Index line, Index time) const {
    const auto at = [&](Index place) {
      return x_[lines_.offset(line, options_.samples) + place * lines_.inner];
    };
    const Index place = time - options_.edge;
    const Index end = std::clamp<Index>(place, 0, options_.samples - 1);
    return place == end ? at(place) : 2 * at(end) - at(2 * end - place);
  }

  void run_plainly(Index line) {
    const Recurrence& filter = options_.filter;
    const int order = filter.order();
    const Index times = options_.times();
    const auto time_of = [&](Index step) { return options_.is_backward ? times - 1 - step : step; };
    const auto place_of = [&](Index k) { return lines_.offset(line, filter.width()) + k * lines_.inner; };
    std::vector<long double> state;
    for (const c128 steady : steady_state(filter))
      state.push_back(options_.starts_steady ? steady.re * sample(line, time_of(0))
                                             : initial_[place_of(std::ssize(state))]);
    for (Index step = 0; step < times; ++step) {
      long double x = sample(line, time_of(step));
      for (Index s = 0; s * order < std::ssize(state); ++s) {
        const c128* const b = &filter.coefficients[s * (2 * order + 2)];
        long double* const z = &state[s * order];
        const long double y = b[0].re * x + z[0];
        for (int k = 1; k <= order; ++k)
          z[k - 1] = (k < order ? z[k] : 0) + b[k].re * x - b[order + 1 + k].re * y;
        x = y;
      }
      exact_[lines_.offset(line, times) + time_of(step) * lines_.inner] = x;
    }
    for (Index k = 0; k < std::ssize(state); ++k) final_[place_of(k)] = state[k];
  }

  RecursiveOptions options_;
  LineLayout lines_;
  std::vector<R> x_;
  std::vector<R> initial_;
  std::vector<long double> exact_;
  std::vector<long double> final_;
};

TEST_CASE_TEMPLATE("a recursive filter agrees with a plain loop, and has the same bits in parts", R, f32,
                   f64) {
  Random random(sizeof(R));
  const std::vector<LineLayout> layouts{{1, 1}, {9, 1}, {2, 3}, {1, 17}, {5, 2}, {1, 2}};
  for (int turn = 0; turn < 30; ++turn) {
    CAPTURE(turn);
    const Index samples = turn < 4 ? random.between(1, 100) : random.log_between(400, 9000);
    const int kind = turn % 5;
    const Recording<R> recording(
        random,
        {.filter = kind < 3 ? random_sections(random, static_cast<int>(random.between(1, 4)),
                                              std::array{0.2, 0.02, 0.001}[kind])
                            : random_direct_form(random, kind == 3 ? 5 : 11),
         .type = {sizeof(R) == 8},
         .samples = samples,
         .edge = random.coin() ? 0 : random.between(0, std::min<Index>(samples - 1, 700)),
         .is_backward = random.coin(),
         .starts_steady = random.coin()},
        layouts[turn % 6]);
    for (const Machine& machine : machines()) recording.check(random, machine);
  }
}

TEST_CASE("a filter that never forgets has no plan, and a slow one takes two sweeps") {
  const auto plan_for = [](double pole) {
    const Recurrence filter{Recurrence::Rule::direct, {{1, 0}, {0, 0}, {1, 0}, {-pole, 0}}};
    return plan_recursive_filter({filter, {true}, Index{1} << 30}, false);
  };
  for (const double pole : {1.0, -1.0, 1.01, 1 - 1e-9, std::nan("")}) CHECK(!plan_for(pole));
  CHECK(plan_for(0.5).value().memory == RecursivePlan::granule);
  CHECK(!plan_for(0.9).value().has_first_sweep());
  CHECK(plan_for(0.9999).value().has_first_sweep());
  CHECK(std::pow(0.9999, plan_for(0.9999).value().memory) < 0x1p-54);
}

}  // namespace
}  // namespace crunch::test
