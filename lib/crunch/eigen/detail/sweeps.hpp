#pragma once

// What the QR iterations on tridiagonal and on bidiagonal matrices share. A sweep chases a bulge down the
// lowest block that has no negligible element beside its diagonal, by one plane rotation after another. That
// chain is serial, so one lane runs it and notes the rotations. Then each lane applies them all to its rows
// of the vectors.

#include "crunch/eigen/detail/reflectors.hpp"

namespace crunch::eigen {

/// It takes (x, y) to (length, 0).
template <class R>
struct Rotation {
  R c;
  R s;
  R length;

  [[nodiscard]] CRUNCH_INLINE static Rotation of(const R& x, const R& y) {
    const R square = mul_add(x, x, y * y);
    const auto is_needed = least_square<R>() < square;
    const R factor = inverse_root(square);
    R c = x * factor;
    R s = y * factor;
    // A step of Newton's method towards c² + s² = 1. Any excess there adds up in the vectors.
    const R excess = mul_add(-c, c, mul_add(-s, s, R(1)));
    c = choose(is_needed, mul_add(c * R(0.5), excess, c), R(1));
    s = choose(is_needed, mul_add(s * R(0.5), excess, s), R(0));
    return {c, s, mul_add(c, x, s * y)};
  }
};

/// The rows from `first` to `last` of a sweep. A matrix that has nothing to do has an empty one.
template <class R>
struct Block {
  R first;
  R last;

  [[nodiscard]] CRUNCH_INLINE Truth<R> exists() const { return first < last; }
  [[nodiscard]] CRUNCH_INLINE int begin() const { return lowest(first); }
  [[nodiscard]] CRUNCH_INLINE int end() const { return highest(last); }

  /// Whether it rotates the rows i and i + 1, for an i from `begin` to before `end`.
  [[nodiscard]] CRUNCH_INLINE Truth<R> rotates([[maybe_unused]] int i) const {
    if constexpr (std::floating_point<R>) {
      return true;
    } else {
      return first <= R(i) && R(i) < last;
    }
  }

  [[nodiscard]] CRUNCH_INLINE Block only_if(const Truth<R>& truth) const {
    return {first, choose(truth, last, first)};
  }

  /// `target = value`, for the matrices that rotate row i.
  CRUNCH_INLINE void update(int i, R& target, const R& value) const {
    target = choose(rotates(i), value, target);
  }

  /// Stores what a sweep leaves in its last row, and clears what it neglected above its first.
  CRUNCH_INLINE void close(const Diagonals<R>& matrix, const R& last_d, const R& last_e) const {
    set_if(exists(), matrix.d, last, last_d);
    set_if(exists(), matrix.e, last, last_e);
    set_if(exists(), matrix.e, first, R(0));
  }
};

/// Those of one sweep.
template <class R>
struct Rotations {
  R* c;
  R* s;

  CRUNCH_INLINE void note(const Block<R>& block, int i, const Rotation<R>& rotation) const {
    c[i] = choose(block.rotates(i), rotation.c, R(1));
    s[i] = choose(block.rotates(i), rotation.s, R(0));
  }

  /// Rotates the columns of `a`. An element stays in a register between its two rotations. The first
  /// `spared` lanes get no row, if the crew has enough others.
  template <class Crew, class T>
  CRUNCH_INLINE void apply(const Crew& crew, const Block<R>& block, const Columns<T>& a,
                           int spared = 0) const {
    const int begin = block.begin();
    const int end = block.end();
    crew.for_each(-spared, begin < end ? a.rows : 0, [&](int row) CRUNCH_INLINED {
      if (row < 0) return;
      T* const elements = a.data + row;
      T carried = elements[begin * a.pitch];
      Solo().assign(
          begin, end,
          [&](int i) CRUNCH_INLINED {
            const T next = elements[(i + 1) * a.pitch];
            const T done = add_scaled(carried, c[i], next * s[i]);
            carried = add_scaled(carried, -s[i], next * c[i]);
            return done;
          },
          [&](int i, const T& done) CRUNCH_INLINED { elements[i * a.pitch] = done; });
      elements[end * a.pitch] = carried;
    });
  }
};

/// Gives the `n` columns of `a` unit length again after the last sweep. A regular
/// matrix meets the same rotation hundreds of times, and always rounds it the same way.
template <class Crew, class T>
CRUNCH_INLINE void restore_lengths(const Crew& crew, const Columns<T>& a, int n) {
  using R = Real<T>;
  constexpr int harmless_order = 32;
  if (n <= harmless_order) return;
  crew.for_each_group(a.width, 0, n, [&](const auto& group, int j) CRUNCH_INLINED {
    const R square = group.template reduce<R>(
        0, a.rows, [&](int i, const R& sum) CRUNCH_INLINED { return add_square(a[j][i], sum); });
    const R correction = (R(1) - square) * R(0.5);
    group.fill(a[j], 0, a.rows,
               [&](int i) CRUNCH_INLINED { return add_scaled(a[j][i], correction, a[j][i]); });
  });
  crew.barrier();
}

/// How far the iteration on one normalised matrix has come.
///
/// An element beside the diagonal is negligible next to its two neighbours on it, which keeps the small
/// values of a graded matrix. If that gets nowhere for some sweeps, it need only be negligible next to the
/// whole matrix.
template <class R>
class Convergence {
 public:
  template <class Crew>
  CRUNCH_INLINE Convergence(const Crew& crew, const Diagonals<R>& matrix)
      : matrix_(matrix),
        last_(matrix.n - 1),
        size_(max(peak_between(crew, matrix.d, 0, matrix.n), peak_between(crew, matrix.e, 1, matrix.n))) {}

  /// The block of the next sweep.
  template <class Crew>
  [[nodiscard]] CRUNCH_INLINE Block<R> next(const Crew& crew) {
    const R last = choose(has_converged(), last_row(crew, false), R(0));
    sweeps_ = choose(last < last_ && has_converged(), R(0), sweeps_);
    last_ = last;
    return {last_row(crew, true), last};
  }

  CRUNCH_INLINE void count(const Block<R>& sweep) { sweeps_ = sweeps_ + choose(sweep.exists(), R(1), R(0)); }

  /// What is taken for zero anywhere in the matrix.
  [[nodiscard]] CRUNCH_INLINE R floor() const {
    constexpr auto epsilon = Limits<R>::epsilon();
    return choose(sweeps_ < R(patience), R(epsilon * epsilon), size_ * R(2 * epsilon));
  }

  /// At the end: whether no value took so many sweeps that it was given up.
  [[nodiscard]] CRUNCH_INLINE Truth<R> has_converged() const { return sweeps_ < R(100 + 30 * matrix_.n); }

 private:
  static constexpr int patience = 12;

  /// The last row up to `last_` whose element beside the diagonal is negligible, or is not; otherwise zero.
  template <class Crew>
  [[nodiscard]] CRUNCH_INLINE R last_row(const Crew& crew, bool is_negligible) const {
    const R least = floor();
    return crew.template reduce<R, Greater>(1, highest(last_) + 1, [&](int i, const R& found) CRUNCH_INLINED {
      const R bound = mul_add(abs(matrix_.d[i - 1]) + abs(matrix_.d[i]), R(Limits<R>::epsilon() / 2), least);
      const auto matches = is_negligible ? abs(matrix_.e[i]) <= bound : bound < abs(matrix_.e[i]);
      return choose(matches && R(i) <= last_, R(i), found);
    });
  }

  Diagonals<R> matrix_;
  R last_;
  R size_;
  /// Since the last value was found.
  R sweeps_ = 0;
};

}  // namespace crunch::eigen
