#pragma once

#include <cstdint>
#include <optional>

#include "base/progress/progress.hpp"
#include "base/sys/file.hpp"

namespace crunch::output {

/// What follows the end of the HDF5 file in a partial file:
///
///     | annex | two records for each rank | the datasets' offsets | header |
///
/// The annex holds the arrays that are no datasets: outcomes, and values that a later pass reads. A rank
/// writes its two records in turn, so that a kill during a write leaves the record before.
class Journal {
 public:
  struct Header {
    /// The digest of all that must be the same for a run to go on with this file.
    std::uint64_t key = 0;
    Index ranks = 1;
    /// The most bytes of carry that a record holds, and the number of counts in its tally.
    Index carry_bytes = 0;
    Index counts = 0;
    Index annex_bytes = 0;
    Index datasets = 0;
  };

  /// `offsets` says where the elements of each dataset begin.
  static void append_to(const sys::File& file, Header header, const Shape& offsets);
  [[nodiscard]] static std::optional<Header> header_of(const sys::File& file);
  static void remove_from(const sys::File& file);

  /// One rank's view of the journal in `file`.
  Journal(const sys::File& file, int rank);

  [[nodiscard]] const Header& header() const { return header_; }
  [[nodiscard]] Shape dataset_offsets() const;

  /// It is zero until it is written.
  [[nodiscard]] Index annex_offset() const { return start_; }

  /// Nothing if this rank has recorded nothing.
  [[nodiscard]] std::optional<Progress> read();

  /// Syncs the file first, so that no record ever claims data that a power cut could take back. False if
  /// the record is too large, and the one before it stays.
  bool write(const Progress& progress);

 private:
  [[nodiscard]] Index record_offset(Index rank) const;

  const sys::File& file_;
  Header header_;
  int rank_;
  Index start_ = 0;
  Index records_written_ = 0;
};

}  // namespace crunch::output
