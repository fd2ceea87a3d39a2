#pragma once

// What comes before and after a decomposition that several kernels or a library make. The scaling, the test
// for numbers that aren't finite and the phases are those of the team routines, so they are the same at every
// size.

#include "crunch/core/outcome.hpp"
#include "crunch/vendor/dense.hpp"

namespace crunch::eigen {

/// Where the results go. `values` may be fewer than all, and are then those from `first` on. Both sides have
/// a column for each, or no data. The phases of `ruled` are fixed, and `other` is turned the opposite way.
template <class T>
struct Destination {
  Strided<Real<T>> values;
  Index first = 0;
  Strided<T> ruled{};
  Strided<T> other{};
  Strided<Real<T>> units{};
  Strided<Outcome> outcomes{};
};

/// The work space of a batch of matrices with no more columns than rows. All of it lies by columns.
template <class T>
class Staging {
 public:
  /// It holds so many matrices of that shape, and so many square ones, for each item.
  Staging(Index rows, Index n, int talls, int squares)
      : rows_(rows), n_(n), talls_(talls), squares_(squares) {}

  [[nodiscard]] Index bytes(Index items) const;
  void reserve(const ExecutionSpace& space, Index items);

  struct Arrays {
    std::vector<Strided<T>> talls;
    std::vector<Strided<T>> squares;
    Strided<Real<T>> values;
    /// For each item. A library may set its status, which begins as zero.
    int* statuses;
    Strided<Outcome> outcomes;
    std::uint32_t* peaks;
    /// For each vector.
    std::uint32_t* leaders;
    T* phases;
  };

  /// Queues a normalised copy of `a` into the first of the talls.
  [[nodiscard]] Arrays load(const ExecutionSpace& space, const Strided<const T>& a, bool is_hermitian) const;

  /// `ruled` and `other` are among the `arrays`, or their transposes.
  void store(const ExecutionSpace& space, const Arrays& arrays, const Strided<T>& ruled,
             const Strided<T>& other, const Destination<T>& to) const;

  /// The matrix of an item in one of the arrays.
  [[nodiscard]] static vendor::Matrix<T> matrix_of(const Strided<T>& array, Index item);

 private:
  [[nodiscard]] Arrays arrays_in(vendor::Carver& memory, const Shape& batch) const;

  Index rows_;
  Index n_;
  int talls_;
  int squares_;
  Buffer<std::byte> memory_;
};

}  // namespace crunch::eigen
