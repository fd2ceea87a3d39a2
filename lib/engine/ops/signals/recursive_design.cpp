// An analog low-pass with a cutoff of 1 is moved to
// the wanted band, and the bilinear transform makes it digital. The roots come in SciPy's order.

#include "engine/ops/signals/recursive_design.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numbers>

#include "crunch/core/error.hpp"

namespace crunch::ops {
namespace {

using Root = std::complex<double>;
using Roots = std::vector<Root>;

constexpr Index most_design_order = 64;

void require_below_nyquist(double frequency, double sample_rate) {
  if (frequency > 0 && frequency < sample_rate / 2) return;
  throw InputError(fmt::format("the frequency {} must lie between 0 and half the sample rate, which is {}",
                               frequency, sample_rate / 2));
}

/// Of `from - root`, for all `roots`.
Root product_of_distances(Root from, const Roots& roots) {
  Root product = 1;
  for (const Root root : roots) product *= from - root;
  return product;
}

ZerosAndPoles analog_prototype(const RecursiveDesign& design) {
  const auto order = static_cast<double>(design.order);
  const double epsilon = std::sqrt(std::pow(10, design.ripple.value_or(0) / 10) - 1);
  ZerosAndPoles filter;
  for (Index m = 1 - design.order; m < design.order; m += 2) {
    const Root turn(0, std::numbers::pi * static_cast<double>(m) / (2 * order));
    filter.poles.push_back(design.ripple ? -std::sinh(std::asinh(1 / epsilon) / order + turn)
                                         : -std::exp(turn));
  }
  // An even order begins at the bottom of its ripple.
  if (design.ripple) {
    filter.gain =
        product_of_distances(0, filter.poles).real() / (design.order % 2 == 0 ? std::hypot(1, epsilon) : 1);
  }
  return filter;
}

/// `edges` are analog frequencies.
ZerosAndPoles moved_to_band(ZerosAndPoles filter, BandType type, const std::vector<double>& edges) {
  const std::size_t order = filter.poles.size();
  const bool is_band = edges.size() == 2;
  const bool is_inverted = type == BandType::high_pass || type == BandType::band_stop;
  const double width = is_band ? edges[1] - edges[0] : edges[0];
  filter.gain *= is_inverted ? (1.0 / product_of_distances(0, filter.poles)).real()
                             : std::pow(width, static_cast<double>(order));
  for (Root& pole : filter.poles) pole = (is_inverted ? width / pole : width * pole) / (is_band ? 2.0 : 1.0);
  if (is_band != is_inverted) filter.zeros.assign(order, 0);
  if (!is_band) return filter;
  const double middle = std::sqrt(edges[0] * edges[1]);
  for (std::size_t i = 0; i < order; ++i) {
    const Root split = std::sqrt(filter.poles[i] * filter.poles[i] - middle * middle);
    filter.poles.push_back(filter.poles[i] - split);
    filter.poles[i] += split;
  }
  if (!is_inverted) return filter;
  filter.zeros.assign(order, {0, middle});
  filter.zeros.resize(2 * order, {0, -middle});
  return filter;
}

/// s = 4 (z - 1) / (z + 1). The zeros at infinity come to -1.
ZerosAndPoles made_digital(ZerosAndPoles filter) {
  filter.gain *= (product_of_distances(4, filter.zeros) / product_of_distances(4, filter.poles)).real();
  for (Roots* roots : {&filter.zeros, &filter.poles}) {
    for (Root& root : *roots) root = (4.0 + root) / (4.0 - root);
  }
  filter.zeros.resize(filter.poles.size(), -1);
  return filter;
}

/// Appends the coefficients of the polynomial with these `roots`, times `gain`.
void add_polynomial(const Roots& roots, double gain, std::vector<c128>& coefficients) {
  Roots terms{1};
  for (const Root root : roots) {
    terms.emplace_back();
    for (std::size_t k = terms.size() - 1; k > 0; --k) terms[k] -= root * terms[k - 1];
  }
  for (const Root term : terms) coefficients.push_back({gain * term.real(), 0});
}

/// Removes from `roots` the one with the least `distance`, and its conjugate or else the next real one. Of
/// conjugates, `roots` has only the upper.
template <class Distance>
Roots take_pair(Roots& roots, const Distance& distance) {
  const auto take = [&](bool must_be_real) {
    const auto best = std::ranges::min_element(
        roots, {}, [&](Root root) { return std::pair(must_be_real && root.imag() != 0, distance(root)); });
    const Root root = *best;
    roots.erase(best);
    return root;
  };
  const Root first = take(false);
  return {first, first.imag() != 0 ? std::conj(first) : take(true)};
}

/// With one more at the origin if their number is odd.
Roots upper_half(const Roots& roots) {
  Roots upper(roots.size() % 2);
  for (const Root root : roots) {
    const bool is_real = std::abs(root.imag()) <= 100 * 0x1p-52 * std::abs(root);
    if (is_real || root.imag() > 0) upper.emplace_back(root.real(), is_real ? 0 : root.imag());
  }
  std::ranges::stable_sort(upper, {}, [](Root root) { return std::pair(root.imag() == 0, root.real()); });
  return upper;
}

}  // namespace

Recurrence ZerosAndPoles::sections() const {
  Roots left_zeros = upper_half(zeros);
  Roots left_poles = upper_half(poles);
  Recurrence filter{Recurrence::Rule::sections};
  // The sharpest poles come last, each with the zeros that damp them most.
  while (!left_poles.empty()) {
    const Roots pair = take_pair(left_poles, [](Root pole) { return std::abs(1 - std::abs(pole)); });
    std::vector<c128> section;
    add_polynomial(take_pair(left_zeros, [&](Root zero) { return std::abs(zero - pair[0]); }),
                   left_poles.empty() ? gain : 1, section);
    add_polynomial(pair, 1, section);
    filter.coefficients.insert(filter.coefficients.begin(), section.begin(), section.end());
  }
  return filter;
}

Recurrence ZerosAndPoles::direct_form() const {
  Recurrence filter{Recurrence::Rule::direct};
  add_polynomial(zeros, gain, filter.coefficients);
  add_polynomial(poles, 1, filter.coefficients);
  return filter;
}

ZerosAndPoles design_recursive(const RecursiveDesign& design) {
  if (design.order < 1 || design.order > most_design_order)
    throw InputError(fmt::format("the order must be from 1 to {}", most_design_order));
  if (design.ripple && !(*design.ripple > 0 && std::isfinite(*design.ripple)))
    throw InputError("the ripple must be a positive number of decibels");
  const bool is_band = design.type == BandType::band_pass || design.type == BandType::band_stop;
  if (design.cutoffs.size() != (is_band ? 2 : 1))
    throw InputError(is_band ? "a band needs two frequencies"
                             : "a low-pass or a high-pass takes one frequency");
  if (is_band && !(design.cutoffs[0] < design.cutoffs[1]))
    throw InputError("the first frequency of a band must be less than the second");
  std::vector<double> edges;
  for (const double cutoff : design.cutoffs) {
    require_below_nyquist(cutoff, design.sample_rate);
    edges.push_back(4 * std::tan(std::numbers::pi * (cutoff / (design.sample_rate / 2)) / 2));
  }
  ZerosAndPoles filter = made_digital(moved_to_band(analog_prototype(design), design.type, edges));
  if (!std::isnormal(filter.gain))
    throw InputError("the gain of this filter is out of range; take a lower order");
  return filter;
}

Recurrence design_notch(double frequency, double quality, double sample_rate) {
  require_below_nyquist(frequency, sample_rate);
  if (!(quality > 0)) throw InputError("the quality of a notch must be positive");
  const double share = 2 * frequency / sample_rate;
  const double gain = 1 / (1 + std::tan(share / quality * std::numbers::pi / 2));
  const double cosine = std::cos(share * std::numbers::pi);
  Recurrence filter{Recurrence::Rule::sections};
  for (const double value : {gain, -2 * gain * cosine, gain, 1.0, -2 * gain * cosine, 2 * gain - 1})
    filter.coefficients.push_back({value, 0});
  return filter;
}

}  // namespace crunch::ops
