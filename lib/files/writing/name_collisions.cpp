#include "files/writing/name_collisions.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "files/arrays/catalog.hpp"
#include "files/hdf5/address.hpp"
#include "files/hdf5/library.hpp"
#include "files/hdf5/open.hpp"
#include "files/hdf5/result_names.hpp"
#include "files/writing/netcdf_output.hpp"

namespace crunch::h5 {
namespace {

/// A link to another file would have the library write into that file.
void require_own_groups(Id file, const std::string& name) {
  for (const auto& step : steps_to(name)) {
    if (step == name || !has_link(file, step)) return;
    const Handle object = open_object(file, step);
    if (H5Iget_type(object) != H5I_GROUP) {
      throw InputError(fmt::format("cannot be made: {} is not a group", step));
    }
    if (file_of(object) != file_of(file)) {
      throw InputError(fmt::format("cannot be made: {} is in another file", step));
    }
  }
}

NameCollision collision_at(Id file, const std::string& path, const std::string& name) {
  const Handle object(H5Oopen(file, path.c_str(), H5P_DEFAULT));
  if (!object.is_open()) return {path};
  if (H5Iget_type(object) == H5I_GROUP) throw InputError("would replace a group; choose another name");
  return {path, text_attribute(object, result_attribute) == name, users_of_scale(file, path)};
}

}  // namespace

std::vector<NameCollision> name_collisions(const std::string& file, const std::string& name,
                                           const std::vector<std::string>& paths) {
  const Handle opened = open_file(file);
  try {
    require_own_groups(opened, name);
    std::vector<NameCollision> collisions;
    const auto add = [&](const std::string& path) {
      if (std::ranges::count(collisions, path, &NameCollision::path) > 0 || !has_link(opened, path)) return;
      collisions.push_back(collision_at(opened, path, name));
    };
    for (const std::string& path : paths) add(path);
    const std::string group = name.substr(0, std::max<std::size_t>(name.rfind('/'), 1));
    if (!has_link(opened, group)) return collisions;
    for (const Entry& entry : list_datasets(file, group)) {
      if (entry.path.starts_with(name) && find<std::string>(entry.report, result_attribute) == name)
        add(entry.path);
    }
    return collisions;
  } catch (...) {
    rethrow_about(file + ":" + name);
  }
}

std::vector<std::string> dimensions_left_by(const std::string& file,
                                            const std::vector<std::string>& paths) try {
  return paths.empty() ? paths : dimensions_only_of(open_file(file), paths);
} catch (...) {
  rethrow_about(file);
}

}  // namespace crunch::h5
