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

}  // namespace crunch
