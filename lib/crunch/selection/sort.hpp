#pragma once

#include <string>

#include "crunch/core/type.hpp"
#include "crunch/team/buffer.hpp"
#include "crunch/team/machine.hpp"

namespace crunch {

inline constexpr Index max_sort_length = (Index{1} << 31) - 1;

struct SortOptions {
  /// A real or an integer type of 4 or 8 bytes.
  Type type{};
  /// Of a row, from 1 to `max_sort_length`.
  Index length = 1;
  /// Whether the result is the int64 places that would sort each row. Equal values keep their order.
  bool yields_places = false;
};

/// NumPy's `sort` or its stable `argsort`, of dense rows. NaNs come last.
class Sort {
 public:
  explicit Sort(const SortOptions& options, const Machine& machine = this_machine());

  /// What `reserve` allocates. Rows of up to 4096 need nothing, unless the places of 8-byte values are
  /// wanted.
  [[nodiscard]] Index bytes(Index rows) const;
  void reserve(const ExecutionSpace& space, Index rows);

  /// Queues the sort of `x` into `out`. They may be the same array, unless `out` gets places.
  void operator()(const ExecutionSpace& space, const void* x, Index rows, void* out) const;

  [[nodiscard]] std::string describe() const;

 private:
  /// The size of what the passes move. For places, that is a key together with its place.
  [[nodiscard]] Index key_bytes() const { return options_.yields_places ? 8 : options_.type.bytes(); }
  /// The rows that go through all passes before the next ones begin.
  [[nodiscard]] Index rows_at_once(Index rows) const;
  /// The length of the runs that the first pass makes of so many rows. Each thread of a CPU should have one.
  [[nodiscard]] Index first_run(Index rows) const;
  [[nodiscard]] Index spare_bytes(Index rows) const;
  [[nodiscard]] Index split_count(Index rows) const;
  [[nodiscard]] Index earlier_count(Index rows) const;

  void sort_values(const ExecutionSpace& space, Type type, const void* x, Index rows, void* out) const;
  template <class Key>
  void sort_places(const ExecutionSpace& space, const Key* x, Index rows, std::uint64_t* out) const;

  SortOptions options_;
  Machine machine_;
  /// The merges go back and forth between this and the result.
  Buffer<std::byte> spare_;
  Buffer<int> splits_;
  /// The order by the lower halves of 8-byte values.
  Buffer<std::uint64_t> earlier_;
};

}  // namespace crunch
