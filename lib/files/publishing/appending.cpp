#include "files/publishing/appending.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "crunch/core/error.hpp"
#include "files/conventions/named_axes.hpp"
#include "files/hdf5/open.hpp"
#include "files/writing/name_collisions.hpp"

namespace crunch::output {

void require_undisturbed(const std::string& file, const sys::FileStatus& before) {
  if (h5::is_held_by_writer(file)) {
    throw InputError(fmt::format(
        "{0} is open for writing in another program, whose changes --append would drop; close it there "
        "(after a crash, run h5clear -s {0})",
        file));
  }
  if (!before.is_same_version(sys::status_of(file).value_or(sys::FileStatus{}))) {
    throw InputError(
        fmt::format("{} changed while the result was being made, so nothing was added to it", file));
  }
}

std::vector<std::string> datasets_to_replace(const std::string& file, const Claim& claim) {
  std::vector<std::string> wanted = claim.named;
  wanted.insert(wanted.end(), claim.companions.begin(), claim.companions.end());
  const std::vector<h5::NameCollision> collisions = h5::name_collisions(file, claim.name, wanted);
  std::vector<std::string> paths;
  for (const h5::NameCollision& collision : collisions) {
    if (!collision.is_ours && std::ranges::count(claim.named, collision.path) == 0) {
      throw InputError(fmt::format("{}:{} exists, and is no part of an earlier {}; choose another name", file,
                                   collision.path, claim.name));
    }
    paths.push_back(collision.path);
  }
  for (const h5::NameCollision& collision : collisions) {
    for (const std::string& user : collision.users) {
      if (std::ranges::count(paths, user) > 0) continue;
      throw InputError(
          fmt::format("{}:{} is a dimension of {}, and so can't be replaced; choose another name", file,
                      collision.path, user));
    }
  }
  return paths;
}

Namesake namesake_in(const std::string& file, const std::vector<std::string>& replaced,
                     const std::string& path, const Axis& axis) {
  if (std::ranges::count(replaced, path) > 0 || !h5::has_link(h5::open_file(file), path))
    return Namesake::none;
  const std::optional<Axis> there = h5::dimension_at(file, path);
  return there && there->is_same_as(axis) ? Namesake::same_axis : Namesake::other;
}

}  // namespace crunch::output
