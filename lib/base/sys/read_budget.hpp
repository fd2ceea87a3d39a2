#pragma once

#include <string>

#include "crunch/core/scalar.hpp"

namespace crunch::sys {

/// What a reader of chunks may use, beyond the buffer that it fills.
struct ReadBudget {
  /// For chunks that are being decoded. One is decoded at a time, however small this is.
  Index decode_bytes = 16 << 20;
  /// For decoded chunks of which a later read wants the rest.
  Index cache_bytes = 16 << 20;
  /// Where those go that the cache can't hold. If it is empty, they are decoded again.
  std::string spill_path{};
  /// Whether the reads skip most of what they were said to take. The rest of a chunk may then never be read,
  /// so only the latest chunks are kept.
  bool is_sparse = false;
};

}  // namespace crunch::sys
