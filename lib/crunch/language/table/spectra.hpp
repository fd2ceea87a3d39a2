#pragma once

#include "crunch/language/functions.hpp"
#include "crunch/spectral/options.hpp"

// What `stft` and its inverse share.
namespace crunch::language {

[[nodiscard]] PowerScale stft_scale(const Object& scaling);
[[nodiscard]] Object istft(const Given& given);

}  // namespace crunch::language
