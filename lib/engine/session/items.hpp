#pragma once

#include "engine/language/object.hpp"
#include "engine/session/session.hpp"

// Between the arguments and results of a session, and the objects of the language.
namespace crunch::session {

[[nodiscard]] language::Object object_of(const Item& item,
                                         const std::function<language::Object(const Handle&)>& held_by);

[[nodiscard]] Item item_of(const language::Object& object,
                           const std::function<Handle(const language::Object&)>& handle_for);

}  // namespace crunch::session
