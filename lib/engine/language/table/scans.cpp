#include "engine/language/scans.hpp"

#include "engine/language/array_manipulation.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/function_table.hpp"
#include "engine/language/units.hpp"

namespace crunch::language {
namespace {

/// How the three kinds of name differ: `cumsum`, `nancumsum` and the array API's `cumulative_sum`.
enum class ScanName { plain, without_nan, standard };

Array accumulated_along(const Array& x, int axis, bool is_sum, Type type) {
  // Narrower integers wrap to the same bits, and booleans are true where their count or product is not zero.
  const Array wide = converted(x, type.is_floating()   ? type
                                  : type.is_unsigned() ? dtype::uint64
                                                       : dtype::int64);
  Array result = converted(is_sum ? running_sums(wide, axis) : running_products(wide, axis), type);
  result.is_narrow_sum = is_sum && type == dtype::uint64 && x.type != type && !x.builder->wraps_integers;
  return result.in_units(is_sum && !is_date(x.units) ? x.units : "");
}

Object scan(const Given& given, bool is_sum, ScanName name) {
  Array x = given.array(name == ScanName::standard ? "x" : "a");
  if (name == ScanName::standard && given["axis"].is_none() && x.rank() > 1)
    throw InputError("an array of several axes needs the argument axis");
  if (given["axis"].is_none() || x.rank() == 0) x = reshaped(x, {x.size()});
  const int axis = axis_within(given["axis"].integer_if_given().value_or(0), x.rank());
  const Number neutral = Number::of_integer(is_sum ? 0 : 1);
  if (name == ScanName::without_nan && x.type.is_floating())
    x = where(apply(Function::isnan, {x}), neutral, x).in_units(x.units);
  Type type = x.type.is_floating() ? x.type : x.type.is_unsigned() ? dtype::uint64 : dtype::int64;
  if (!given["dtype"].is_none()) x = converted(x, type = given["dtype"].data_type());
  const Array result = accumulated_along(x, axis, is_sum, type);
  if (name != ScanName::standard || !given["include_initial"].is_true()) return result;
  return padded(result, axis, 1, 0, neutral.as_value()).in_units(result.units);
}

Definition scanning(const std::string& name, bool is_sum, ScanName kind, const char* help) {
  return {name + (kind == ScanName::standard ? "(x, axis=None, dtype=None, !out=None, include_initial=False)"
                                             : "(a, axis=None, dtype=None, !out=None)"),
          help, [=](const Given& given) { return scan(given, is_sum, kind); }};
}

Object unwrap(const Given& given) {
  Builder& builder = given.builder;
  const Array given_p = given.array("p");
  if (given_p.is_complex() || given_p.type.is_boolean()) throw InputError("unwrap takes real numbers");
  const Object& period = given["period"];
  const int axis = axis_within(given["axis"].integer(), given_p.rank());
  const Type type = common_type(builder, {given_p, period});
  const Object limit = given["discont"].is_none() ? Object(period.real() / 2) : given["discont"];
  const Object half = type.is_floating() ? Object(period.real() / 2) : operate(builder, "//", period, 2);
  const Array p = converted(given_p, type);
  if (p.extent(axis) < 2) return p;
  // The step to the first element is zero, and needs no correction.
  const Array bare = given_p.arranged_as(Arrangement::bare);
  const Array before =
      concatenated(builder, {sliced(bare, axis, {0, 1}), sliced(bare, axis, {0, p.extent(axis) - 1})}, axis);
  const Array step = bare - before;
  Array least = apply(Function::remainder, {step + half, period}) - half;
  if (type.is_floating() || period.integer() % 2 == 0) {
    const Array is_tie =
        apply(Function::bitwise_and,
              {apply(Function::equal, {least, unary(builder, "-", half)}), apply(Function::less, {0, step})});
    least = where(is_tie, half, least);
  }
  const Array jumps = where(apply(Function::less, {apply(Function::abs, {step}), limit}), 0, least - step);
  // An infinity in the first place stays, though its step is NaN.
  const Array is_first =
      along_axis(apply(Function::equal, {ramp(builder, p.extent(axis)), 0}), axis, p.rank());
  const Array corrections = accumulated_along(where(is_first, 0, jumps), axis, true, type);
  return converted(p + corrections, type).in_units(given_p.units);
}

}  // namespace

Chapter scans_chapter() {
  using enum ScanName;
  return {"Scans",
          {scanning("cumsum", true, plain, "The running sum"),
           scanning("cumprod", false, plain, "The running product"),
           scanning("nancumsum", true, without_nan, "The running sum of all that is not NaN"),
           scanning("nancumprod", false, without_nan, "The running product of all that is not NaN"),
           scanning("cumulative_sum", true, standard, "The running sum, which may begin with 0"),
           scanning("cumulative_prod", false, standard, "The running product, which may begin with 1"),
           {"unwrap(p, discont=None, axis=-1, period=6.283185307179586)",
            "With whole periods added, so that no step is large", unwrap}}};
}

}  // namespace crunch::language
