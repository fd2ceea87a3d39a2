#pragma once

namespace crunch {

/// When a GPU's driver compiles a chain into a kernel of its own, which is up to several times as fast as the
/// kernel that interprets it. The bits are the same either way, and a CPU compiles nothing.
enum class Compilation {
  /// On another thread, once the chain has had some work. The interpreter runs it in the meantime.
  in_background,
  /// Before its first launch, which waits for that.
  at_once,
  never,
};

/// For all threads. Returns the setting before, which is `in_background` at first.
Compilation set_compilation(Compilation when);

}  // namespace crunch
