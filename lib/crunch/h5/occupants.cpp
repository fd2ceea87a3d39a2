#include "crunch/h5/occupants.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "crunch/h5/address.hpp"
#include "crunch/h5/catalog.hpp"
#include "crunch/h5/library.hpp"
#include "crunch/h5/netcdf_output.hpp"
#include "crunch/h5/open.hpp"
#include "crunch/h5/result_file.hpp"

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

Occupant occupant_at(Id file, const std::string& path, const std::string& name) {
  const Handle object(H5Oopen(file, path.c_str(), H5P_DEFAULT));
  if (!object.is_open()) return {path};
  if (H5Iget_type(object) == H5I_GROUP) throw InputError("would replace a group; choose another name");
  return {path, text_attribute(object, result_attribute) == name, users_of_scale(file, path)};
}

}  // namespace

std::vector<Occupant> occupants_of(const std::string& file, const std::string& name,
                                   const std::vector<std::string>& paths) {
  const Handle opened = open_file(file);
  try {
    require_own_groups(opened, name);
    std::vector<Occupant> occupants;
    const auto add = [&](const std::string& path) {
      if (std::ranges::count(occupants, path, &Occupant::path) > 0 || !has_link(opened, path)) return;
      occupants.push_back(occupant_at(opened, path, name));
    };
    for (const std::string& path : paths) add(path);
    const std::string group = name.substr(0, std::max<std::size_t>(name.rfind('/'), 1));
    if (!has_link(opened, group)) return occupants;
    for (const Entry& entry : list_datasets(file, group)) {
      if (entry.path.starts_with(name) && find<std::string>(entry.report, result_attribute) == name)
        add(entry.path);
    }
    return occupants;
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
