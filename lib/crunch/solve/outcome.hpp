#pragma once

// Outcome is declared in core/, so that code which runs kernels need not depend on these.
#include "crunch/core/outcome.hpp"
