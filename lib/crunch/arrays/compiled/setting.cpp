#include <atomic>

#include "crunch/arrays/compiled/compiler.hpp"

namespace crunch {
namespace {

std::atomic<Compilation> setting{Compilation::in_background};

}  // namespace

Compilation set_compilation(Compilation when) { return setting.exchange(when); }

Compilation detail::arrays::compilation() { return setting; }

}  // namespace crunch
