#pragma once

#include <nanobind/nanobind.h>

#include "engine/session/session.hpp"

// Between Python's objects and the arguments and results of a session.
namespace crunch::python {

namespace nb = nanobind;

/// The class `Value`.
struct HeldValue {
  session::Handle handle;
};

/// An ndarray in it enters the graph of `session`.
[[nodiscard]] session::Item item_of(nb::handle object, session::Session& session);

[[nodiscard]] nb::object object_of(const session::Item& item);

/// Runs `step` without the GIL. Every call of a session needs that: it may wait for the turn of a thread that
/// needs the GIL to let go of an array.
template <class Step>
auto unlocked(const Step& step) {
  const nb::gil_scoped_release release;
  return step();
}

}  // namespace crunch::python
