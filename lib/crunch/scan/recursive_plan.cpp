#include "crunch/scan/recursive_plan.hpp"

#include <algorithm>
#include <array>
#include <complex>

#include "crunch/core/error.hpp"

namespace crunch {
namespace {

using Long = long double;

constexpr Index most_memory = Index{1} << 22;
/// A direct form with a longer memory has lost most of its digits.
constexpr Index most_direct_memory = Index{1} << 16;
/// The states of so many sections fit the scratch of a team.
constexpr int most_sections = 48;
constexpr int most_order = 16;

/// A state is forgotten when its effect has fallen to this share of the greatest that it had. That is less
/// than the effect of rounding it once.
Long forgotten_share(Type type) { return type.is_double ? 0x1p-56L : 0x1p-36L; }

/// What some silence does to the state of a cascade.
class Transition {
 public:
  explicit Transition(int width) : width_(width), columns_(Index{width} * width) {
    for (int i = 0; i < width; ++i) (*this)(i, i) = 1;
  }

  /// What one sample of silence does.
  explicit Transition(const RecursivePlan& plan) : Transition(plan.width()) {
    for (int column = 0; column < width_; ++column) {
      Long x = 0;
      for (int row = 0; row < width_; row += 2) {
        const double* const section = &plan.coefficients[Index{row} / 2 * RecursivePlan::section_values];
        Long& first = (*this)(row, column);
        Long& second = (*this)(row + 1, column);
        const Long y = section[0] * x + first;
        first = section[5] * first + section[1] * x + section[3] * y + second;
        second = section[5] * second + section[2] * x + section[4] * y;
        x = y;
      }
    }
  }

  Long& operator()(int row, int column) { return columns_[column * width_ + row]; }
  Long operator()(int row, int column) const { return columns_[column * width_ + row]; }
  [[nodiscard]] const std::vector<Long>& columns() const { return columns_; }

  Transition operator*(const Transition& other) const {
    Transition product(width_);
    for (int column = 0; column < width_; ++column) {
      for (int row = 0; row < width_; ++row) {
        Long sum = 0;
        for (int k = column & ~1; k <= (row | 1); ++k) sum += (*this)(row, k) * other(k, column);
        product(row, column) = sum;
      }
    }
    return product;
  }

  /// For each pair of sections, how much the state of one moves that of the other.
  [[nodiscard]] std::vector<Long> effects() const {
    std::vector<Long> sizes(columns_.size() / 4);
    for (int column = 0; column < width_; ++column) {
      for (int row = 0; row < width_; ++row)
        sizes[column / 2 * (width_ / 2) + row / 2] += std::abs((*this)(row, column));
    }
    return sizes;
  }

 private:
  int width_;
  std::vector<Long> columns_;
};

/// `squares[i]` is the transition of 2^i samples. It is given the first, and adds those up to the memory.
/// Returns nothing past the limit.
std::optional<Index> memory_of_sections(std::vector<Transition>& squares, Long share) {
  std::vector<Long> peaks = squares[0].effects();
  const auto has_forgotten = [&](const Transition& transition) {
    return std::ranges::equal(transition.effects(), peaks,
                              [&](Long now, Long peak) { return now <= share * peak; });
  };
  while (!has_forgotten(squares.back())) {
    if (Index{1} << (squares.size() - 1) == most_memory) return std::nullopt;
    squares.push_back(squares.back() * squares.back());
    std::ranges::transform(peaks, squares.back().effects(), peaks.begin(), std::ranges::max);
  }
  // The bits of the longest silence that it remembers, from the highest. A state also seems forgotten before
  // it has reached the later sections, but not in its own.
  Index remembered = 0;
  Transition so_far = squares[0];
  for (auto bit = std::ssize(squares) - 2; bit >= 0; --bit) {
    Transition longer = remembered == 0 ? squares[bit] : so_far * squares[bit];
    if (has_forgotten(longer)) continue;
    remembered += Index{1} << bit;
    so_far = std::move(longer);
  }
  return remembered + 1;
}

/// Powers of its transition would lose all digits, so this follows a state sample by sample.
std::optional<Index> memory_of_direct_form(const RecursivePlan& plan, Long share) {
  const double* const minus_a = &plan.coefficients[plan.order + 1];
  std::array<Long, most_order + 1> state{};
  // From the last place, it passes through all others.
  state[plan.order - 1] = 1;
  Long peak = 1;
  for (Index time = 1; time <= most_direct_memory && peak < 1 / share; ++time) {
    const Long y = state[0];
    Long size = 0;
    for (int k = 0; k < plan.order; ++k) size += std::abs(state[k] = state[k + 1] + minus_a[k] * y);
    peak = std::max(peak, size);
    if (size <= share * peak / plan.order) return time;
  }
  return std::nullopt;
}

std::vector<double> real_parts(const std::vector<c128>& values) {
  std::vector<double> reals(values.size());
  std::ranges::transform(values, reals.begin(), &c128::re);
  return reals;
}

/// Returns false unless all poles lie within the unit circle.
bool add_sections(RecursivePlan& plan, const Recurrence& filter, Type type) {
  const std::vector<double> all = real_parts(filter.coefficients);
  const int order = filter.order();
  for (Index s = 0; s < plan.sections; ++s) {
    const double* const b = &all[s * (2 * order + 2)];
    const double* const a = b + order + 1;
    const Long b0 = b[0], b1 = b[1], b2 = order == 2 ? b[2] : 0, a1 = a[1], a2 = order == 2 ? a[2] : 0;
    if (!(std::abs(a2) < 1 && std::abs(a1) < 1 + a2)) return false;
    // Near enough to ±1, the shifted denominator is exact.
    const Long shift = type.is_double && std::abs(a1) > 1.5L ? std::copysign(1.0L, -a1) : 0;
    for (const Long value : {b0, b1 + 2 * shift * b0, b2 + shift * (b1 + shift * b0), -(a1 + 2 * shift),
                             -(a2 + shift * (a1 + shift)), shift})
      plan.coefficients.push_back(static_cast<double>(value));
  }
  return true;
}

/// The steady state of the sections in their shifted form. Shifting `steady_state` would cancel its digits.
std::vector<double> steady_sections(const RecursivePlan& plan) {
  std::vector<double> state;
  Long x = 1;
  for (Index s = 0; s < plan.sections; ++s) {
    const double* const c = &plan.coefficients[s * RecursivePlan::section_values];
    const Long gap = 1 - c[5];
    const Long y = x * ((c[0] * gap + c[1]) * gap + c[2]) / ((gap - c[3]) * gap - c[4]);
    const Long first = y - c[0] * x;
    state.push_back(static_cast<double>(first));
    state.push_back(static_cast<double>(gap * first - c[1] * x - c[3] * y));
    x = y;
  }
  return state;
}

/// A GPU needs many segments to be busy, and a CPU 32 for each thread.
Index least_segment(bool is_for_cpu) { return is_for_cpu ? 1024 : 512; }

/// A segment that begins early grows up to this, to be four times the memory.
constexpr Index long_segment = 2048;

void begin_early(RecursivePlan& plan, Index memory, Index times, bool is_for_cpu) {
  plan.memory = round_up(memory, RecursivePlan::granule);
  plan.segment = std::max(std::clamp(4 * plan.memory, least_segment(is_for_cpu), long_segment), plan.memory);
  // A short recording is one segment, and the last of several is about as long as the others.
  const bool is_short = times <= std::max(plan.segment + plan.memory, long_segment);
  plan.segment = round_up(is_short ? times : even_part(times, plan.segment), RecursivePlan::granule);
}

std::optional<RecursivePlan> plan_sections(const RecursiveOptions& options, bool is_for_cpu) {
  RecursivePlan plan{.sections = options.filter.sections()};
  if (plan.sections > most_sections || !add_sections(plan, options.filter, options.type)) return std::nullopt;
  plan.steady = steady_sections(plan);
  std::vector<Transition> squares{Transition(plan)};
  const Index memory = std::min(
      memory_of_sections(squares, forgotten_share(options.type)).value_or(options.times()), options.times());
  if (memory > most_memory) return std::nullopt;
  if (memory <= long_segment) {
    begin_early(plan, memory, options.times(), is_for_cpu);
    return plan;
  }
  // Adding up the end states must cost far less than a segment.
  constexpr Index samples_for_each_term = 32;
  std::size_t bits = 0;
  while (Index{1} << bits < least_segment(is_for_cpu) ||
         Index{1} << 2 * bits < samples_for_each_term * memory)
    ++bits;
  plan.segment = Index{1} << bits;
  plan.memory = round_up(memory, plan.segment);
  Transition power(plan.width());
  for (Index reach = 0; reach < plan.memory; reach += plan.segment, power = power * squares[bits]) {
    for (const Long value : power.columns()) plan.powers.push_back(static_cast<double>(value));
  }
  return plan;
}

std::optional<RecursivePlan> plan_direct_form(const RecursiveOptions& options, bool is_for_cpu) {
  const int order = options.filter.order();
  if (order > most_order) return std::nullopt;
  RecursivePlan plan{.order = order <= most_order / 2 ? most_order / 2 : most_order};
  const std::vector<double> all = real_parts(options.filter.coefficients);
  plan.coefficients.resize(2 * plan.order + 1);
  std::copy_n(all.begin(), order + 1, plan.coefficients.begin());
  std::transform(all.begin() + order + 2, all.end(), plan.coefficients.begin() + plan.order + 1,
                 std::negate{});
  const std::optional<Index> memory = memory_of_direct_form(plan, forgotten_share(options.type));
  if (!memory) return std::nullopt;
  plan.steady = real_parts(steady_state(options.filter));
  plan.steady.resize(plan.order);
  begin_early(plan, *memory, options.times(), is_for_cpu);
  return plan;
}

}  // namespace

std::optional<RecursivePlan> plan_recursive_filter(const RecursiveOptions& options, bool is_for_cpu) {
  const auto is_plain = [](c128 value) { return value.im == 0 && std::isfinite(value.re); };
  if (!std::ranges::all_of(options.filter.coefficients, is_plain)) return std::nullopt;
  return options.filter.order() <= 2 ? plan_sections(options, is_for_cpu)
                                     : plan_direct_form(options, is_for_cpu);
}

std::vector<c128> steady_state(const Recurrence& filter) {
  using Number = std::complex<Long>;
  const int order = filter.order();
  std::vector<c128> state(filter.width());
  Number x = 1;
  for (Index s = 0; s < filter.sections(); ++s) {
    const c128* const all = &filter.coefficients[s * (2 * order + 2)];
    const auto b = [&](int k) { return Number(all[k].re, all[k].im); };
    const auto a = [&](int k) { return b(order + 1 + k); };
    Number above;
    Number below;
    for (int k = 0; k <= order; ++k) {
      above += b(k);
      below += a(k);
    }
    if (below == Number{})
      throw InputError("the filter has a pole at 1, and so no steady state to start from");
    const Number y = x * above / below;
    Number sum;
    for (int k = order; k > 0; --k) {
      sum += b(k) * x - a(k) * y;
      state[s * order + k - 1] = {static_cast<double>(sum.real()), static_cast<double>(sum.imag())};
    }
    x = y;
  }
  return state;
}

std::string RecursivePlan::describe() const {
  const std::string form =
      order == 2 ? std::to_string(sections) + (sections == 1 ? " section" : " sections") : "the direct form";
  return form + " in segments of " + std::to_string(segment) + ", with a memory of " +
         std::to_string(memory) + (has_first_sweep() ? ", in two sweeps" : "");
}

}  // namespace crunch
