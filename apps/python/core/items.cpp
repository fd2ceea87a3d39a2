#include "items.hpp"

#include <nanobind/stl/string.h>

#include "buffers.hpp"

namespace crunch::python {
namespace {

using session::Item;
using Sort = Item::Sort;

[[noreturn]] void refuse(const std::string& message) {
  throw session::Error(session::Error::Cause::unsupported, message);
}

Item integer_item(nb::handle number) {
  Item item{.sort = Sort::integer};
  if (nb::try_cast(number, item.whole)) return item;
  std::uint64_t large = 0;
  if (!nb::try_cast(number, large)) refuse("the integer has more than 64 bits");
  return {.sort = Sort::integer, .whole = static_cast<Index>(large), .is_unsigned = true};
}

/// Nothing unless it is one of Python's own numbers. NumPy's float64 is a subclass of `float`.
std::optional<Item> number_item(nb::handle object) {
  PyObject* const number = object.ptr();
  if (PyBool_Check(number)) return Item{.sort = Sort::boolean, .whole = number == Py_True ? 1 : 0};
  if (PyLong_Check(number)) return integer_item(object);
  if (PyFloat_CheckExact(number)) return Item{.sort = Sort::real, .number = {PyFloat_AsDouble(number), 0}};
  if (!PyComplex_CheckExact(number)) return std::nullopt;
  return Item{.sort = Sort::complex,
              .number = {PyComplex_RealAsDouble(number), PyComplex_ImagAsDouble(number)}};
}

Item numpy_item(nb::handle object, session::Session& session) {
  const nb::module_ numpy = nb::module_::import_("numpy");
  const auto is = [&](const char* name) { return nb::isinstance(object, numpy.attr(name)); };
  if (is("dtype")) return {.sort = Sort::type, .type = type_of(object)};
  if (is("generic") || (is("ndarray") && nb::cast<int>(object.attr("ndim")) == 0)) {
    const Type type = type_of(object.attr("dtype"));
    Item scalar = number_item(object.attr("item")()).value();
    scalar.type = type;
    return scalar;
  }
  if (!is("ndarray")) refuse(std::string(nb::inst_name(object).c_str()) + " is not supported as an argument");
  const session::Buffer buffer = buffer_of_ndarray(object);
  return {.sort = Sort::array, .array = unlocked([&] { return session.copy_from_host(buffer); })};
}

Item nested_item(nb::handle object, session::Session& session, int depth) {
  constexpr int deepest = 100;
  if (nb::isinstance<HeldValue>(object))
    return {.sort = Sort::array, .array = nb::cast<HeldValue&>(object).handle};
  if (object.is_none()) return {};
  if (object.is(Py_Ellipsis)) return {.sort = Sort::ellipsis};
  if (std::optional<Item> number = number_item(object)) return std::move(*number);
  if (nb::isinstance<nb::str>(object)) return {.sort = Sort::text, .text = nb::cast<std::string>(object)};
  const bool is_slice = nb::isinstance<nb::slice>(object);
  const bool is_list = nb::isinstance<nb::list>(object);
  if (!is_slice && !is_list && !nb::isinstance<nb::tuple>(object)) return numpy_item(object, session);
  if (depth == deepest) refuse("the argument is nested too deeply");
  Item item{.sort = is_slice ? Sort::slice : is_list ? Sort::list : Sort::tuple};
  const nb::object parts =
      is_slice ? nb::make_tuple(object.attr("start"), object.attr("stop"), object.attr("step"))
               : nb::borrow(object);
  for (const nb::handle part : parts) item.items.push_back(nested_item(part, session, depth + 1));
  return item;
}

nb::object plain_number(const Item& item) {
  if (item.sort == Sort::boolean) return nb::bool_(item.whole != 0);
  if (item.sort == Sort::real) return nb::float_(item.number.re);
  if (item.sort == Sort::complex) return nb::steal(PyComplex_FromDoubles(item.number.re, item.number.im));
  return item.is_unsigned ? nb::int_(static_cast<std::uint64_t>(item.whole)) : nb::int_(item.whole);
}

nb::object sequence_of(const Item& item) {
  nb::list parts;
  for (const Item& part : item.items) parts.append(object_of(part));
  if (item.sort == Sort::slice) return nb::slice(parts[0], parts[1], parts[2]);
  if (item.fields.empty()) return item.sort == Sort::list ? nb::object(parts) : nb::tuple(parts);
  nb::dict named;
  for (std::size_t i = 0; i < item.fields.size(); ++i) named[item.fields[i].c_str()] = parts[i];
  return named;
}

}  // namespace

Item item_of(nb::handle object, session::Session& session) { return nested_item(object, session, 0); }

nb::object object_of(const Item& item) {
  if (item.sort == Sort::array) return nb::cast(HeldValue{item.array});
  if (item.sort == Sort::none) return nb::none();
  if (item.sort == Sort::ellipsis) return nb::ellipsis();
  if (item.sort == Sort::text) return nb::cast(item.text);
  if (item.sort == Sort::tuple || item.sort == Sort::list || item.sort == Sort::slice)
    return sequence_of(item);
  if (!item.type) return plain_number(item);
  const nb::object dtype = nb::module_::import_("numpy").attr("dtype")(name_of(*item.type));
  return item.sort == Sort::type ? dtype : dtype.attr("type")(plain_number(item));
}

}  // namespace crunch::python
