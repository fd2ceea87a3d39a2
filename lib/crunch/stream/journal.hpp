#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "crunch/core/region.hpp"
#include "crunch/sys/file.hpp"

namespace crunch::stream {

/// What is counted as the slabs go by.
struct Tally {
  Index non_finite = 0;
  /// Items.
  Index failed = 0;
  Index ill_conditioned = 0;
  /// For each input.
  std::array<Index, 4> gaps{};

  Tally& operator+=(const Tally& other);
};

/// How far one rank has come. It says nothing of slabs, so a run with other slabs can go on from it.
struct Progress {
  /// The regions of the grid that are still to do, in order.
  std::vector<Region> remaining;
  Tally tally{};
  /// If the first region begins in the middle of the reduced axis: the kernel's sums so far.
  std::vector<std::byte> carry{};
};

/// The record of progress at the end of a partial file, after all that HDF5 knows of. Each rank has two
/// places in it and writes them in turn, so that a kill during a write leaves the record before.
class Journal {
 public:
  struct Header {
    /// The digest of all that must be the same for a run to go on with this file.
    std::uint64_t key = 0;
    Index ranks = 1;
    /// The most bytes of carry that a record holds.
    Index carry_bytes = 0;
    /// The items whose outcomes it holds, in a byte each.
    Index outcomes = 0;
    /// Where the elements of each dataset begin.
    std::array<Index, 8> offsets{};
  };

  static void append_to(const sys::File& file, const Header& header);
  [[nodiscard]] static std::optional<Header> header_of(const sys::File& file);
  static void remove_from(const sys::File& file);

  /// Where the outcomes begin. They are zero until they are written.
  [[nodiscard]] static Index outcomes_offset(const sys::File& file);

  /// One rank's view of the journal in `file`.
  Journal(const sys::File& file, int rank);

  [[nodiscard]] const Header& header() const { return header_; }

  /// Nothing if this rank has recorded nothing.
  [[nodiscard]] std::optional<Progress> read();

  /// Syncs the file first, so that no record ever claims data that a power cut could take back.
  void write(const Progress& progress);

 private:
  const sys::File& file_;
  Header header_;
  Index offset_ = 0;
  Index records_written_ = 0;
};

}  // namespace crunch::stream
