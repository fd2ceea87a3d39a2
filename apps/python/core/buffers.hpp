#pragma once

#include <nanobind/nanobind.h>

#include "engine/session/session.hpp"

// Between the arrays of Python's libraries and a session's buffers.
namespace crunch::python {

namespace nb = nanobind;

/// NumPy's name, such as "int16".
[[nodiscard]] std::string name_of(Type type);

/// Of a `numpy.dtype`. Throws session::Error for one that we lack.
[[nodiscard]] Type type_of(nb::handle dtype);

/// The elements of an ndarray or a DLPack capsule, where they lie. The buffer keeps them alive.
[[nodiscard]] session::Buffer buffer_of(nb::handle array);

/// Whether the library of `array` says that it now queues its work on the device's default stream. Few do.
[[nodiscard]] bool works_on_default_stream(nb::handle array, int device_type, int device_number);

/// As `buffer_of`, for an ndarray, which is copied first if DLPack can't describe it.
[[nodiscard]] session::Buffer buffer_of_ndarray(nb::handle array);

[[nodiscard]] nb::object ndarray_of(const session::Buffer& buffer);
[[nodiscard]] nb::object capsule_of(const session::Buffer& buffer, std::optional<int> card);

}  // namespace crunch::python
