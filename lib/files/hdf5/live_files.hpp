#pragma once

#include <string>

// How to tell that another program is writing a file, without getting in its way.
namespace crunch::h5 {

/// What the superblock says. A writer sets its mark on opening and clears it on closing, so a crash leaves
/// it.
struct WriterMark {
  bool is_set = false;
  /// From superblock version 3 on, the library refuses a marked file. In older ones it ignores the mark.
  bool is_binding = false;
  /// The writer keeps the file readable at all times.
  bool is_swmr = false;
};

/// Not set if `path` is missing, or is no HDF5 file.
[[nodiscard]] WriterMark writer_mark(const std::string& path);

/// Whether another process has the file open for writing. A binding mark counts even if its writer has
/// crashed, since that can't be told from a writer on another machine. Readers don't count.
[[nodiscard]] bool is_held_by_writer(const std::string& path);

}  // namespace crunch::h5
