// NumPy's and SciPy's `convolve` and `correlate`. They keep the operands' type, which `fftconvolve` doesn't.

#include <algorithm>
#include <bit>

#include "engine/language/array_manipulation.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/function_table.hpp"
#include "engine/language/neighbourhoods.hpp"
#include "engine/language/reductions.hpp"

namespace crunch::language {
namespace {

/// The part `kept` of the full convolution of two arrays of one rank.
struct Convolution {
  Array large;
  Array small;
  Region kept{};
  /// The same by `fftconvolve`, which keeps the coordinates where it can.
  std::function<Array(const Array& large, const Array& small)> by_transform{};
};

Array all_reversed(const Array& array) { return called(*array.builder, "flip", {array}).array; }

/// Exact for every integer, in as many steps as the definition has.
Array convolved_by_windows(const Convolution& job) {
  Array x = converted(job.large, dtype::int64).arranged_as(Arrangement::bare);
  Over over;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Index margin = job.small.extent(axis) - 1;
    x = sliced(padded(x, axis, margin, margin), axis, {job.kept.start[axis], job.kept.count[axis] + margin});
    over.axes.push_back(x.rank() + axis);
  }
  const Array windows =
      called(*x.builder, "sliding_window_view", {x, Object::of_shape(job.small.shape())}).array;
  return sum(windows * all_reversed(converted(job.small, dtype::int64)).arranged_as(Arrangement::bare), over);
}

Array convolved_directly(const Convolution& job, Type type) {
  const KnownArray weights = KnownArray::of(*job.small.builder, all_reversed(job.small));
  FilterStep step{.footprint = {weights.shape}, .edges = std::vector(weights.shape.size(), Edge::constant)};
  for (const c128 weight : weights.values) {
    step.footprint.weights.push_back(weight.re);
    if (weights.is_complex) step.imaginary.push_back(weight.im);
  }
  for (int axis = 0; axis < job.small.rank(); ++axis)
    step.before.push_back(job.small.extent(axis) - 1 - job.kept.start[axis]);
  return filtered_by(
      job.large,
      {.statistic = Statistic::weighted_sum, .type = type, .steps = {step}, .outputs = job.kept.count});
}

/// A bound on the bits by which a convolution with these weights lengthens a number.
Index gain_bits(const Array& weights) {
  constexpr Index most_asked = 1 << 16;
  if (weights.size() > most_asked || weights.type.bytes() < 4)
    return 8 * weights.type.bytes() +
           static_cast<Index>(std::bit_width(static_cast<std::uint64_t>(weights.size())));
  double gain = 1;
  for (const c128 weight : KnownArray::of(*weights.builder, weights).values) gain += std::abs(weight.re);
  return std::ilogb(gain) + 1;
}

/// In int64. The large operand is cut into limbs that are so narrow that double precision convolves them
/// exactly, and their results are shifted and added.
Array convolved_integers(const Convolution& job, bool is_line) {
  constexpr Index narrowest = 8;
  Builder& builder = *job.large.builder;
  // The error of a transform must stay far below a half.
  const Index width = (is_line ? 45 : 52) - gain_bits(job.small);
  if (width < narrowest) return convolved_by_windows(job);
  const Index bits = 8 * job.large.type.bytes();
  Object total = 0;
  for (Index shift = 0; shift < bits; shift += width) {
    Object limb =
        bits <= width ? job.large : operate(builder, ">>", converted(job.large, dtype::int64), shift);
    if (shift + width < bits) limb = operate(builder, "&", limb, (Index{1} << width) - 1);
    const Convolution part{converted(limb.array, dtype::float64), converted(job.small, dtype::float64),
                           job.kept};
    const Array sums = is_line ? apply(Function::rint, {job.by_transform(part.large, part.small)})
                               : convolved_directly(part, dtype::float64);
    total = total + operate(builder, "<<", converted(sums, dtype::int64), shift);
  }
  return total.array;
}

/// With the modes of `scipy.signal`.
Array convolution_of(const Array& a, const Array& b, const Object& mode, const Object& method) {
  enum class Method { any, direct, fft };
  constexpr Index most_direct_terms = 512;
  Builder& builder = *a.builder;
  const auto wanted =
      one_of<Method>(method, {{"'auto'", Method::any}, {"'direct'", Method::direct}, {"'fft'", Method::fft}});
  const bool is_valid = one_of<bool>(mode, {{"'full'", false}, {"'same'", false}, {"'valid'", true}});
  if (a.rank() != b.rank()) throw InputError("in1 and in2 must have equally many axes");
  if (a.size() == 0 || b.size() == 0) throw InputError("a convolution takes no empty array");
  if (a.rank() == 0) return a * b;
  const bool is_swapped = a.size() < b.size();
  Convolution job{is_swapped ? b : a, is_swapped ? a : b};
  job.by_transform = [&](const Array& large, const Array& small) {
    return called(builder, "fftconvolve", {is_swapped ? small : large, is_swapped ? large : small, mode})
        .array;
  };
  Index convolved = 0;
  for (int axis = 0; axis < a.rank(); ++axis) {
    const Index n = job.large.extent(axis);
    const Index m = job.small.extent(axis);
    if (is_valid && n < m)
      throw InputError(
          "for mode='valid', one operand must be at least as long as the other along every axis");
    const Index count = is_valid ? n - m + 1 : mode.text == "same" ? a.extent(axis) : n + m - 1;
    job.kept.start.push_back((n + m - 1 - count) / 2);
    job.kept.count.push_back(count);
    convolved += std::min(n, m) > 1 ? 1 : 0;
  }
  const Type type = common_type(builder, {a, b});
  if (!type.is_floating())
    return converted(convolved_integers(job, convolved <= 1),
                     type.is_boolean() ? type : arithmetic_type(builder, type));
  if (convolved > 1 &&
      (wanted == Method::direct || (wanted == Method::any && job.small.size() <= most_direct_terms)))
    return convolved_directly(job, type);
  const auto widened = [&](const Array& array) {
    return converted(array, {type.is_double, array.is_complex()});
  };
  return job.by_transform(widened(job.large), widened(job.small));
}

Array conjugate_reversed(const Array& array) {
  return all_reversed(array.is_complex() ? apply(Function::conj, {array}) : array);
}

/// NumPy's 'same' is as long as the longer operand.
Object numpy_convolution(const Given& given, bool is_correlation) {
  const auto row = [&](const char* name) {
    const Array array = given.array(name);
    if (array.rank() > 1 || (array.rank() == 0 && is_correlation))
      throw InputError(std::string(name) + " must have one axis, but has the shape " +
                       to_string(array.shape()));
    return array.rank() == 0 ? expanded(array, 0) : array;
  };
  const Array a = row("a");
  const Array v = row("v");
  const auto convolved = [&](const Array& longer, const Array& shorter) {
    return convolution_of(longer, is_correlation ? conjugate_reversed(shorter) : shorter, given["mode"],
                          Object::of_text("auto"));
  };
  if (a.size() >= v.size()) return convolved(a, v);
  return is_correlation ? conjugate_reversed(convolved(v, a)) : convolved(v, a);
}

}  // namespace

Chapter convolutions_chapter() {
  using G = const Given&;
  return {"Convolutions",
          {{"convolve(a, v, mode='full')", "The convolution of two rows",
            [](G given) { return numpy_convolution(given, false); }},
           {"correlate(a, v, mode='valid')", "The cross-correlation of two rows",
            [](G given) { return numpy_convolution(given, true); }},
           {"scipy.signal.convolve(in1, in2, mode='full', method='auto')", "The convolution over all axes",
            [](G given) -> Object {
              return convolution_of(given.array("in1"), given.array("in2"), given["mode"], given["method"]);
            }},
           {"scipy.signal.correlate(in1, in2, mode='full', method='auto')",
            "The cross-correlation over all axes", [](G given) -> Object {
              return convolution_of(given.array("in1"), conjugate_reversed(given.array("in2")), given["mode"],
                                    given["method"]);
            }}}};
}

}  // namespace crunch::language
