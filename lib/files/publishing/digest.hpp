#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace crunch::output {

/// FNV-1a. It tells jobs apart and finds torn records; it is no defence against forgery.
[[nodiscard]] constexpr std::uint64_t digest(std::string_view bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return hash;
}

[[nodiscard]] inline std::string digest_text(std::string_view bytes) {
  return fmt::format("{:016x}", digest(bytes));
}

}  // namespace crunch::output
