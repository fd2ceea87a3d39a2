#pragma once

#include <string>

#include "crunch/core/scalar.hpp"

// What this process may use of its machine. A batch system or a container says so through control groups.
namespace crunch::sys {

struct Resources {
  /// Those of the affinity mask, or fewer if a quota allows less time than they have.
  int cores = 1;
  /// The cores of the whole machine, or of the quota.
  int shared_cores = 1;
  Index memory = 0;
};

/// `root` stands in front of /proc and /sys.
[[nodiscard]] Resources resources(const std::string& root = "");

/// One rank's part of `all`. A launcher that binds ranks to cores has divided those already.
[[nodiscard]] Resources part_for_rank(Resources all, int ranks_on_this_node);

/// For fresh memory that will all be used. Its first touch then takes one fault for each 2 MiB, not for each
/// 4 KiB.
void prefer_huge_pages(std::byte* memory, Index bytes);

}  // namespace crunch::sys
