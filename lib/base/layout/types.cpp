#include "base/layout/types.hpp"

#include <map>

namespace crunch {
namespace {

std::string family_of(Type type) {
  if (type.is_floating()) return type.is_complex ? "complex" : "float";
  return type.is_boolean() ? "bool" : type.is_unsigned() ? "uint" : "int";
}

}  // namespace

std::string numpy_name(Type type) {
  return family_of(type) + (type.is_boolean() ? "" : std::to_string(8 * type.bytes()));
}

std::optional<Type> type_named(const std::string& name) {
  using namespace dtype;
  static const std::map<std::string, Type> other_names{
      {"bool_", boolean},      {"byte", int8},         {"ubyte", uint8},    {"short", int16},
      {"ushort", uint16},      {"intc", int32},        {"uintc", uint32},   {"int", int64},
      {"int_", int64},         {"intp", int64},        {"long", int64},     {"longlong", int64},
      {"uint", uint64},        {"uintp", uint64},      {"ulong", uint64},   {"ulonglong", uint64},
      {"single", float32},     {"float", float64},     {"double", float64}, {"csingle", complex64},
      {"complex", complex128}, {"cdouble", complex128}};
  if (other_names.contains(name)) return other_names.at(name);
  for (const Type type : all) {
    const std::string code = family_of(type)[0] + std::to_string(type.bytes());
    if (name == numpy_name(type) || name == code || name == "<" + code) return type;
  }
  return std::nullopt;
}

}  // namespace crunch
