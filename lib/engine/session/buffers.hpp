#pragma once

#include "engine/ops/arrays/shapes.hpp"
#include "engine/session/session.hpp"
#include "engine/session/store.hpp"

// Takes the arrays of other libraries, whose strides may be any.
namespace crunch::session {

/// Each copies an array on the host, in row-major order.
[[nodiscard]] std::string bytes_of(const Buffer& array);
void copy_into(Stored& stored, const Buffer& array);

/// These two take a dense array on the host that isn't empty. A sample is some of its elements, at equal
/// distances.
[[nodiscard]] std::string sample_of(const Buffer& array);
[[nodiscard]] bool has_elements(const Stored& stored, const Buffer& array);

/// `array` with a length of 1 along each axis that it repeats along.
[[nodiscard]] Buffer without_broadcast(Buffer array);

/// Whether it is dense, and begins where an allocation would.
[[nodiscard]] bool suits_kernels(const Buffer& array);

/// An array as a view of one that suits kernels.
struct Underlying {
  std::shared_ptr<std::byte> memory;
  Shape shape;
  ops::View view;
};

/// That is the array itself, or else the run of memory that it lies in.
[[nodiscard]] Underlying underlying(const Buffer& array);

}  // namespace crunch::session
