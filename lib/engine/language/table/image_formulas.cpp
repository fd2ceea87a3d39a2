// The filters of SciPy that are made of the plain ones: derivatives, morphology, and scipy.signal's own.

#include <algorithm>

#include "engine/language/array_manipulation.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/function_table.hpp"

namespace crunch::language {
namespace {

Array through(const std::string& filter, const Array& x, CallArguments keywords) {
  keywords.insert(keywords.begin(), {"", x});
  return call_function(*x.builder, definitions().at(filter), keywords).array;
}

/// The same, with the call's own `mode` and `cval`.
Array with_edges(const std::string& filter, const Array& x, const Given& given, CallArguments keywords) {
  keywords.insert(keywords.end(),
                  {{"mode", Object::of_text(given["mode"].string())}, {"cval", given["cval"]}});
  return through(filter, x, std::move(keywords));
}

Array three_taps(const Array& x, const Shape& taps, int axis, const Given& given) {
  return with_edges("correlate1d", x, given,
                    {{"weights", Object::of_shape(taps)}, {"axis", axis}, {"output", given["output"]}});
}

/// Differences along one axis, smoothed along all others.
Array smoothed_differences(const Given& given, Index middle_tap) {
  const Array x = given.array("input");
  const int along = axis_within(given["axis"].integer(), x.rank());
  Array y = three_taps(x, {-1, 0, 1}, along, given);
  for (int axis = 0; axis < x.rank(); ++axis)
    y = axis == along ? y : three_taps(y, {1, middle_tap, 1}, axis, given);
  return y;
}

/// Of a term for each axis. As in SciPy, integers wrap.
Array sum_over_axes(const Given& given, const std::function<Array(const Array& x, int axis)>& term) {
  const Array x = given.array("input");
  Array total = term(x, axis_within(0, x.rank()));
  for (int axis = 1; axis < x.rank(); ++axis) total = converted(total + term(x, axis), total.type);
  return total;
}

Array gaussian_derivative(const Array& x, int axis, Index order, const Given& given) {
  Shape orders(x.rank());
  orders[axis] = order;
  return with_edges("gaussian_filter", x, given,
                    {{"sigma", given["sigma"]},
                     {"order", Object::of_shape(orders)},
                     {"output", given["output"]},
                     {"truncate", given["truncate"]}});
}

Object gradient_magnitude(const Given& given) {
  const Array squares = sum_over_axes(given, [&](const Array& x, int axis) {
    const Array slope = gaussian_derivative(x, axis, 1, given);
    return converted(slope * slope, slope.type);
  });
  if (!squares.type.is_floating()) throw InputError("integers would wrap here; convert them to reals");
  return apply(Function::sqrt, {squares});
}

/// The centre of an even footprint would move when it is reversed.
void require_odd(const Shape& sizes) {
  if (std::ranges::any_of(sizes, [](Index size) { return size % 2 == 0; }))
    throw InputError("only odd sizes are supported here, not " + to_string(sizes));
}

enum class Morph { erode, dilate };

std::string filter_for(Morph step) { return step == Morph::erode ? "minimum_filter" : "maximum_filter"; }

/// An element and its two neighbours along each axis.
Array cross_of_rank(Builder& builder, int rank) {
  const Array steps = apply(Function::abs, {ramp(builder, 3) - 1});
  Array distance = along_axis(steps, axis_within(0, rank), rank);
  for (int axis = 1; axis < rank; ++axis) distance = distance + along_axis(steps, axis, rank);
  return apply(Function::less_equal, {distance, 1});
}

Array binary_morphed(const Given& given, const std::vector<Morph>& steps) {
  constexpr Index most_iterations = 1000;
  Array x = converted(converted(given.array("input"), dtype::boolean), dtype::uint8);
  const Array structure =
      given["structure"].is_none() ? cross_of_rank(given.builder, x.rank()) : given.array("structure");
  require_odd(structure.shape());
  const Index iterations = given["iterations"].integer();
  if (iterations < 1 || iterations > most_iterations) throw InputError("iterations must be from 1 to 1000");
  for (const Morph step : steps) {
    const Object footprint = step == Morph::erode ? structure : called(given.builder, "flip", {structure});
    for (Index i = 0; i < iterations; ++i) {
      x = through(filter_for(step), x,
                  {{"footprint", footprint},
                   {"mode", Object::of_text("constant")},
                   {"cval", given["border_value"].is_true() ? 1 : 0}});
    }
  }
  return converted(x, dtype::boolean);
}

Array grey_morphed(const Given& given, const std::vector<Morph>& steps) {
  require_odd(given["size"].integers());
  Array x = given.array("input");
  for (const Morph step : steps) x = with_edges(filter_for(step), x, given, {{"size", given["size"]}});
  return x;
}

Object white_tophat(const Given& given) {
  const Array x = given.array("input");
  return converted(x - grey_morphed(given, {Morph::erode, Morph::dilate}), x.type);
}

Array medians_beside_zeros(const Array& x, const Object& size) {
  if (!size.is_none()) require_odd(size.integers());
  return through("median_filter", x,
                 {{"size", size.is_none() ? 3 : size}, {"mode", Object::of_text("constant")}});
}

Array planar_convolution(const Given& given, bool is_correlation) {
  const Array x = given.array("in1");
  const Array kernel = given.array("in2");
  if (x.rank() != 2 || kernel.rank() != 2) throw InputError("in1 and in2 must be matrices");
  const auto edge = one_of<std::string>(
      given["boundary"], {{"'fill'", "constant"}, {"'wrap'", "wrap"}, {"'symm'", "symmetric"}});
  const bool is_same = one_of<bool>(given["mode"], {{"'full'", false}, {"'same'", true}, {"'valid'", false}});
  std::vector<Object> widths;
  for (int axis = 0; axis < 2; ++axis) {
    const Index reach = given["mode"].text == "valid" ? 0 : kernel.extent(axis) - 1;
    if (kernel.extent(axis) > x.extent(axis)) throw InputError("in2 may not be longer than in1 here");
    const Index before = is_correlation ? reach / 2 : reach - reach / 2;
    widths.push_back(Object::of_shape(is_same ? Shape{before, reach - before} : Shape{reach, reach}));
  }
  return through(
      is_correlation ? "scipy.signal.correlate" : "scipy.signal.convolve",
      called(given.builder, "pad", {x, Object::tuple(widths), Object::of_text(edge)}).array,
      {{"in2", kernel}, {"mode", Object::of_text("valid")}, {"method", Object::of_text("direct")}});
}

}  // namespace

Chapter image_formulas_chapter() {
  using G = const Given&;
  using enum Morph;
  const std::string edges = "output=None, mode='reflect', cval=0.0";
  const std::string of_bell = "(input, sigma, " + edges + ", truncate=4.0)";
  const std::string of_box = "(input, size, !footprint=None, !structure=None, !" + edges + ")";
  const std::string of_planes = "(in1, in2, mode='full', boundary='fill', !fillvalue=0)";
  const auto binary = [](const std::string& name, const char* help, const std::vector<Morph>& steps) {
    return Definition{
        name + "(input, structure=None, iterations=1, !mask=None, !output=None, border_value=0)", help,
        [=](G given) { return binary_morphed(given, steps); }};
  };
  const auto grey = [&](const std::string& name, const char* help, const std::vector<Morph>& steps) {
    return Definition{name + of_box, help, [=](G given) { return grey_morphed(given, steps); }};
  };
  return {
      "Derivatives and morphology of images",
      {{"sobel(input, axis=-1, " + edges + ")",
        "Differences along an axis, smoothed by 1, 2, 1 along the others",
        [](G given) { return smoothed_differences(given, 2); }},
       {"prewitt(input, axis=-1, " + edges + ")", "The same, smoothed by 1, 1, 1",
        [](G given) { return smoothed_differences(given, 1); }},
       {"laplace(input, " + edges + ")", "The sum of the second differences",
        [](G given) {
          return sum_over_axes(
              given, [&](const Array& x, int axis) { return three_taps(x, {1, -2, 1}, axis, given); });
        }},
       {"gaussian_laplace" + of_bell, "The sum of the second derivatives of a Gaussian",
        [](G given) {
          return sum_over_axes(
              given, [&](const Array& x, int axis) { return gaussian_derivative(x, axis, 2, given); });
        }},
       {"gaussian_gradient_magnitude" + of_bell, "The length of its first derivatives", gradient_magnitude},
       binary("binary_erosion", "Whether all of a neighbourhood of odd sizes is true", {erode}),
       binary("binary_dilation", "Whether any of it is", {dilate}),
       binary("binary_opening", "An erosion and then a dilation", {erode, dilate}),
       binary("binary_closing", "A dilation and then an erosion", {dilate, erode}),
       grey("grey_erosion", "The least element of a box of odd sizes", {erode}),
       grey("grey_dilation", "The greatest one", {dilate}),
       grey("grey_opening", "An erosion and then a dilation", {erode, dilate}),
       grey("grey_closing", "A dilation and then an erosion", {dilate, erode}),
       {"white_tophat" + of_box, "What an opening takes away", white_tophat},
       {"medfilt(volume, kernel_size=None)", "The median of a box of odd sizes, with zeros beyond the edges",
        [](G given) { return medians_beside_zeros(given.array("volume"), given["kernel_size"]); }},
       {"convolve2d" + of_planes,
        "The convolution of two matrices, with the boundary 'fill', 'wrap' or 'symm'",
        [](G given) { return planar_convolution(given, false); }},
       {"correlate2d" + of_planes, "Their cross-correlation",
        [](G given) { return planar_convolution(given, true); }}}};
}

}  // namespace crunch::language
