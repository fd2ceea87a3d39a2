#pragma once

#include <string>

#include "crunch/team/launch.hpp"

namespace crunch::test {

/// Runs the PTX of a compiled transform on the host, where `arguments` must point too. Each lane runs up to
/// the next barrier before another one starts. It knows only the instructions that those kernels have, and
/// throws at any other, and at an access that is outside scratch or isn't aligned.
template <class R>
void play_ptx(const std::string& text, const Launch& launch, const void* arguments);

}  // namespace crunch::test
