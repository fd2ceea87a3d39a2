#pragma once

// The decompositions that are not one team's work.

#include <memory>
#include <optional>

#include "crunch/eigen/detail/staging.hpp"
#include "crunch/tall/row_tree.hpp"

namespace crunch {
template <class T>
class Svd;
struct SvdOptions;
}  // namespace crunch

namespace crunch::eigen {

/// `syevd` or `gesvd`, for one matrix after another.
template <class T>
class ByVendor {
 public:
  ByVendor(vendor::Routine routine, Index rows, Index n);

  [[nodiscard]] Index bytes(Index items) const { return staging_.bytes(items) + slots_.bytes(items); }
  void reserve(const ExecutionSpace& space, Index items);

  /// For an SVD, U is the ruled side unless it `rules_v`.
  void operator()(const ExecutionSpace& space, const Strided<const T>& a, const Destination<T>& to,
                  bool rules_v = false) const;

 private:
  vendor::Routine routine_;
  Index work_bytes_;
  Staging<T> staging_;
  vendor::Slots slots_;
};

/// The SVD of tall matrices from that of their R, whose rotations then reach n rows instead of all.
template <class T>
class SvdByQr {
 public:
  SvdByQr(const SvdOptions& tall, const Machine& machine);

  [[nodiscard]] Index bytes(Index items) const;
  void reserve(const ExecutionSpace& space, Index items);

  void operator()(const ExecutionSpace& space, const Strided<const T>& a, const Destination<T>& to,
                  bool rules_v) const;

  [[nodiscard]] std::string describe() const;

 private:
  Staging<T> staging_;
  RowTree<T> tree_;
  std::shared_ptr<Svd<T>> of_triangle_;
};

}  // namespace crunch::eigen
