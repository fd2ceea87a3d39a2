#pragma once

// The arithmetic of a compiled transform. It is that of the general kernels, operation for operation.
//
// Write a point's index in the radices of the passes, the first one highest. Every pass replaces one digit of
// the point, the highest that is left, by one of its bin, the lowest that is missing. So between passes a
// value is named by a `bin` below `done`, the product of the radices so far, and by a `point` below `left`,
// the product of the others.

#include <span>

#include "crunch/fft/compiled/ptx.hpp"
#include "crunch/fft/detail/plans/plan.hpp"

namespace crunch::detail::compiled {

struct Pass {
  enum class Twiddling { none, before, after };

  int radix;
  /// The products of the radices before and after it.
  int done;
  int left;
  /// Twiddles before the butterflies follow from the bin, and those after them from the point.
  Twiddling twiddling;
  /// In a four-step transform, the digits of the other part pick no twiddle. They are divided away by this.
  int other_digits;
  /// Whether the twiddles between the parts of a four-step transform follow.
  bool ends_columns;
};

/// Whether it is nothing but passes.
[[nodiscard]] bool is_direct(const FftPlan& plan);

/// For a plan that is direct, or whose parts are. For Bluestein's method they are those of the forward
/// transform.
[[nodiscard]] std::vector<Pass> passes_of(const FftPlan& plan);

/// The digits that the legs of a butterfly have in common.
template <class I>
struct Digits {
  I bin;
  I point;
};

using Legs = std::vector<Value>;

/// Successive passes that one lane runs in its registers, as one large butterfly.
class Butterfly {
 public:
  /// It takes a value from the first part of a four-step transform to the second.
  using Turn = std::function<Value(const Pass&, const Value&, const Digits<Integer>&)>;
  using Output = std::function<void(int, const Value&)>;

  explicit Butterfly(std::span<const Pass> passes) : passes_(passes) {}

  /// Calls `output(k, bin)` for each bin, as soon as it is there.
  void forward(Legs legs, const Digits<Integer>& shared, const Turn& turn, const Output& output) const;

  /// The passes in the opposite order, as in `BluesteinPlan::Backward`.
  [[nodiscard]] Legs backward(const Legs& bins, const Digits<Integer>& shared) const;

 private:
  /// One of the small butterflies of a pass, which works in place among the legs of the large one.
  struct Piece {
    int first;
    int step;
    Digits<Integer> digits;
    Legs legs{};

    [[nodiscard]] int place(int leg) const { return first + leg * step; }
  };

  void for_each_piece(int pass, const Legs& legs, const Digits<Integer>& shared,
                      const std::function<void(Piece&)>& body) const;

  std::span<const Pass> passes_;
};

/// `unit_root`, as a table takes it.
[[nodiscard]] Complex<long double> root_of_unity(Index k, Index n);

/// The running sums for the bins k and p - k of a butterfly of prime size p, as in `odd_butterfly`.
struct BinPair {
  Value even;
  Value odd;

  /// Before the first pair of legs.
  [[nodiscard]] static BinPair starting_with(const Value& first_leg);

  /// With the legs j and p - j, whose root is the (j k)-th.
  [[nodiscard]] BinPair plus(const Value& low, const Value& high, const Value& root) const;
  [[nodiscard]] Value low() const;
  [[nodiscard]] Value high() const;
};

}  // namespace crunch::detail::compiled
