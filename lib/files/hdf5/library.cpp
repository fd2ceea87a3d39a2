#include "files/hdf5/library.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <optional>

#include "crunch/core/error.hpp"

namespace crunch::h5 {
namespace {

static_assert(std::is_same_v<Id, hid_t>);

/// The `errno` that the library quotes when a system call has failed, or 0.
int quoted_errno(const std::string& cause) {
  constexpr std::string_view label = "errno = ";
  const auto at = cause.find(label);
  return at == std::string::npos ? 0 : static_cast<int>(std::strtol(&cause[at + label.size()], nullptr, 10));
}

/// The library words this differently for each kind of record: "bad version number for layout message",
/// "bad superblock version number", "wrong version number in dataspace message".
bool is_about_a_newer_format(const std::string& cause) {
  const auto has = [&](const char* words) { return cause.find(words) != std::string::npos; };
  return has("version number") && (has(" message") || has("superblock"));
}

}  // namespace

Handle::~Handle() {
  if (is_open()) H5Idec_ref(id_);
}

void start_library() {
  // After a failed close, the library's exit handler crashes.
  H5dont_atexit();
  // Locks fail on some cluster file systems, and a locked source of a virtual dataset reads as zeros. The
  // per-file property doesn't reach those sources. The library reads the variable once, at the first call
  // about files, and the process then gets its own value back.
  const char* const locking = "HDF5_USE_FILE_LOCKING";
  const char* const value = std::getenv(locking);
  const std::optional<std::string> before =
      value == nullptr ? std::nullopt : std::optional<std::string>(value);
  setenv(locking, "FALSE", 1);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE);
  before ? setenv(locking, before->c_str(), 1) : unsetenv(locking);
}

std::unique_lock<std::mutex> lock_library() {
  static std::mutex mutex;
  std::unique_lock lock(mutex);
  // A thread-safe build of the library has this setting once for each thread.
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  return lock;
}

std::string last_error() {
  std::string cause;
  const auto keep_first = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &cause);
  return cause;
}

void fail_reading() {
  const std::string cause = last_error();
  const int error = quoted_errno(cause);
  if (error == EIO || error == ENOMEM || error == EMFILE) {
    throw SystemError(std::string("cannot be read: ") + std::strerror(error));
  }
  if (cause.find("truncated file") != std::string::npos) {
    throw InputError("is truncated: it is shorter than its header says; was it copied whole?");
  }
  if (is_about_a_newer_format(cause)) {
    throw InputError(fmt::format(
        "has a format that is newer than this build's HDF5 {}.{}.{}, such as libver=\"latest\" or the "
        "complex class "
        "of HDF5 2.0; build h5crunch with a newer HDF5, or save the data again with libver=\"earliest\" and "
        "complex numbers as a compound {{r, i}}",
        H5_VERS_MAJOR, H5_VERS_MINOR, H5_VERS_RELEASE));
  }
  if (cause.find("already open for write") != std::string::npos) {
    throw InputError("is marked as open for writing; close it there, or after a crash run h5clear -s on it");
  }
  throw InputError("is corrupt or cannot be read: " + (error != 0 ? std::strerror(error) : cause));
}

void fail_writing() {
  const std::string cause = last_error();
  const int error = quoted_errno(cause);
  throw SystemError("cannot be written: " + (error != 0 ? std::strerror(error) : cause));
}

void rethrow_about(const std::string& subject) {
  const auto about = [&](const std::exception& error) { return subject + " " + error.what(); };
  try {
    throw;
  } catch (const InputError& error) {
    throw InputError(about(error));
  } catch (const SystemError& error) {
    throw SystemError(about(error));
  }
}

Handle share(Id id) {
  H5Iinc_ref(id);
  return Handle(id);
}

Handle make_space(const Shape& shape) {
  return Handle(reading(H5Screate_simple(static_cast<int>(shape.size()), extents(shape).data(), nullptr)));
}

Shape shape_of_space(Id space) {
  Extents stored(reading(H5Sget_simple_extent_ndims(space)));
  reading(H5Sget_simple_extent_dims(space, stored.data(), nullptr));
  Shape shape;
  for (const hsize_t extent : stored) {
    shape.push_back(static_cast<Index>(std::min<hsize_t>(extent, std::numeric_limits<Index>::max())));
  }
  return shape;
}

int rank_of(Id dataset) {
  return reading(H5Sget_simple_extent_ndims(Handle(reading(H5Dget_space(dataset)))));
}

void select_in(Id space, const Hyperslab& hyperslab) {
  if (hyperslab.count.empty()) return;
  reading(H5Sselect_hyperslab(space, H5S_SELECT_SET, extents(hyperslab.start).data(),
                              extents(hyperslab.step).data(), extents(hyperslab.count).data(), nullptr));
}

std::string file_of(Id object) {
  return fetch_text([&](char* text, std::size_t size) { return H5Fget_name(object, text, size); });
}

}  // namespace crunch::h5
