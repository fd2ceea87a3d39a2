#pragma once

// `team_fft` is a forward transform, overloaded on its plan. For the inverse, conjugate in `load` and in
// `store`.

#include "crunch/fft/detail/team/bluestein.hpp"
#include "crunch/fft/detail/team/fixed.hpp"
#include "crunch/fft/detail/team/mixed.hpp"
#include "crunch/fft/detail/team/real.hpp"
