#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "crunch/core/scalar.hpp"

struct CUfunc_st;
struct CUstream_st;

namespace crunch::detail {

/// A kernel whose PTX is written at run time. The driver compiles it, and keeps the result in its own cache
/// on the disk. So no library is needed beyond the driver, and a later process finds the kernel ready.
///
/// It must never be destroyed, since the exit may begin while it is compiled.
class DriverKernel {
 public:
  /// `text` may be called on another thread. It gives no text if there is no such kernel.
  DriverKernel(int device, const char* name, std::function<std::string()> text)
      : device_(device), name_(name), text_(std::move(text)) {}

  /// If not, a general kernel must do the work. Once the `shares` of such work add up to 1, this one is
  /// compiled, as `compilation()` says.
  [[nodiscard]] bool is_ready(double share);

  /// For a kernel that is ready. `argument` points to its one parameter.
  void launch(CUstream_st* stream, Index teams, int lanes, int scratch_bytes, const void* argument) const;

 private:
  void compile();

  int device_;
  const char* name_;
  std::function<std::string()> text_;
  std::atomic<double> shares_ = 0;
  std::mutex compiling_;
  std::atomic<CUfunc_st*> function_ = nullptr;
};

/// The one `Entry` for `key`, which lives as long as the process. It is made of `arguments` the first time.
template <class Entry, class Key, class... Arguments>
[[nodiscard]] Entry& kept_for(const Key& key, const Arguments&... arguments) {
  static std::mutex mutex;
  static auto& entries = *new std::map<Key, Entry>;
  const std::scoped_lock lock(mutex);
  return entries.try_emplace(key, arguments...).first->second;
}

}  // namespace crunch::detail
