#include "crunch/team/compilation.hpp"

#include <atomic>

namespace crunch {
namespace {

std::atomic<Compilation> when_to_compile{Compilation::in_background};

}  // namespace

Compilation compilation() { return when_to_compile; }

Compilation set_compilation(Compilation when) { return when_to_compile.exchange(when); }

}  // namespace crunch
