#include <limits>

#include "engine/language/constant_arithmetic.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/function_table.hpp"

namespace crunch::language {
namespace {

Object constructed(const Given& given, const Object& x, Type type) {
  Object result = converted(given.builder, x, type);
  result.array.is_narrow_sum = false;
  return result;
}

Object python_int(const Given& given) {
  const double value = given["x"].real();
  if (given["x"].number.is_whole()) return Number::of_integer(given["x"].number.whole);
  if (!(std::abs(value) < 0x1p127)) throw InputError(given["x"].describe() + " is no integer of 128 bits");
  return Number::of_integer(static_cast<Integer>(value));
}

Object python_complex(const Given& given) {
  if (given["real"].is_array() || given["imag"].is_array())
    return apply(given.builder, Function::make_complex, {given["real"], given["imag"]});
  if (given["real"].is_number() && given.left_out.contains("imag"))
    return Number{Number::Sort::complex, given["real"].number.value};
  return Number{Number::Sort::complex, {given["real"].real(), given["imag"].real()}};
}

Object result_type(const Given& given) {
  std::vector<Object> objects;
  for (const Object& object : given["arrays_and_dtypes"].items) {
    const bool has_type = object.is_array() || object.is_number();
    objects.push_back(has_type ? object : as_scalar({}, object.data_type()));
  }
  if (objects.empty()) throw InputError("result_type needs an array or a type");
  return common_type(given.builder, objects);
}

Object iinfo(const Given& given) {
  const Type type = given["int_type"].data_type();
  if (!type.is_integer()) throw InputError("iinfo takes an integer type, not " + numpy_name(type));
  return Object::named_tuple({"bits", "min", "max"}, {8 * type.bytes(), Number::of_integer(least_of(type)),
                                                      Number::of_integer(greatest_of(type))});
}

Object finfo(const Given& given) {
  const Type type = given["dtype"].data_type().real();
  if (!type.is_floating()) throw InputError("finfo takes a floating type, not " + numpy_name(type));
  return with_type(type, [&]<class T>(T) {
    using Limits = std::numeric_limits<Real<T>>;
    const auto scalar = [&](double value) { return Number::of_value({value, 0}, type); };
    return Object::named_tuple({"bits", "eps", "min", "max", "tiny", "smallest_normal"},
                               {8 * type.bytes(), scalar(Limits::epsilon()), scalar(Limits::lowest()),
                                scalar(Limits::max()), scalar(Limits::min()), scalar(Limits::min())});
  });
}

}  // namespace

Chapter conversions_chapter() {
  using G = const Given&;
  Chapter chapter{
      "Types",
      {{"astype(x, dtype, copy=True)", "In another type. Integers wrap, and reals are rounded towards zero",
        [](G given) {
          const Object& x = given["x"];
          return constructed(given, x.is_number() ? as_scalar(x.number) : x, given["dtype"].data_type());
        }},
       {"dtype(dtype)", "The type of this name", [](G given) { return given["dtype"].data_type(); }},
       {"result_type(*arrays_and_dtypes)", "The type that they are promoted to", result_type},
       {"iinfo(int_type)", "The fields bits, min and max of an integer type", iinfo},
       {"finfo(dtype)", "The fields bits, eps, min, max and tiny of a floating type", finfo},
       {"int(x)", "A constant, rounded towards zero", python_int},
       {"float(x)", "A constant, as one of Python's reals", [](G given) { return given["x"].real(); }},
       {"complex(real, imag=0)", "One of Python's complex numbers, or an array with these parts",
        python_complex}}};
  for (const Type type : dtype::all) {
    chapter.definitions.push_back({numpy_name(type) + "(x=0)", "A number or an array, in this type",
                                   [=](G given) { return constructed(given, given["x"], type); }});
  }
  return chapter;
}

}  // namespace crunch::language
