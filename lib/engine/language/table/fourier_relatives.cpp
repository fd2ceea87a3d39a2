// What is made of Fourier transforms, or serves them: hfft, resample and next_fast_len.

#include <array>

#include "engine/language/array_manipulation.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/function_table.hpp"
#include "engine/language/table/windows.hpp"

namespace crunch::language {
namespace {

/// `hfft` is `irfft` of the conjugate, with the scale of a forward transform.
Object hermitian_transform(const Given& given, bool is_inverse, const std::string& suffix) {
  const Object norm = Object::of_text(one_of<const char*>(
      given["norm"],
      {{"None", "forward"}, {"'backward'", "forward"}, {"'ortho'", "ortho"}, {"'forward'", "backward"}}));
  const Object& lengths = given[suffix.empty() ? "n" : "s"];
  const Object& axes = given[suffix.empty() ? "axis" : "axes"];
  const Array a = as_floating(given.array("a"));
  if (is_inverse)
    return apply(Function::conj, {called(given.builder, "rfft" + suffix, {a, lengths, axes, norm})});
  return called(given.builder, "irfft" + suffix, {apply(Function::conj, {a}), lengths, axes, norm});
}

/// The least multiple of `product` from `target` on whose further factors are among the `primes` and 2.
Index least_smooth(Index target, Index product, std::span<const Index> primes) {
  Index best = product;
  while (best < target) best *= 2;
  for (std::size_t i = 0; i < primes.size() && product < target; ++i)
    best = std::min(best, least_smooth(target, product * primes[i], primes.subspan(i)));
  return best;
}

Object next_fast_len(const Object& target, bool is_real) {
  static constexpr std::array<Index, 4> primes{3, 5, 7, 11};
  const Index least = target.integer();
  if (least < 0 || least > Index{1} << 56) throw InputError("target must be from 0 to 2^56");
  return least == 0 ? 0 : least_smooth(least, 1, std::span(primes).first(is_real ? 2 : 4));
}

/// In the order of the bins.
std::optional<Array> spectral_window(Builder& builder, const Object& window, Index bins) {
  if (window.is_none()) return std::nullopt;
  if (!window.is_array())
    return rolled(window_array(builder, named_window(window), bins, true, builder.made_type()), {bins / 2});
  if (window.array.shape() != Shape{bins} || !window.array.type.is_floating() || window.array.is_complex())
    throw InputError("window must have one real weight for each sample");
  return window.array;
}

Array resampled_real(const Array& x, int axis, Index length, const std::optional<Array>& window) {
  Builder& builder = *x.builder;
  const Index n = x.extent(axis);
  const Index shorter = std::min(n, length);
  const Index kept = shorter / 2 + 1;
  // The last bin of an even length stands for two bins of a longer one.
  const double last = shorter % 2 == 1 || length == n ? 1 : length < n ? 2 : 0.5;
  Array gain =
      converted(where(apply(Function::equal, {ramp(builder, kept), kept - 1}), last, 1.0), dtype::float64) *
      (static_cast<double>(length) / static_cast<double>(n));
  if (window) {
    const Array both =
        (*window + rolled(sliced(*window, 0, {n - 1, n, -1}), {1}).arranged_as(Arrangement::bare)) / 2;
    gain = gain * sliced(both, 0, {0, kept});
  }
  const Array bins = sliced(called(builder, "rfft", {x, Object(), axis}).array, axis, {0, kept});
  const Array factors = along_axis(converted(gain, x.type), axis, x.rank()).arranged_as(Arrangement::bare);
  return called(builder, "irfft", {bins * factors, length, axis}).array;
}

Array resampled_spectrum(Array bins, int axis, Index length, const std::optional<Array>& window) {
  Builder& builder = *bins.builder;
  const Index n = bins.extent(axis);
  const Index shorter = std::min(n, length);
  if (window) bins = bins * along_axis(*window, axis, bins.rank()).arranged_as(Arrangement::bare);
  const auto part = [&](Index start, Index count) { return sliced(bins, axis, {start, count}); };
  Array low = part(0, (shorter + 1) / 2);
  Array high = part(n - (shorter - 1) / 2, (shorter - 1) / 2);
  if (shorter % 2 == 0) {
    const Array middle = part(shorter / 2, 1);
    const Array other = part(n - shorter / 2, 1).arranged_as(Arrangement::bare);
    low = concatenated(builder, {low, length < n ? middle + other : length > n ? middle / 2 : middle}, axis);
    if (length > n) high = concatenated(builder, {middle / 2, high}, axis);
  }
  const Array all = concatenated(
      builder, {padded(low, axis, 0, length - low.extent(axis) - high.extent(axis)), high}, axis);
  return called(builder, "ifft",
                {all * (static_cast<double>(length) / static_cast<double>(n)), Object(), axis})
      .array;
}

Object resample(const Given& given) {
  Builder& builder = given.builder;
  const Array x = as_floating(given.array("x"));
  const int axis = axis_within(given["axis"].integer(), x.rank());
  const Index length = given["num"].integer();
  const Index n = x.extent(axis);
  if (std::min(n, length) < 1) throw InputError("resample takes and gives at least one sample");
  const bool is_time = one_of<bool>(given["domain"], {{"'time'", true}, {"'freq'", false}});
  const std::optional<Array> window = spectral_window(builder, given["window"], n);
  const Array plain =
      is_time && !x.is_complex()
          ? resampled_real(x, axis, length, window)
          : resampled_spectrum(is_time ? called(builder, "fft", {x, Object(), axis}).array : x, axis, length,
                               window);
  Axes axes = builder.axes_of(x);
  axes[axis] = is_time ? axes[axis].resized(length) : unnamed_axes({length})[0];
  const Array result = builder.with_axes(plain, axes).in_units(is_time ? x.units : "");
  if (given["t"].is_none()) return result;
  const Array t = given.array("t").arranged_as(Arrangement::bare).in_units("");
  if (t.rank() != 1 || t.size() < 2) throw InputError("t must be one row of at least two times");
  const Array first = subscripted(t, 0);
  const Array step = (subscripted(t, 1) - first) * (static_cast<double>(n) / static_cast<double>(length));
  return Object::tuple({result, first + step * real_ramp(builder, length)});
}

}  // namespace

Chapter fourier_relatives_chapter() {
  using G = const Given&;
  Chapter chapter{
      "Relatives of the Fourier transform",
      {{"resample(x, num, t=None, axis=0, window=None, domain='time')",
        "At num places, by padding or cutting the spectrum", resample},
       {"next_fast_len(target, real=False)", "The next length whose factors are at most 11, or 5 if real",
        [](G given) { return next_fast_len(given["target"], given["real"].is_true()); }},
       {"scipy.fftpack.next_fast_len(target)", "The next length whose factors are at most 5",
        [](G given) { return next_fast_len(given["target"], true); }}}};
  for (const bool is_inverse : {false, true}) {
    const std::string name = is_inverse ? "ihfft" : "hfft";
    const std::string help =
        is_inverse ? "The inverse of hfft" : "The real transform of half a Hermitian signal";
    const auto add = [&](const std::string& suffix, const std::string& parameters, const std::string& over) {
      chapter.definitions.push_back(
          {name + suffix + "(a, " + parameters + ", norm=None)", help + over,
           [=](G given) { return hermitian_transform(given, is_inverse, suffix); }});
    };
    add("", "n=None, axis=-1", "");
    add("2", "s=None, axes=(-2,-1)", ", over two axes");
    add("n", "s=None, axes=None", ", over any axes");
  }
  return chapter;
}

}  // namespace crunch::language
