#pragma once

#include <string_view>

#include "files/codecs/filter.hpp"

namespace crunch::h5 {

/// The filters that `--compress` names: "4", "zstd", "zstd:9", "bitshuffle". There are none for "0". Their
/// parameters are those that a user of the library gives, which it completes for each dataset.
[[nodiscard]] std::vector<Filter> parse_compression(std::string_view text);

}  // namespace crunch::h5
