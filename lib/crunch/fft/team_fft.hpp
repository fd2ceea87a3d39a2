#pragma once

// `team_fft` is a forward transform, overloaded on its plan. For the inverse, conjugate in `load` and in
// `store`.

#include "crunch/fft/team_bluestein.hpp"
#include "crunch/fft/team_fixed.hpp"
#include "crunch/fft/team_mixed.hpp"
#include "crunch/fft/team_real.hpp"
