#include "engine/language/table/makers.hpp"
#include "engine/language/array_manipulation.hpp"
#include "engine/language/constant_arithmetic.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/function_table.hpp"

namespace crunch::language {
namespace {

Type wanted_type(const Given& given) {
  return given["dtype"].is_none() ? given.builder.made_type() : given["dtype"].data_type();
}

Object arange(const Given& given) {
  const bool has_start = !given["stop"].is_none();
  const Object start = asked_number(has_start ? given["start"] : 0);
  const Object stop = asked_number(has_start ? given["stop"] : given["start"]);
  const Object step = asked_number(given["step"]);
  if (step.real() == 0) throw InputError("this range has no end");
  const bool is_whole = start.number.is_whole() && stop.number.is_whole() && step.number.is_whole();
  const double count =
      is_whole
          ? -python_operation("//", python_operation("-", start.number, stop.number), step.number).value.re
          : std::ceil((stop.real() - start.real()) / step.real());
  if (!(count < 0x1p60)) throw InputError("this range has no end");
  const auto length = static_cast<Index>(std::max(count, 0.0));
  if (!is_whole) {
    return converted(
        real_ramp(given.builder, length) * (start.real() + step.real() - start.real()) + start.real(),
        wanted_type(given));
  }
  const Array places = ramp(given.builder, length);
  const Array integers =
      start.integer() == 0 && step.integer() == 1 ? places : places * step.integer() + start.integer();
  return given["dtype"].is_none() ? integers : converted(integers, wanted_type(given));
}

Object linspace(const Given& given) {
  const double start = given["start"].real();
  const double stop = given["stop"].real();
  const Array places = real_ramp(given.builder, given["num"].integer());
  const Index steps = std::max<Index>(places.size() - (given["endpoint"].is_true() ? 1 : 0), 1);
  const Array values = where(apply(Function::equal, {places, steps}), stop,
                             places * ((stop - start) / static_cast<double>(steps)) + start);
  const Array result = converted(wanted_type(given).is_integer() ? apply(Function::floor, {values}) : values,
                                 wanted_type(given));
  if (!given["retstep"].is_true()) return result;
  const bool has_step = places.size() > (given["endpoint"].is_true() ? 1 : 0);
  const Object step = has_step ? (stop - start) / static_cast<double>(steps) : std::nan("");
  return Object::tuple({result, as_scalar(step.number)});
}

Object eye(const Given& given) {
  const Array rows = expanded(ramp(given.builder, given["N"].integer()), 1) + given["k"].integer();
  const Array columns = ramp(given.builder, given["M"].integer_if_given().value_or(given["N"].integer()));
  return converted(apply(Function::equal, {rows, columns}), wanted_type(given));
}

Object array_maker(const Given& given) {
  Array array = given["dtype"].is_none() ? given.array("object")
                                         : given.builder.array_of(given["object"], wanted_type(given));
  // A list of arrays is stacked, and keeps its names as that does.
  if (given["object"].is_array()) array.arrangement = Arrangement::bare;
  while (array.rank() < given["ndmin"].integer()) array = expanded(array, 0);
  return array;
}

Object as_array(const Given& given) {
  return given.builder.array_of(given["a"],
                                given["dtype"].is_none() ? std::nullopt : std::optional(wanted_type(given)));
}

Object contiguous_array(const Given& given) {
  const Array array = as_array(given).array;
  return array.rank() == 0 ? expanded(array, 0) : array;
}

}  // namespace

Array frequencies(Builder& builder, Index length, double spacing, bool is_one_sided) {
  if (length < 1) throw InputError("there must be at least one point");
  const Array places = real_ramp(builder, is_one_sided ? length / 2 + 1 : length);
  const Array cycles =
      is_one_sided ? places
                   : where(apply(Function::less, {places, (length + 1) / 2}), places, places - length);
  return converted(cycles * (1 / (static_cast<double>(length) * spacing)), builder.made_type());
}

Chapter makers_chapter() {
  using G = const Given&;
  return {
      "Makers",
      {{"arange(start, stop=None, step=1, dtype=None)", "Evenly spaced values, without the last", arange},
       {"linspace(start, stop, num=50, endpoint=True, retstep=False, dtype=None)",
        "So many evenly spaced values", linspace},
       {"zeros(shape, dtype=None, !order='C')", "Zeros",
        [](G given) { return given.builder.constant(given["shape"].integers(), wanted_type(given), {}); }},
       {"ones(shape, dtype=None, !order='C')", "Ones",
        [](G given) {
          return given.builder.constant(given["shape"].integers(), wanted_type(given), {{1, 0}});
        }},
       {"eye(N, M=None, k=0, dtype=None)", "Ones on a diagonal", eye},
       {"array(object, dtype=None, !copy=True, ndmin=0)",
        "An array of these values, whose axes and units are not compared with others", array_maker},
       {"asarray(a, dtype=None)", "An array of these values, which keeps its axes and units", as_array,
        Sharing::as_views},
       {"ascontiguousarray(a, dtype=None)", "The same, with at least one axis", contiguous_array,
        Sharing::as_views},
       {"fftfreq(n, d=1.0)", "The frequencies of fft",
        [](G given) { return frequencies(given.builder, given["n"].integer(), given["d"].real(), false); }},
       {"rfftfreq(n, d=1.0)", "The frequencies of rfft",
        [](G given) { return frequencies(given.builder, given["n"].integer(), given["d"].real(), true); }}}};
}

}  // namespace crunch::language
