#pragma once

#include "crunch/graph/sample.hpp"

namespace crunch::check {

using graph::Deviation;
using graph::ItemArray;
using graph::Values;

}  // namespace crunch::check
