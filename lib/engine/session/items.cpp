#include "engine/session/items.hpp"

#include "engine/language/constant_arithmetic.hpp"

namespace crunch::session {
namespace {

using language::Object;

language::Number number_of(const Item& item) {
  using enum language::Number::Sort;
  language::Number number{item.sort == Item::Sort::real ? real : complex, item.number};
  if (item.sort == Item::Sort::boolean) number = Object::truth(item.whole != 0).number;
  if (item.sort == Item::Sort::integer) {
    number = language::Number::of_integer(item.is_unsigned ? Integer{static_cast<std::uint64_t>(item.whole)}
                                                           : Integer{item.whole});
  }
  number.type = item.type;
  return number;
}

Item item_of(const language::Number& number) {
  using enum language::Number::Sort;
  if (number.whole < least_of(dtype::int64) || number.whole > greatest_of(dtype::uint64))
    throw InputError("the integer has more than 64 bits");
  return {.sort = number.sort == boolean   ? Item::Sort::boolean
                  : number.sort == integer ? Item::Sort::integer
                  : number.sort == real    ? Item::Sort::real
                                           : Item::Sort::complex,
          .whole = static_cast<Index>(number.whole),
          .is_unsigned = number.whole > 0,
          .number = number.value,
          .type = number.type};
}

}  // namespace

Object object_of(const Item& item, const std::function<Object(const Handle&)>& held_by) {
  using enum Item::Sort;
  if (item.sort == none) return {};
  if (item.sort == ellipsis) return Object(Object::Sort::ellipsis);
  if (item.sort == text) return Object::of_text(item.text);
  if (item.sort == type) return item.type.value();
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
  if (object.sort == data_type) return {.sort = Item::Sort::type, .type = object.data_type()};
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
