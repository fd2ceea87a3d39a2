#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "files/hdf5/stored_type.hpp"

namespace crunch::h5 {

/// Turns stored elements into those that are read, where that only moves bytes: it picks the members of
/// records, and swaps the bytes of big-endian numbers. Any thread can do that without the library.
class Extraction {
 public:
  /// Nothing if the numbers themselves must be converted, as for integers of 24 bits. The caller holds the
  /// library's lock.
  [[nodiscard]] static std::optional<Extraction> of(Id file_type, const StoredType& type);

  [[nodiscard]] Index stored_bytes() const { return stored_bytes_; }
  [[nodiscard]] bool changes_nothing() const { return is_one_run() && runs_[0].swapped == 1; }

  void apply(const std::byte* stored, std::byte* out, Index elements) const;

 private:
  /// Bytes that are neighbours both in a stored element and in one that is read.
  struct Run {
    Index from = 0;
    Index to = 0;
    Index bytes = 0;
    /// The order within each group of so many bytes is reversed.
    Index swapped = 1;
  };
  using Runs = std::vector<Run>;

  [[nodiscard]] static std::optional<Runs> runs_between(Id from, Id to);
  [[nodiscard]] static std::optional<Runs> runs_of_members(Id from, Id to);
  [[nodiscard]] static std::optional<Runs> runs_of_array(Id from, Id to);
  static void append(Runs& runs, const Runs& inner, Index from, Index to);

  [[nodiscard]] bool is_one_run() const { return runs_.size() == 1 && runs_[0].bytes == stored_bytes_; }

  Runs runs_;
  Index stored_bytes_ = 0;
  Index read_bytes_ = 0;
};

}  // namespace crunch::h5
