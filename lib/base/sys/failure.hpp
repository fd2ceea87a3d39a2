#pragma once

#include <cstdio>
#include <exception>
#include <new>
#include <string>

#include "base/sys/printable.hpp"
#include "crunch/core/error.hpp"

// Messages quote names and attributes from any file, so all that the user is told is made printable here.
namespace crunch::sys {

enum class ExitCode { done = 0, mismatch = 1, bad_input = 2, system = 3, stopped = 75 };

/// Any error, reduced to what the user is told. It can travel between processes.
class Failure : public std::runtime_error {
 public:
  Failure(ExitCode code, const std::string& message)
      : std::runtime_error(printable_lines(message)), code_(code) {}

  [[nodiscard]] ExitCode code() const { return code_; }

 private:
  ExitCode code_;
};

/// The exception that is being handled.
[[nodiscard]] inline Failure current_failure() {
  try {
    throw;
  } catch (const Failure& failure) {
    return failure;
  } catch (const InputError& error) {
    return {ExitCode::bad_input, error.what()};
  } catch (const std::bad_alloc&) {
    return {ExitCode::system, "out of memory; try a smaller --memory"};
  } catch (const std::exception& error) {
    return {ExitCode::system, error.what()};
  }
}

/// Prints a message on stderr, and ends its line.
inline void tell(const std::string& message) {
  std::fprintf(stderr, "%s\n", printable_lines(message).c_str());
}

inline void warn(const std::string& message) { tell("warning: " + message); }

}  // namespace crunch::sys
