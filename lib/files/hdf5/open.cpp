#include "files/hdf5/open.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/sys/file.hpp"
#include "crunch/core/error.hpp"
#include "files/hdf5/address.hpp"
#include "files/hdf5/library.hpp"

namespace crunch::h5 {
namespace {

std::string what_else_it_is(const sys::File& file) {
  std::string head(std::min<Index>(file.status().bytes, 32), '\0');
  file.read(0, head.data(), std::ssize(head));
  if (head.empty()) return ": it is empty";
  if (head.starts_with("MATLAB 5")) return " but an older MATLAB file; save it again with save(..., '-v7.3')";
  if (head.starts_with("CDF")) return " but netCDF-3; convert it with nccopy -k netCDF-4";
  if (head.starts_with("\x0e\x03\x13\x01")) return " but HDF4; convert it with h4toh5";
  if (head.starts_with("\x93NUMPY")) return " but a NumPy file; save the array with h5py";
  if (head.starts_with("\x1f\x8b")) return " but a gzip archive; unpack it first";
  if (head.starts_with("version https://git-lfs")) return " but a Git LFS pointer; run git lfs pull";
  return "";
}

/// The library refuses a file with a binding mark, unless it is told to overlook that, as h5clear tells it. A
/// file that is opened read-only keeps its mark.
Handle access_despite_mark() {
  Handle access(reading(H5Pcreate(H5P_FILE_ACCESS)));
  hbool_t overlooks = true;
  H5Pset(access, "clear_status_flags", &overlooks);
  return access;
}

/// An external link may lead into a file that a writer holds.
Handle follow(Id file, const std::string& path) {
  Handle object(H5Oopen(file, path.c_str(), H5P_DEFAULT));
  if (object.is_open() || H5Lexists(file, path.c_str(), H5P_DEFAULT) <= 0) return object;
  const Handle links(reading(H5Pcreate(H5P_LINK_ACCESS)));
  reading(H5Pset_elink_fapl(links, access_despite_mark()));
  reading(H5Pset_elink_acc_flags(links, H5F_ACC_RDONLY | H5F_ACC_SWMR_READ));
  return Handle(H5Oopen(file, path.c_str(), links));
}

/// Where a soft or an external link points. Empty for a hard link.
std::string link_target(Id file, const std::string& path) {
  H5L_info_t link{};
  if (H5Lget_info(file, path.c_str(), &link, H5P_DEFAULT) < 0 || link.type == H5L_TYPE_HARD) return "";
  std::vector<char> value(link.u.val_size + 1);
  reading(H5Lget_val(file, path.c_str(), value.data(), link.u.val_size, H5P_DEFAULT));
  if (link.type != H5L_TYPE_EXTERNAL) return value.data();
  const char* target_file = nullptr;
  const char* target_path = nullptr;
  reading(H5Lunpack_elink_val(value.data(), link.u.val_size, nullptr, &target_file, &target_path));
  return fmt::format("{}:{}", target_file, target_path);
}

}  // namespace

Handle open_file(const std::string& path) {
  const auto status = sys::status_of(path);
  if (status && !status->is_regular) throw InputError(fmt::format("{} is not a regular file", path));
  if (const auto colon = path.rfind(':');
      !status && colon != std::string::npos && sys::status_of(path.substr(0, colon))) {
    throw InputError(fmt::format("{} does not exist; a dataset's path starts with a slash: {}:/{}", path,
                                 path.substr(0, colon), path.substr(colon + 1)));
  }
  const sys::File file(path, O_RDONLY);
  if (H5Fis_hdf5(path.c_str()) == 0) {
    throw InputError(fmt::format("{} is not an HDF5 file{}", path, what_else_it_is(file)));
  }
  try {
    const WriterMark mark = writer_mark(path);
    if (!mark.is_binding) return Handle(reading(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT)));
    const Handle access = access_despite_mark();
    return Handle(reading(H5Fopen(path.c_str(), mark.is_swmr ? H5F_ACC_SWMR_READ : H5F_ACC_RDONLY, access)));
  } catch (...) {
    rethrow_about(path);
  }
}

bool has_link(Id file, const std::string& path) {
  return std::ranges::all_of(
      steps_to(path), [&](const auto& step) { return H5Lexists(file, step.c_str(), H5P_DEFAULT) > 0; });
}

Handle find_object(Id place, const std::string& path) { return follow(place, path); }

std::vector<std::string> link_names(Id group) {
  std::vector<std::string> names;
  const auto collect = [](hid_t, const char* name, const H5L_info_t*, void* list) -> herr_t {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  reading(H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, nullptr, collect, &names));
  return names;
}

Handle open_object(Id file, const std::string& path) {
  Handle object(reading(H5Oopen(file, "/", H5P_DEFAULT)));
  for (const std::string& step : steps_to(path)) {
    // Each step starts at the one before, so that no link is followed twice.
    const std::string name = step.substr(step.rfind('/') + 1);
    if (H5Iget_type(object) != H5I_GROUP || reading(H5Lexists(object, name.c_str(), H5P_DEFAULT)) == 0) {
      throw InputError("does not exist; h5crunch info lists the file's datasets");
    }
    Handle next = follow(object, name);
    if (!next.is_open()) {
      const std::string target = link_target(object, name);
      if (!target.empty() && H5Oexists_by_name(object, name.c_str(), H5P_DEFAULT) <= 0) {
        throw InputError(
            fmt::format("is behind a dangling link: {} points to {}, which is missing", step, target));
      }
      next = Handle(reading(H5Oopen(object, name.c_str(), H5P_DEFAULT)));
    }
    object = std::move(next);
  }
  return object;
}

}  // namespace crunch::h5
