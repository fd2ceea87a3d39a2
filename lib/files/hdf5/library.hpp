#pragma once

#include <hdf5.h>

#include <mutex>
#include <string>
#include <vector>

#include "base/layout/region.hpp"
#include "files/hdf5/handle.hpp"

// What the files of this folder share in calling the HDF5 library. Their errors are predicates, such as
// "is corrupt": whoever knows the name of the file or the dataset puts it in front.
namespace crunch::h5 {

/// Held around every call that may run beside another thread's.
[[nodiscard]] std::unique_lock<std::mutex> lock_library();

/// The deepest cause on the library's error stack.
[[nodiscard]] std::string last_error();

/// Throws the library's last error: a SystemError if the disk failed, otherwise an InputError.
[[noreturn]] void fail_reading();
[[noreturn]] void fail_writing();

template <class Status>
Status reading(Status status) {
  if (status < 0) fail_reading();
  return status;
}

template <class Status>
Status writing(Status status) {
  if (status < 0) fail_writing();
  return status;
}

/// Rethrows the exception being handled, with `subject` in front of its message.
[[noreturn]] void rethrow_about(const std::string& subject);

/// A further owner for an identifier.
[[nodiscard]] Handle share(Id id);

using Extents = std::vector<hsize_t>;

[[nodiscard]] inline Extents extents(const Shape& shape) { return {shape.begin(), shape.end()}; }
[[nodiscard]] Handle make_space(const Shape& shape);
[[nodiscard]] Shape shape_of_space(Id space);
[[nodiscard]] int rank_of(Id dataset);
void select_in(Id space, const Hyperslab& hyperslab);

/// The text of a function that follows the library's custom: asked without a buffer, it gives the length.
template <class Get>
[[nodiscard]] std::string fetch_text(const Get& get) {
  std::string text(reading(get(nullptr, 0)), '\0');
  reading(get(text.data(), text.size() + 1));
  return text;
}

/// The file that really holds an object, which may have been reached through an external link.
[[nodiscard]] std::string file_of(Id object);

/// A path that leads to it in that file. Empty if none does.
[[nodiscard]] inline std::string path_of(Id object) {
  return fetch_text([&](char* text, std::size_t size) { return H5Iget_name(object, text, size); });
}

}  // namespace crunch::h5
