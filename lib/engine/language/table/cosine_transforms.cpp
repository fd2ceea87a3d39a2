// The types 2 and 3 have a kernel. The types 1 and 4 are transforms of the line and its mirror image.

#include <numbers>

#include "crunch/cosine/large_primes.hpp"
#include "engine/language/array_manipulation.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/function_table.hpp"
#include "engine/ops/signals/cosine.hpp"
#include "engine/ops/signals/weights.hpp"

namespace crunch::language {
namespace {

/// One of the eight transforms, with its scale.
struct RealTransform {
  bool is_sine;
  Index type;
  /// The result is divided by this power of the root of the period.
  int halves;
  bool is_orthogonal;
  bool ends_in_single = false;

  [[nodiscard]] double scale(Index n) const {
    const auto period = static_cast<long double>(2 * (type > 1 ? n : is_sine ? n + 1 : n - 1));
    return static_cast<double>(halves == 0 ? 1 : 1 / (halves == 1 ? std::sqrt(period) : period));
  }
};

/// `weight(i)` for each place along `axis` of `x`, in its precision.
Array row_along(const Array& x, int axis, const std::string& settings,
                const std::function<double(Index)>& weight) {
  const LazyWindow row{x.extent(axis), [weight](Index first, std::span<double> piece) {
                         for (Index i = 0; i < std::ssize(piece); ++i) piece[i] = weight(first + i);
                       }};
  return along_axis(x.builder->call("weights", ops::make_table(row, x.type.real(), settings), {})[0], axis,
                    x.rank());
}

/// The real or the imaginary `part` of the bins up to the middle one, of a real line of even length.
///
/// Each is the mean of a bin of the complex transform and of its mirror. Their rounding errors differ, which
/// makes up for the accuracy that `rfft` loses when it takes its bins apart.
Array half_spectrum(const Array& line, int axis, Function part, const RealTransform& transform) {
  Builder& builder = *line.builder;
  if (transform.ends_in_single) return apply(part, {called(builder, "rfft", {line, Object(), axis}).array});
  const Index half = line.extent(axis) / 2;
  const Array points = converted(line, dtype::complex128);
  const Array bins = apply(
      part, {LargePrimes(2 * half).summed.count == 0
                 ? called(builder, "fft", {points, Object(), axis}).array
                 : builder.call("fft", ops::make_summed_fft(builder.value_of(points), axis), {points})[0]});
  const Array mirrors =
      concatenated(builder, {sliced(bins, axis, {0, 1}), sliced(bins, axis, {2 * half - 1, half, -1})}, axis);
  return sliced(bins, axis, {0, half + 1}) * 0.5 + mirrors * (part == Function::real ? 0.5 : -0.5);
}

/// The spectrum of the line and its mirror image.
Array of_type_1(Array x, int axis, const RealTransform& transform) {
  const Index n = x.extent(axis);
  const auto spectrum = [&](const Array& line, const Array& mirrored, Function part) {
    return half_spectrum(concatenated(*x.builder, {line, mirrored}, axis), axis, part, transform);
  };
  const double scale = transform.scale(n);
  if (transform.is_sine) {
    const Array bins = spectrum(padded(x, axis, 1, 1), sliced(x, axis, {n - 1, n, -1}) * -1, Function::imag);
    return sliced(bins, axis, {1, n}) * -scale;
  }
  if (n < 2) throw InputError("a cosine transform of type 1 needs at least 2 points");
  const auto ends = [&](double end, double other) {
    return row_along(x, axis, "ends " + ops::exact_text(end) + " " + ops::exact_text(other),
                     [=](Index i) { return i == 0 || i == n - 1 ? end : other; });
  };
  if (transform.is_orthogonal) x = x * ends(std::numbers::sqrt2, 1);
  const Array y = spectrum(x, sliced(x, axis, {n - 2, n - 2, -1}), Function::real);
  return transform.is_orthogonal ? y * ends(scale / std::numbers::sqrt2, scale) : y * scale;
}

Array of_type_2_or_3(const Array& x, int axis, const CosineOptions& options) {
  Builder& builder = *x.builder;
  return builder.call(options.is_sine ? "dst" : "dct",
                      ops::make_cosine_transform(builder.value_of(x), axis, options), {x})[0];
}

/// The odd frequencies of type 2, of the line and its mirror image. For a cosine that image is negated.
Array of_type_4(const Array& x, int axis, const RealTransform& transform) {
  const Index n = x.extent(axis);
  const Array mirrored = sliced(x, axis, {n - 1, n, -1});
  const Array both = concatenated(*x.builder, {x, transform.is_sine ? mirrored : mirrored * -1}, axis);
  // Bluestein's method is accurate enough here, since half of its error falls on the even frequencies.
  const bool is_careful = !transform.ends_in_single && LargePrimes(n).summed.count > 0;
  const Array y = of_type_2_or_3(both, axis,
                                 {.length = 2 * n,
                                  .is_sine = transform.is_sine,
                                  .scale = transform.scale(n) / 2,
                                  .is_careful = is_careful});
  return sliced(y, axis, {transform.is_sine ? 0 : 1, n, 2});
}

Array real_transformed(const Array& x, int axis, const RealTransform& transform) {
  Builder& builder = *x.builder;
  const Index n = x.extent(axis);
  if (transform.type == 2 || transform.type == 3) {
    const double first_scale = transform.is_orthogonal ? std::numbers::sqrt2 / 2
                               : transform.type == 3   ? 0.5
                                                       : 1;
    return of_type_2_or_3(x, axis,
                          {n, transform.type == 3, transform.is_sine, transform.scale(n), first_scale,
                           !transform.ends_in_single});
  }
  // The steps would give the axis the coordinates of a Fourier transform.
  Axes axes = builder.axes_of(x);
  axes[axis] = unnamed_axes({n})[0];
  const Array bare = x.arranged_as(Arrangement::bare);
  Array y = builder.with_axes(
      transform.type == 1 ? of_type_1(bare, axis, transform) : of_type_4(bare, axis, transform), axes);
  y.arrangement = x.arrangement;
  return y.in_units("");
}

/// Whether single precision would be less accurate than in SciPy. It is with the further steps of the types 1
/// and 4, and with a large prime, whether that is summed directly or by Bluestein's method.
bool loses_digits(const RealTransform& transform, Index length) {
  return LargePrimes(length).any() || transform.type == 1 || transform.type == 4;
}

struct TransformFamily {
  std::string name;
  bool is_sine;
  bool is_inverse;
  std::string help;
  /// The inverses of `scipy.fftpack` have no scale.
  bool is_old = false;
};

RealTransform transform_given(const Given& given, const TransformFamily& family) {
  const Index type = given["type"].integer();
  if (type < 1 || type > 4) throw InputError("type must be 1, 2, 3 or 4");
  const int halves =
      family.is_old
          ? one_of<int>(given["norm"], {{"None", 0}, {"'ortho'", 1}})
          : one_of<int>(given["norm"], {{"None", 0}, {"'backward'", 0}, {"'ortho'", 1}, {"'forward'", 2}});
  const bool is_said = !family.is_old && !given["orthogonalize"].is_none();
  return {family.is_sine, family.is_inverse && (type == 2 || type == 3) ? 5 - type : type,
          family.is_inverse && !family.is_old ? 2 - halves : halves,
          is_said ? given["orthogonalize"].is_true() : halves == 1};
}

Object cosine_transformed(const Given& given, const TransformFamily& family, const Object& sizes,
                          const Object& listed) {
  RealTransform transform = transform_given(given, family);
  Array x = as_floating(given.array("x"));
  transform.ends_in_single = !x.type.is_double;
  Shape lengths = sizes.is_none() ? Shape{} : sizes.integers();
  Shape named =
      listed.is_none() ? all_axes(sizes.is_none() ? x.rank() : std::ssize(lengths)) : listed.integers();
  for (Index& axis : named) axis -= listed.is_none() ? std::ssize(named) : 0;
  const std::vector<int> axes = axes_within(named, x.rank());
  if (!sizes.is_none() && lengths.size() != axes.size())
    throw InputError("s and axes must list equally many values");
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Index extent = x.extent(axes[i]);
    const bool is_own = sizes.is_none() || (lengths[i] == -1 && given.arguments.contains("axes"));
    const Index length = is_own ? extent : lengths[i];
    if (length < 1 || length > max_fft_length)
      throw InputError("a cosine or sine transform has from 1 to 2^27 points");
    x = length > extent ? padded(x, axes[i], 0, length - extent) : sliced(x, axes[i], {0, length});
  }
  if (x.size() == 0) return x;
  const auto of_part = [&](Function part) {
    Array y = apply(part, {x});
    for (const int axis : axes) {
      if (loses_digits(transform, x.extent(axis))) y = converted(y, dtype::float64);
      y = real_transformed(y, axis, transform);
    }
    return converted(y, x.type.real());
  };
  return x.is_complex() ? apply(Function::make_complex, {of_part(Function::real), of_part(Function::imag)})
                        : of_part(Function::real);
}

}  // namespace

Chapter cosine_transforms_chapter() {
  Chapter chapter{"Cosine and sine transforms", {}};
  for (TransformFamily family :
       {TransformFamily{"dct", false, false, "The cosine transform of type 1, 2, 3 or 4"},
        {"idct", false, true, "The inverse of dct"},
        {"dst", true, false, "The sine transform of type 1, 2, 3 or 4"},
        {"idst", true, true, "The inverse of dst"}}) {
    for (const bool is_old : {false, true}) {
      family.is_old = is_old;
      const std::string name = (is_old ? "scipy.fftpack." : "") + family.name;
      const std::string sizes = is_old ? "shape" : "s";
      const std::string rest =
          is_old ? "norm=None)" : "norm=None, !overwrite_x=False, !workers=None, orthogonalize=None)";
      const std::string help = family.help + (is_old && family.is_inverse ? ", without its scale" : "");
      chapter.definitions.push_back(
          {name + "(x, type=2, n=None, axis=-1, " + rest, help, [=](const Given& given) {
             return cosine_transformed(given, family, given["n"].is_none() ? Object() : given["n"].integer(),
                                       given["axis"].integer());
           }});
      chapter.definitions.push_back({name + "n(x, type=2, " + sizes + "=None, axes=None, " + rest,
                                     help + ", over any axes", [=](const Given& given) {
                                       return cosine_transformed(given, family, given[sizes], given["axes"]);
                                     }});
    }
  }
  return chapter;
}

}  // namespace crunch::language
