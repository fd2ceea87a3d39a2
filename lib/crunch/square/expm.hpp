#pragma once

#include "crunch/blas/matmul.hpp"
#include "crunch/team/buffer.hpp"

namespace crunch {

/// The matrix exponentials of a dense batch in f32, f64, c64 or c128. A matrix that is not finite gives NaN.
/// detail/team_expm.hpp has the method.
template <class T>
class Expm {
 public:
  /// Up to here one kernel does it all in scratch. Larger matrices take a launch for each product.
  static constexpr int most_in_scratch = 24;

  explicit Expm(Index n, const Machine& machine = this_machine());

  /// What `reserve` allocates.
  [[nodiscard]] Index bytes(Index items) const { return work_elements(items) * Index{sizeof(T)}; }
  void reserve(const ExecutionSpace& space, Index items);

  /// Queues the exponentials. For larger matrices it waits once, to learn how many squarings they need.
  void operator()(const ExecutionSpace& space, Index items, const T* a, T* out) const;

  [[nodiscard]] std::string describe() const;

 private:
  [[nodiscard]] Index work_elements(Index items) const {
    return n_ <= most_in_scratch ? 0 : items * (3 * n_ * n_ + n_ + 1);
  }

  void by_products(const ExecutionSpace& space, Index items, const T* a, T* out) const;

  Index n_;
  Machine machine_;
  Matmul<T> matmul_;
  Buffer<T> work_;
};

}  // namespace crunch
