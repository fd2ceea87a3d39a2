#pragma once

namespace crunch {

/// When a GPU's driver compiles a chain of functions, or a transform of one length, into a kernel of its own.
/// That is up to several times as fast as the general kernel. The bits are the same either way, and a CPU
/// compiles nothing.
enum class Compilation {
  /// On another thread, once the general kernel has done some of the work. That carries on in the meantime.
  in_background,
  /// Before the first launch, which waits for that.
  at_once,
  never,
};

[[nodiscard]] Compilation compilation();

/// For all threads. Returns the setting before, which is `in_background` at first.
Compilation set_compilation(Compilation when);

}  // namespace crunch
