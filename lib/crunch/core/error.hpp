#pragma once

#include <stdexcept>

namespace crunch {

/// The request or its input is wrong, or past a limit.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The disk, the memory or the GPU failed.
class SystemError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// For a plan that is about to run. It must never write past its work space.
inline void require_reserved(bool is_enough) {
  if (!is_enough) throw std::logic_error("reserve must come first, for a batch at least as large");
}

}  // namespace crunch
