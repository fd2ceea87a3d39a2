#pragma once

#include <string>

#include "crunch/team/buffer.hpp"
#include "crunch/team/machine.hpp"
#include "crunch/vendor/slots.hpp"

namespace crunch {

struct DeterminantOptions {
  Index n = 0;
  /// Whether cuSOLVER or LAPACK should take the matrices one by one, as suits a few large ones.
  bool is_for_vendor = false;
};

/// The determinants of a dense batch in f32, f64, c64 or c128, by elimination with partial pivoting. The
/// product of the pivots overflows or underflows only if the result does. A singular matrix is no failure.
template <class T>
class Determinant {
 public:
  explicit Determinant(const DeterminantOptions& options, const Machine& machine = this_machine());

  /// The work space of a call. Only large matrices need any.
  [[nodiscard]] Index bytes(Index items) const;
  void reserve(const ExecutionSpace& space, Index items);

  /// Queues the determinants. If there are `logarithms`, they get those of the magnitudes, and `values` gets
  /// the signs, as from NumPy's `slogdet`. For matrices that go to a library, it may wait.
  void operator()(const ExecutionSpace& space, Index items, const T* a, T* values,
                  Real<T>* logarithms = nullptr) const;

  [[nodiscard]] std::string describe() const;

 private:
  enum class Method { registers, scratch, memory, packs, vendor };

  [[nodiscard]] static Method method_for(const DeterminantOptions& options, const Machine& machine);

  int n_;
  Machine machine_;
  Method method_;
  Buffer<T> work_;
  Index vendor_bytes_ = 0;
  vendor::Slots slots_;
};

}  // namespace crunch
