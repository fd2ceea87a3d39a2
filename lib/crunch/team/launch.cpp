#include "crunch/team/launch.hpp"

#include <limits>
#include <string>

#include "crunch/core/error.hpp"

namespace crunch::detail {

void refuse(const char* label, const Launch& launch, const char* reason) {
  throw SystemError(std::string("cannot launch ") + label + " as " + std::to_string(launch.teams) +
                    " teams of " + std::to_string(launch.lanes) + " lanes and " +
                    std::to_string(launch.scratch_bytes) + " bytes of scratch: " + reason);
}

void require_valid(const char* label, const Launch& launch) {
  // The most that Kokkos gives a team, on any level.
  constexpr int most_scratch_bytes = (20 << 20) - Scratch::slack;
  if (launch.teams < 0 || launch.teams > std::numeric_limits<int>::max()) {
    refuse(label, launch, "a launch has at most 2^31 - 1 teams");
  }
  if (launch.lanes < 1 || launch.lanes > 1024) refuse(label, launch, "a team has 1 to 1024 lanes");
  if (launch.scratch_bytes < 0 || launch.scratch_bytes > most_scratch_bytes) {
    refuse(label, launch, "no team has that much scratch");
  }
}

}  // namespace crunch::detail
