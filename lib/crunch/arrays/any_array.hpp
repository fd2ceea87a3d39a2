#pragma once

#include "crunch/core/shape.hpp"
#include "crunch/core/type.hpp"

namespace crunch {

/// A `Strided` array whose type is known only at run time. Strides count elements, and may be negative, or
/// zero to broadcast. It may have any rank, and be empty.
struct AnyArray {
  void* data;
  Type type;
  Shape shape;
  Shape strides;
};

}  // namespace crunch
