#pragma once

#include "crunch/team/space.hpp"

namespace crunch {

/// An execution space instance under a name that code without Kokkos can declare.
struct Queue {
  ExecutionSpace space;
};

}  // namespace crunch
