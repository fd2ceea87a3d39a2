#pragma once

#include <cstdint>
#include <utility>

namespace crunch::h5 {

/// The library's `hid_t`, so that code outside this folder needs none of its headers.
using Id = std::int64_t;

/// Owns an identifier of any kind.
class Handle {
 public:
  Handle() = default;
  explicit Handle(Id id) : id_(id) {}
  Handle(Handle&& other) noexcept : id_(other.release()) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle();

  operator Id() const { return id_; }
  [[nodiscard]] bool is_open() const { return id_ >= 0; }
  Id release() { return std::exchange(id_, -1); }

 private:
  Id id_ = -1;
};

/// Call it once, before anything else in this folder.
void start_library();

}  // namespace crunch::h5
