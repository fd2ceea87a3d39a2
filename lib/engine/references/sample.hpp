#pragma once

#include "engine/graph/sample.hpp"

namespace crunch::reference {

using graph::Deviation;
using graph::ItemArray;
using graph::Values;

}  // namespace crunch::reference
