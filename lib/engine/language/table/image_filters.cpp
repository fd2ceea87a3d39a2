#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "engine/language/asking.hpp"
#include "engine/language/function_table.hpp"
#include "engine/language/neighbourhoods.hpp"

namespace crunch::language {
namespace {

Edge edge_named(const Object& mode) {
  return one_of<Edge>(mode, {{"'reflect'", Edge::reflect},
                             {"'constant'", Edge::constant},
                             {"'nearest'", Edge::nearest},
                             {"'mirror'", Edge::mirror},
                             {"'wrap'", Edge::wrap},
                             {"'grid-mirror'", Edge::reflect},
                             {"'grid-constant'", Edge::constant},
                             {"'grid-wrap'", Edge::wrap}});
}

/// The arguments that all of ndimage's filters have.
class ImageCall {
 public:
  explicit ImageCall(const Given& given) : given_(given), x_(given.array("input")) {
    const Object& listed = given[is_line() ? "axis" : "axes"];
    axes_ = axes_within(listed.is_none() && !is_line() ? all_axes(x_.rank()) : listed.integers(), x_.rank());
    if (is_line() && axes_.size() != 1) throw InputError("axis must be one axis");
  }

  [[nodiscard]] const Given& given() const { return given_; }
  [[nodiscard]] bool is_line() const { return given_.arguments.contains("axis"); }
  [[nodiscard]] Index axis_count() const { return std::ssize(axes_); }

  /// An argument that is one value for all axes, or one for each.
  [[nodiscard]] std::vector<Object> per_axis(const std::string& name) const {
    const Object argument = given_.arguments.contains(name) ? given_[name] : Object(0);
    std::vector<Object> values = argument.items;
    if (argument.is_array() && argument.array.rank() == 1 && argument.array.size() == axis_count()) {
      for (const c128 value : asked_values(argument.array))
        values.emplace_back(Number::of_value(value, argument.array.type));
    } else if (argument.sort != Object::Sort::tuple) {
      values.assign(axes_.size(), argument);
    }
    if (values.size() != axes_.size())
      throw InputError(fmt::format("{} must be one value, or one for each of {} axes", name, axes_.size()));
    for (Object& value : values) value = value.is_array() ? asked_number(value) : value;
    return values;
  }

  /// A footprint of this `shape`, which has an extent for each of the axes. A convolution's is in reverse.
  [[nodiscard]] FilterStep step(const Shape& shape, std::vector<double> weights,
                                bool is_reversed = false) const {
    if (shape.size() != axes_.size())
      throw InputError(
          fmt::format("the filter has the shape {}, but needs {} axes", to_string(shape), axes_.size()));
    if (given_["mode"].sort != Object::Sort::text)
      throw InputError("only a separable filter takes several modes");
    FilterStep step = empty_step(std::move(weights));
    std::vector<int> rising = axes_;
    std::ranges::sort(rising);
    for (std::size_t i = 0; i < rising.size(); ++i) step.footprint.shape[rising[i]] = shape[i];
    for (Index i = 0; i < axis_count(); ++i) place(step, i, is_reversed);
    return step;
  }

  /// A line along the i-th of the axes.
  [[nodiscard]] FilterStep line(Index i, Index size, std::vector<double> weights = {}) const {
    FilterStep step = empty_step(std::move(weights));
    step.footprint.shape[axes_[i]] = require_footprint({size})[0];
    place(step, i, false);
    return step;
  }

  /// The result keeps the units of the input, unless the caller says otherwise.
  [[nodiscard]] Array filtered(Statistic statistic, std::vector<FilterStep> steps, Index rank = 0) const {
    const bool has_imaginary = !steps.empty() && !steps[0].imaginary.empty();
    const Type usual = has_imaginary ? promoted(x_.type, dtype::complex64) : x_.type;
    const Type type = given_["output"].is_none() ? usual : given_["output"].data_type();
    return filtered_by(x_, {statistic, type, std::move(steps), asked_number(given_["cval"]).value, rank})
        .in_units(x_.units);
  }

 private:
  [[nodiscard]] FilterStep empty_step(std::vector<double> weights) const {
    return {.footprint = {Shape(x_.rank(), 1), std::move(weights)},
            .before = Shape(x_.rank()),
            .edges = std::vector(x_.rank(), Edge::constant)};
  }

  void place(FilterStep& step, Index i, bool is_reversed) const {
    const int axis = axes_[i];
    const Index size = step.footprint.shape[axis];
    const Index origin = per_axis("origin")[i].integer();
    if (origin < -(size / 2) || origin > (size - 1) / 2) {
      throw InputError(fmt::format("the origin of a filter of {} elements is from {} to {}, not {}", size,
                                   -(size / 2), (size - 1) / 2, origin));
    }
    step.before[axis] = is_reversed ? size - 1 - (size / 2 + origin) : size / 2 + origin;
    step.edges[axis] = edge_named(per_axis("mode")[i]);
  }

  const Given& given_;
  Array x_;
  std::vector<int> axes_;
};

Object image_correlation(const Given& given, bool is_convolution) {
  const ImageCall call(given);
  KnownArray weights = KnownArray::of(given.builder, given["weights"]);
  if (is_convolution) std::ranges::reverse(weights.values);
  // SciPy leaves such weights out, unless the filter is a line.
  const double negligible = call.is_line() ? 0 : std::numeric_limits<double>::epsilon();
  const auto part = [&](double c128::* member, double sign) {
    std::vector<double> reals;
    for (const c128& value : weights.values)
      reals.push_back(std::abs(value.*member) <= negligible ? 0 : sign * value.*member);
    return reals;
  };
  FilterStep step = call.step(weights.shape, part(&c128::re, 1), is_convolution);
  if (weights.is_complex) step.imaginary = part(&c128::im, is_convolution ? 1 : -1);
  return call.filtered(call.is_line() ? Statistic::weighted_sum : Statistic::sparse_sum, {step}).in_units("");
}

/// In NumPy's order. The last bit of a weight decides whether a flat stretch of 100 is truncated to 99.
double pairwise_sum(std::span<const double> terms) {
  constexpr std::size_t ways = 8;
  const std::size_t size = terms.size();
  if (size > 16 * ways) {
    const std::size_t half = size / 2 / ways * ways;
    return pairwise_sum(terms.first(half)) + pairwise_sum(terms.subspan(half));
  }
  std::array<double, ways> s{};
  const std::size_t whole = size / ways * ways;
  for (std::size_t i = 0; i < whole; ++i) s[i % ways] += terms[i];
  const double sum = ((s[0] + s[1]) + (s[2] + s[3])) + ((s[4] + s[5]) + (s[6] + s[7]));
  return std::accumulate(terms.begin() + static_cast<Index>(whole), terms.end(), sum);
}

/// For a correlation. A derivative of the bell is a polynomial q times the bell, and the next has
/// q' - x q / sigma^2.
std::vector<double> gaussian_weights(double sigma, Index order, Index radius) {
  constexpr Index highest_order = 100;
  if (order < 0 || order > highest_order) throw InputError("order must be from 0 to 100");
  const double variance = sigma * sigma;
  if (!(variance > 0)) throw InputError("sigma must be positive");
  std::vector<double> q{1};
  for (Index n = 1; n <= order; ++n) {
    std::vector<double> next(n + 1);
    for (Index i = 0; i < n; ++i) {
      next[i + 1] += q[i] * (1 / -variance);
      if (i > 0) next[i - 1] += static_cast<double>(i) * q[i];
    }
    q = next;
  }
  std::vector<double> weights;
  for (Index x = -radius; x <= radius; ++x)
    weights.push_back(std::exp(-0.5 / variance * static_cast<double>(x * x)));
  const double total = pairwise_sum(weights);
  for (Index i = 0; i <= 2 * radius; ++i) {
    double factor = 0;
    for (Index power = 0; power <= order; ++power) factor += std::pow(radius - i, power) * q[power];
    weights[i] = weights[i] / total * factor;
  }
  return weights;
}

Object gaussian_filter(const Given& given) {
  constexpr double longest_radius = 1 << 20;
  const ImageCall call(given);
  const std::vector<Object> sigmas = call.per_axis("sigma");
  const std::vector<Object> orders = call.per_axis("order");
  const std::vector<Object> radii = call.per_axis("radius");
  std::vector<FilterStep> steps;
  bool is_derivative = false;
  for (Index i = 0; i < call.axis_count(); ++i) {
    const double sigma = sigmas[i].real();
    if (!call.is_line() && !(sigma > 1e-15)) continue;
    const double reach = radii[i].is_none() ? std::trunc(given["truncate"].real() * sigma + 0.5)
                                            : static_cast<double>(radii[i].integer());
    if (!(reach >= 0 && reach <= longest_radius)) throw InputError("the radius must be from 0 to 2^20");
    const auto radius = static_cast<Index>(reach);
    steps.push_back(call.line(i, 2 * radius + 1, gaussian_weights(sigma, orders[i].integer(), radius)));
    is_derivative |= orders[i].integer() > 0;
  }
  const Array result = call.filtered(Statistic::weighted_sum, steps);
  return is_derivative ? result.in_units("") : result;
}

/// A mean or an extreme over a box, axis by axis.
Array box_filtered(const ImageCall& call, Statistic statistic, const Shape& sizes) {
  std::vector<FilterStep> steps;
  for (Index i = 0; i < call.axis_count(); ++i) {
    if (sizes[i] <= 1 && !call.is_line()) continue;
    const FilterStep step = call.line(i, sizes[i]);
    if (sizes[i] > 1) steps.push_back(step);
  }
  return call.filtered(statistic, steps);
}

Shape box_sizes(const ImageCall& call) {
  if (call.given()["size"].is_none()) throw InputError("the filter needs a size or a footprint");
  Shape sizes;
  for (const Object& size : call.per_axis("size")) sizes.push_back(size.integer());
  return sizes;
}

/// Of the arguments `footprint` and `size`. It has no weights if it is a box.
Footprint footprint_given(const ImageCall& call) {
  const Given& given = call.given();
  if (call.is_line() || given["footprint"].is_none()) return {box_sizes(call)};
  const KnownArray known = KnownArray::of(given.builder, given["footprint"]);
  if (std::ssize(known.shape) != call.axis_count())
    throw InputError(fmt::format("the footprint has the shape {}, but needs {} axes", to_string(known.shape),
                                 call.axis_count()));
  Footprint footprint{known.shape};
  for (const c128 value : known.values) footprint.weights.push_back(value == c128{} ? 0 : 1);
  if (std::ranges::count(footprint.weights, 1) == 0) throw InputError("the footprint has no elements");
  if (std::ranges::count(footprint.weights, 0) == 0) footprint.weights.clear();
  return footprint;
}

Object extreme_filter(const Given& given, Statistic statistic) {
  const ImageCall call(given);
  const Footprint footprint = footprint_given(call);
  if (footprint.weights.empty()) return box_filtered(call, statistic, footprint.shape);
  return call.filtered(statistic, {call.step(footprint.shape, footprint.weights)});
}

/// `rank_among(n)` is the rank that is wanted among n elements.
Object ranked_filter(const Given& given, const std::function<Index(Index)>& rank_among) {
  const ImageCall call(given);
  const Footprint footprint = footprint_given(call);
  const Index count =
      element_count(require_footprint(footprint.shape)) - std::ranges::count(footprint.weights, 0);
  const Index rank = rank_among(count);
  if (rank < -count || rank >= count)
    throw InputError(fmt::format("{} elements have no rank {}", count, rank));
  return call.filtered(Statistic::rank, {call.step(footprint.shape, footprint.weights)},
                       rank < 0 ? rank + count : rank);
}

Object percentile_filter(const Given& given) {
  const double wanted = asked_number(given["percentile"]).value.re;
  const double percent = wanted < 0 ? wanted + 100 : wanted;
  if (!(percent >= 0 && percent <= 100)) throw InputError("percentile must be from -100 to 100");
  return ranked_filter(given, [&](Index n) {
    return std::min(n - 1, static_cast<Index>(static_cast<double>(n) * percent / 100));
  });
}

}  // namespace

Chapter image_filters_chapter() {
  using G = const Given&;
  const std::string usual = "output=None, mode='reflect', cval=0.0, ";
  const std::string of_line = "axis=-1, " + usual + "origin=0)";
  const std::string of_axes = usual + "origin=0, axes=None)";
  const std::string of_footprint = "size=None, footprint=None, " + of_axes;
  const auto correlate = [](G given) { return image_correlation(given, false); };
  const auto convolve = [](G given) { return image_correlation(given, true); };
  const auto minimum = [](G given) { return extreme_filter(given, Statistic::minimum); };
  const auto maximum = [](G given) { return extreme_filter(given, Statistic::maximum); };
  const auto uniform = [](G given) -> Object {
    const ImageCall call(given);
    return box_filtered(call, Statistic::mean, box_sizes(call));
  };
  const std::string along = "The same along one axis";
  return {
      "Image filters",
      {{"scipy.ndimage.correlate(input, weights, " + of_axes, "The weighted sum around each element",
        correlate},
       {"correlate1d(input, weights, " + of_line, along, correlate},
       {"scipy.ndimage.convolve(input, weights, " + of_axes, "That sum with the weights in reverse",
        convolve},
       {"convolve1d(input, weights, " + of_line, along, convolve},
       {"gaussian_filter(input, sigma, order=0, " + usual + "truncate=4.0, radius=None, axes=None)",
        "Smoothed by a Gaussian, or by its derivative", gaussian_filter},
       {"gaussian_filter1d(input, sigma, axis=-1, order=0, " + usual + "truncate=4.0, radius=None)", along,
        gaussian_filter},
       {"uniform_filter(input, size=3, " + of_axes, "The mean of a box around each element", uniform},
       {"uniform_filter1d(input, size, " + of_line, along, uniform},
       {"minimum_filter(input, " + of_footprint, "The least element of each neighbourhood", minimum},
       {"minimum_filter1d(input, size, " + of_line, along, minimum},
       {"maximum_filter(input, " + of_footprint, "The greatest element of each neighbourhood", maximum},
       {"maximum_filter1d(input, size, " + of_line, along, maximum},
       {"median_filter(input, " + of_footprint, "The median of each neighbourhood, or the upper one of two",
        [](G given) { return ranked_filter(given, [](Index n) { return n / 2; }); }},
       {"rank_filter(input, rank, " + of_footprint, "The element with this rank in each neighbourhood",
        [](G given) { return ranked_filter(given, [&](Index) { return given["rank"].integer(); }); }},
       {"percentile_filter(input, percentile, " + of_footprint, "The same by a percentile",
        percentile_filter}}};
}

}  // namespace crunch::language
