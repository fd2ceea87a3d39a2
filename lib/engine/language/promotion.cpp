#include "engine/language/promotion.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace crunch::language {
namespace {

/// Nothing for one of Python's numbers.
std::optional<Type> strong_type_of(const Object& object) {
  return object.is_number() ? object.number.type : object.array.type;
}

/// Promotion in pairs would depend on their order: int16 and uint16 give int32, which float32 doesn't hold.
Type least_holding(const std::vector<Type>& types) {
  return *std::ranges::find_if(dtype::all, [&](Type candidate) {
    return std::ranges::all_of(types, [&](Type type) { return casts_safely(type, candidate); });
  });
}

Type with_python_number(Type type, const Number& number) {
  if (number.sort == Number::Sort::complex) return type.is_floating() ? type.complex() : dtype::complex128;
  if (number.sort == Number::Sort::real) return type.is_floating() ? type : dtype::float64;
  return number.sort == Number::Sort::integer && type.is_boolean() ? dtype::int64 : type;
}

/// Numbers among themselves keep their digits, since they may become a rate or a length.
Type within_precision(const Builder& builder, Type type, const std::vector<Object>& objects) {
  const auto is_double_array = [](const Object& object) {
    return object.is_array() && object.array.type.is_double;
  };
  if (std::ranges::any_of(objects, &Object::is_array) && std::ranges::none_of(objects, is_double_array))
    type.is_double &= builder.made_type().is_double;
  return type;
}

bool is_arithmetic(Function function) {
  using enum Function;
  constexpr std::array arithmetic{negative, add, subtract, multiply, power, square, abs_squared};
  return std::ranges::count(arithmetic, function) > 0;
}

Type boolean_operand_type(const Builder& builder, Function function, const std::vector<Object>& arguments) {
  if (function == Function::negative || function == Function::subtract)
    throw InputError("booleans can't be subtracted; use ~ or ^");
  if (function == Function::angle) return builder.made_type();
  if (takes(function, dtype::boolean) && function != Function::conj) return dtype::boolean;
  if (!takes(function, dtype::int8)) return least_floating_type(builder, arguments);
  return is_arithmetic(function) ? arithmetic_type(builder, dtype::int8) : dtype::int8;
}

}  // namespace

Type common_type(const Builder& builder, const std::vector<Object>& objects) {
  std::vector<Type> strong;
  for (const Object& object : objects) {
    if (const auto own = strong_type_of(object)) strong.push_back(*own);
  }
  Type type = least_holding(strong);
  for (const Object& object : objects) {
    if (!strong_type_of(object)) type = with_python_number(type, object.number);
  }
  return within_precision(builder, type, objects);
}

Type least_floating_type(const Builder& builder, const std::vector<Object>& objects) {
  const Type common = common_type(builder, objects);
  if (common.is_floating()) return common;
  if (builder.widens_integers_to_double) return dtype::float64;
  std::vector<Type> types{dtype::float32};
  for (const Object& object : objects) {
    if (const auto own = strong_type_of(object)) types.push_back(*own);
  }
  // Python's integers count as int64 where no integer type takes them in.
  if (common == dtype::int64) types.push_back(common);
  return within_precision(builder, least_holding(types), objects);
}

Type arithmetic_type(const Builder& builder, Type type) {
  return type.is_integer() && type.bytes() < 8 && !builder.wraps_integers ? dtype::int64 : type;
}

Type operand_type(const Builder& builder, Function function, std::vector<Object> arguments) {
  const auto is_wide_unsigned = [](const Object& object) {
    return strong_type_of(object) == dtype::uint64 && !object.array.is_narrow_sum;
  };
  if (is_arithmetic(function) && std::ranges::none_of(arguments, is_wide_unsigned)) {
    for (Object& argument : arguments) {
      if (argument.array.is_narrow_sum) argument.array.type = dtype::int64;
    }
  }
  const Type common = common_type(builder, arguments);
  if (common.is_floating()) {
    // A truth value has no precision to save, and single precision wouldn't hold the wide integers.
    const auto is_wide = [](const Object& object) {
      return object.array.type.is_integer() && object.array.type.bytes() > 2;
    };
    if (takes(function, common))
      return {common.is_double || (is_comparison(function) && std::ranges::any_of(arguments, is_wide)),
              common.is_complex};
    const bool takes_reals = takes(function, dtype::float64);
    throw InputError(fmt::format("{} takes {}", name_of(function),
                                 takes_reals ? "no complex numbers" : "only booleans and integers"));
  }
  if (function == Function::divide) return within_precision(builder, dtype::float64, arguments);
  if (function == Function::rint) return least_floating_type(builder, arguments);
  if (common.is_boolean()) return boolean_operand_type(builder, function, arguments);
  if (!takes(function, common)) return least_floating_type(builder, arguments);
  return is_arithmetic(function) ? arithmetic_type(builder, common) : common;
}

}  // namespace crunch::language
