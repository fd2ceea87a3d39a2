#include "files/writing/netcdf_output.hpp"

#include <fmt/core.h>
#include <hdf5_hl.h>

#include <algorithm>
#include <map>
#include <set>

#include "files/conventions/auxiliaries.hpp"
#include "files/conventions/netcdf.hpp"
#include "files/hdf5/attributes.hpp"
#include "files/hdf5/library.hpp"
#include "files/hdf5/open.hpp"
#include "files/hdf5/result_names.hpp"

namespace crunch::h5 {
namespace {

constexpr const char* id_attribute = "_Netcdf4Dimid";

/// Null unless `path` is a hard link to a dataset. Removing another link removes no dataset.
Handle own_dataset(Id file, const std::string& path) {
  H5L_info_t link{};
  if (H5Lget_info(file, path.c_str(), &link, H5P_DEFAULT) < 0 || link.type != H5L_TYPE_HARD) return {};
  return Handle(H5Dopen2(file, path.c_str(), H5P_DEFAULT));
}

/// Calls `visit(path, dataset)` for each dataset of the file.
template <class Visit>
void for_each_dataset(Id file, const Visit& visit) {
  std::vector<std::string> paths;
  const auto collect = [](hid_t, const char* name, const H5L_info_t*, void* list) -> herr_t {
    static_cast<std::vector<std::string>*>(list)->push_back(std::string("/") + name);
    return 0;
  };
  reading(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_NATIVE, collect, &paths));
  for (const std::string& path : paths) {
    if (const Handle dataset = own_dataset(file, path); dataset.is_open()) visit(path, dataset);
  }
}

void write_id(Id scale, int id) {
  const Handle attribute(
      writing(H5Acreate2(scale, id_attribute, H5T_NATIVE_INT, make_space({}), H5P_DEFAULT, H5P_DEFAULT)));
  writing(H5Awrite(attribute, H5T_NATIVE_INT, &id));
}

/// netCDF numbers the dimensions through the whole file. One without a number gets the next as it is read,
/// which may be that of another which is read later; and readers of the classic model take the numbers to
/// have no holes. So the `added` ones get the least that are free, and so do ours that a removal has left
/// beyond a hole.
void number_dimensions(Id file, const std::set<std::string>& added) {
  std::map<std::string, std::optional<Index>> scales;
  for_each_dataset(file, [&](const std::string& path, Id dataset) {
    if (H5DSis_scale(dataset) <= 0) return;
    const Attributes attributes = read_attributes(dataset);
    const auto list = find<Shape>(attributes, id_attribute);
    scales[path] = list && !list->empty() ? list->front() : find<Index>(attributes, id_attribute);
  });
  // A variable that netCDF wrote names its dimensions by their numbers.
  const auto knows_numbers = [&](const std::string& user) {
    return has_attribute(own_dataset(file, user), "_Netcdf4Coordinates");
  };
  std::set<Index> taken;
  std::vector<std::string> to_number;
  Index unnumbered = 0;
  for (const auto& [path, id] : scales) {
    const bool is_stray = id >= std::ssize(scales) &&
                          (has_attribute(own_dataset(file, path), result_attribute) ||
                           has_attribute(own_dataset(file, path), dimension_attribute)) &&
                          std::ranges::none_of(users_of_scale(file, path), knows_numbers);
    if (is_stray || added.contains(path)) {
      to_number.push_back(path);
    } else if (id) {
      taken.insert(*id);
    } else {
      ++unnumbered;
    }
  }
  int next = 0;
  for (const std::string& path : to_number) {
    while (taken.contains(next) || unnumbered-- > 0) ++next;
    const Handle scale = own_dataset(file, path);
    if (has_attribute(scale, id_attribute)) writing(H5Adelete(scale, id_attribute));
    write_id(scale, next++);
  }
}

}  // namespace

Handle create_dataset(Id file, const std::string& path, Id type, const Shape& shape, Id creation) {
  const Handle link(H5Pcreate(H5P_LINK_CREATE));
  H5Pset_create_intermediate_group(link, 1);
  H5Pset_char_encoding(link, H5T_CSET_UTF8);
  return Handle(
      writing(H5Dcreate2(file, path.c_str(), type, make_space(shape), link, creation, H5P_DEFAULT)));
}

void attach_dimensions(Id file, const std::vector<Dimension>& dimensions) {
  std::set<std::string> added;
  for (const Dimension& dimension : dimensions) {
    const Axis& own = dimension.axis;
    const Handle scale(writing(H5Dopen2(file, dimension.path.c_str(), H5P_DEFAULT)));
    if (!dimension.exists) {
      const std::string mere =
          fmt::format("This is a netCDF dimension but not a netCDF variable.{:10}", own.length);
      writing(H5DSset_scale(scale, (own.type ? own.name : mere).c_str()));
      added.insert(dimension.path);
    }
    for (const auto& [path, axis, result, along] : dimension.uses) {
      const Handle dataset(writing(H5Dopen2(file, path.c_str(), H5P_DEFAULT)));
      writing(H5DSattach_scale(dataset, scale, axis));
      if (own.is_named())
        writing(H5DSset_label(dataset, axis, (own.label.empty() ? own.name : own.label).c_str()));
    }
  }
  number_dimensions(file, added);
}

void detach_dimensions(Id file, const std::string& path) {
  const Handle dataset = own_dataset(file, path);
  if (!dataset.is_open() || !has_attribute(dataset, "DIMENSION_LIST")) return;
  for (int axis = 0; axis < rank_of(dataset); ++axis) {
    std::vector<Handle> scales;
    const auto collect = [](hid_t, unsigned, hid_t scale, void* list) -> herr_t {
      H5Iinc_ref(scale);
      static_cast<std::vector<Handle>*>(list)->emplace_back(scale);
      return 0;
    };
    // Records that are broken already are no worse for staying.
    H5DSiterate_scales(dataset, axis, nullptr, collect, &scales);
    for (const Handle& scale : scales) H5DSdetach_scale(dataset, scale, axis);
  }
}

std::vector<std::string> users_of_scale(Id file, const std::string& path) {
  std::vector<std::string> users;
  const Handle scale = own_dataset(file, path);
  if (!scale.is_open() || H5DSis_scale(scale) <= 0) return users;
  for_each_dataset(file, [&](const std::string& user, Id dataset) {
    for (int axis = 0; has_attribute(dataset, "DIMENSION_LIST") && axis < rank_of(dataset); ++axis) {
      if (H5DSis_attached(dataset, scale, axis) > 0) users.push_back(user);
    }
  });
  return users;
}

std::vector<std::string> dimensions_only_of(Id file, const std::vector<std::string>& paths) {
  std::multimap<std::string, std::string> needs;
  std::set<std::string> shared;
  std::set<std::string> staying;
  for_each_dataset(file, [&](const std::string& path, Id dataset) {
    for (const std::string& auxiliary : auxiliary_paths(dataset, path)) needs.emplace(path, auxiliary);
    if (has_attribute(dataset, dimension_attribute)) {
      for (const std::string& user : users_of_scale(file, path)) needs.emplace(user, path);
    }
    if (std::ranges::count(paths, path) > 0) return;
    (has_attribute(dataset, dimension_attribute) && !has_attribute(dataset, result_attribute) ? shared
                                                                                              : staying)
        .insert(path);
  });
  const auto reached_from = [&](std::set<std::string> reached) {
    for (std::size_t known = 0; known < reached.size();) {
      known = reached.size();
      for (const auto& [user, needed] : needs) {
        if (reached.contains(user)) reached.insert(needed);
      }
    }
    return reached;
  };
  const std::set<std::string> still_needed = reached_from(staying);
  std::vector<std::string> found;
  for (const std::string& path : reached_from({paths.begin(), paths.end()})) {
    if (shared.contains(path) && !still_needed.contains(path)) found.push_back(path);
  }
  return found;
}

void name_type(Id file, Id type, const std::string& name) {
  // netCDF must meet a type before its variables. It reads the root first, and there in the order of creation
  // or of the names, where few sort before a digit.
  const std::string path = "/0_" + name;
  if (has_link(file, path)) return;
  writing(H5Tcommit2(file, path.c_str(), Handle(H5Tcopy(type)), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
}

}  // namespace crunch::h5
