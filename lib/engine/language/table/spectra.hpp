#pragma once

#include "crunch/spectral/options.hpp"
#include "engine/language/function_table.hpp"

// What `stft` and its inverse share.
namespace crunch::language {

/// "samples" if the call gives no `fs`. Otherwise only the user knows it, and it is empty.
[[nodiscard]] std::string time_unit_of(const Given& given);

[[nodiscard]] PowerScale stft_scale(const Object& scaling);
[[nodiscard]] Object istft(const Given& given);

}  // namespace crunch::language
