#pragma once

// One call for each operation, on Kokkos Views of `float`, `double` or `Kokkos::complex` of either, in any
// layout.
//
// A call checks the shapes, plans, runs on `space`, and waits for it. Leading axes are batch, and those of an
// input broadcast as in NumPy. A misfit throws `std::invalid_argument`, which names both shapes.

#include "crunch/calls/factorisations.hpp"
#include "crunch/calls/products.hpp"
#include "crunch/calls/signals.hpp"
#include "crunch/calls/transforms.hpp"
