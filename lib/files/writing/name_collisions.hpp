#pragma once

#include <string>
#include <vector>

namespace crunch::h5 {

/// What a file holds where a result wants to go.
struct NameCollision {
  std::string path;
  /// Whether it belongs to an earlier result of that name.
  bool is_ours = false;
  /// If it is a dimension scale: the datasets that it is attached to.
  std::vector<std::string> users{};
};

/// Those at the `paths` of a result called `name`, and all datasets of an earlier result of that name. Throws
/// InputError if something other than a dataset is in the way.
[[nodiscard]] std::vector<NameCollision> name_collisions(const std::string& file, const std::string& name,
                                                         const std::vector<std::string>& paths);

/// The dimensions that h5crunch made for the datasets at `paths`, and that nothing else uses.
[[nodiscard]] std::vector<std::string> dimensions_left_by(const std::string& file,
                                                          const std::vector<std::string>& paths);

}  // namespace crunch::h5
