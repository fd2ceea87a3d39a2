#include "engine/session/items.hpp"

#include "engine/language/constant_arithmetic.hpp"

namespace crunch::session {
namespace {

using language::Object;

language::Number number_of(const Item& item) {
  using enum language::Number::Sort;
  language::Number number{item.sort == Item::Sort::real ? real : complex, item.number};
  if (item.sort == Item::Sort::boolean) number = Object::truth(item.whole != 0).number;
  if (item.sort == Item::Sort::integer) number = Object(item.whole).number;
  number.is_numpy = item.type && item.type->real().bytes() == 8;
  return number;
}

Item item_of(const language::Number& number) {
  using enum language::Number::Sort;
  return {.sort = number.sort == boolean   ? Item::Sort::boolean
                  : number.sort == integer ? Item::Sort::integer
                  : number.sort == real    ? Item::Sort::real
                                           : Item::Sort::complex,
          .whole = number.whole,
          .is_unsigned = number.whole > 0,
          .number = number.value};
}

}  // namespace

language::DataType data_of(Type type) {
  if (type.is_floating()) return {Kind::floating, type};
  if (type.is_boolean()) return {Kind::boolean, {}};
  if (type.exact != Exact::i64) throw InputError("of the integer types, only int64 is supported");
  return {Kind::integer, {.is_double = true}};
}

Type type_of(language::DataType data) {
  if (data.kind == Kind::floating) return data.type;
  return {.exact = data.kind == Kind::boolean ? Exact::boolean : Exact::i64};
}

Buffer converted(const Buffer& from, Type to) {
  if (from.type == to) return from;
  const Index count = element_count(from.shape);
  const std::shared_ptr<std::byte[]> memory(new std::byte[count * to.bytes()]);
  const auto with_real = [](Type type, const auto& f) {
    if (type.is_floating()) return type.is_double ? f(double{}) : f(float{});
    return type.is_boolean() ? f(bool{}) : f(Index{});
  };
  with_real(from.type, [&]<class From>(From) {
    with_real(to, [&]<class To>(To) {
      for (Index i = 0; i < count; ++i)
        reinterpret_cast<To*>(memory.get())[i] = static_cast<To>(
            reinterpret_cast<const From*>(from.data.get())[offset_of(unravel(i, from.shape), from.strides)]);
    });
  });
  return {{memory, memory.get()}, to, from.shape, dense_strides(from.shape)};
}

Object object_of(const Item& item, const std::function<Object(const Handle&)>& held_by) {
  using enum Item::Sort;
  if (item.sort == none) return {};
  if (item.sort == ellipsis) return Object(Object::Sort::ellipsis);
  if (item.sort == text) return Object::of_text(item.text);
  if (item.sort == type) return data_of(item.type.value());
  if (item.sort == array) return held_by(item.array);
  if (item.sort != tuple && item.sort != list && item.sort != slice) return number_of(item);
  Object object(item.sort == slice ? Object::Sort::slice : Object::Sort::tuple);
  object.is_list = item.sort == list;
  for (const Item& part : item.items) object.items.push_back(object_of(part, held_by));
  return object;
}

Item item_of(const Object& object, const std::function<Handle(const Object&)>& handle_for) {
  using enum Object::Sort;
  if (object.sort == none) return {};
  if (object.sort == ellipsis) return {.sort = Item::Sort::ellipsis};
  if (object.sort == number) return item_of(object.number);
  if (object.sort == text) return {.sort = Item::Sort::text, .text = object.text};
  if (object.sort == data_type) return {.sort = Item::Sort::type, .type = type_of(object.data_type())};
  if (object.sort != tuple && object.sort != slice)
    return {.sort = Item::Sort::array, .array = handle_for(object)};
  Item item{.sort = object.sort == slice ? Item::Sort::slice
                    : object.is_list     ? Item::Sort::list
                                         : Item::Sort::tuple,
            .fields = object.fields};
  for (const Object& part : object.items) item.items.push_back(item_of(part, handle_for));
  return item;
}

}  // namespace crunch::session
