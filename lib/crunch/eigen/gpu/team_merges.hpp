#pragma once

// Cuppen's divide and conquer for a real tridiagonal matrix, with a lane to each row or eigenvalue. Tearing
// the matrix at an element e beside the diagonal leaves two halves and a term of rank one:
//
//     T = diag(T1, T2) + |e| u uᵀ,    u = (0, ..., 1, sign e, ..., 0).
//
// In the halves' eigenvectors that is a secular equation. It is torn at every element, and then neighbouring
// parts are merged, all those of a level at once. See Gu and Eisenstat, A divide-and-conquer algorithm for
// the symmetric tridiagonal eigenproblem (1995).

#include "crunch/core/packet.hpp"
#include "crunch/eigen/detail/reflectors.hpp"
#include "crunch/eigen/detail/secular.hpp"

namespace crunch::eigen {

/// The vectors are in `R`, and all else in double, whose range spares each part a scale of its own.
template <class R>
class Merges {
 public:
  /// The new vectors that a lane computes at once. `pitch` must be a multiple of it.
  static constexpr int band = 16;

  [[nodiscard]] static int scratch_bytes(int n) { return n * int{7 * sizeof(double) + 6 * sizeof(int)}; }

  /// `t` is of a matrix that was normalised. `work` holds three matrices by columns, in global memory.
  CRUNCH_INLINE Merges(const Diagonals<R>& t, R* work, int pitch, Scratch scratch)
      : t_(t), work_(work), pitch_(pitch), reals_(scratch[Slot<double>{}]) {}

  /// Leaves the eigenvectors in the first matrix. The team needs a lane for each row.
  CRUNCH_INLINE void run(const Lanes& lanes) const {
    int levels = 0;
    while (1 << levels < t_.n) ++levels;
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      if (lane.rank < t_.n) tear(lane.rank, levels);
    });
    CRUNCH_ROLLED
    for (int level = levels - 1; level >= 0; --level) {
      const auto phase = [&](const auto& step) CRUNCH_INLINED {
        lanes.opaque().phase([&](const Worker& lane) CRUNCH_INLINED {
          if (lane.rank < t_.n) step(part_of(lane.rank, level), lane.rank);
        });
      };
      phase([&](const Part& part, int j) CRUNCH_INLINED { sort(part, j); });
      phase([&](const Part& part, int j) CRUNCH_INLINED {
        if (j == part.begin) deflate(part);
      });
      phase([&](const Part& part, int j) CRUNCH_INLINED { rotate(part, j), find_value(part, j); });
      phase([&](const Part& part, int j) CRUNCH_INLINED { refit_weight(part, j); });
      phase([&](const Part& part, int j) CRUNCH_INLINED { find_mixture(part, j); });
      phase([&](const Part& part, int j) CRUNCH_INLINED { mix(part, j); });
    }
  }

  /// After `run`, in any order.
  [[nodiscard]] CRUNCH_INLINE double value(int j) const { return values()[j]; }

 private:
  /// Two halves that are merged. Each array in scratch has its entries from `begin` to `end`.
  struct Part {
    int begin;
    int middle;
    int end;
    /// Zero if a half is empty.
    double coupling;
    /// The halves' vectors, and the merged ones.
    R* from;
    R* to;
  };

  [[nodiscard]] CRUNCH_INLINE Part part_of(int row, int level) const {
    const int n = t_.n;
    const int number = (((row + 1) << level) - 1) / n;
    const int begin = number * n >> level;
    const int middle = (2 * number + 1) * n >> (level + 1);
    const int end = (number + 1) * n >> level;
    return {begin,
            middle,
            end,
            begin < middle && middle < end ? t_.e[middle] : 0.0,
            matrix((level + 1) % 2),
            matrix(level % 2)};
  }

  CRUNCH_INLINE void tear(int i, int levels) const {
    values()[i] =
        double{t_.d[i]} - (i > 0 ? std::abs(t_.e[i]) : 0) - (i + 1 < t_.n ? std::abs(t_.e[i + 1]) : 0);
    for (int j = 0; j < t_.n; ++j) {
      matrix(levels % 2)[j * pitch_ + i] = i == j ? 1 : 0;
      matrix((levels + 1) % 2)[j * pitch_ + i] = 0;
    }
  }

  CRUNCH_INLINE void sort(const Part& part, int j) const {
    const R z =
        part.from[j * pitch_ + (j < part.middle ? part.middle - 1 : std::min(part.middle, part.end - 1))];
    const double own = values()[j];
    int place = part.begin;
    CRUNCH_UNROLL_BY(4)
    for (int i = part.begin; i < part.end; ++i)
      place += (i < j ? values()[i] <= own : values()[i] < own) ? 1 : 0;
    sorted_values()[place] = own;
    sorted_weights()[place] = j >= part.middle && part.coupling < 0 ? -z : z;
    sorted_columns()[place] = j;
  }

  /// A value stays as it is if its weight is negligible, or if a rotation with a near neighbour can make it
  /// so. Those are put at the part's end, and the poles at its beginning.
  CRUNCH_INLINE void deflate(const Part& part) const {
    constexpr double epsilon = Limits<R>::epsilon();
    const double rho = std::abs(part.coupling);
    const double size = max(max(abs(sorted_values()[part.begin]), abs(sorted_values()[part.end - 1])), rho);
    const double negligible = epsilon * max(size, epsilon);
    int pole = part.begin - 1;
    int kept = part.end;
    int rotation = part.begin;
    double last_value = 0;
    double last_weight = 0;
    CRUNCH_ROLLED
    for (int i = part.begin; i < part.end; ++i) {
      double value = sorted_values()[i];
      double weight = sorted_weights()[i];
      const int column = sorted_columns()[i];
      if (rho * abs(weight) <= negligible) {
        poles()[--kept] = value, columns()[kept] = column;
        continue;
      }
      const double square = weight * weight + last_weight * last_weight;
      if (pole >= part.begin && abs((value - last_value) * weight * last_weight) <= negligible * square) {
        const double length = sqrt(square);
        const double c = weight / length;
        const double s = -last_weight / length;
        const double shift = (value - last_value) * s * s;
        cosines()[rotation] = c, sines()[rotation] = s;
        rotated(0)[rotation] = columns()[pole], rotated(1)[rotation++] = column;
        poles()[--kept] = last_value + shift, columns()[kept] = columns()[pole];
        value = max(value - shift, last_value), weight = length;
      } else {
        ++pole;
      }
      poles()[pole] = last_value = value, weights()[pole] = last_weight = weight, columns()[pole] = column;
    }
    ends(0)[part.begin] = pole + 1;
    ends(1)[part.begin] = rotation;
  }

  [[nodiscard]] CRUNCH_INLINE int end_of_poles(const Part& part) const { return ends(0)[part.begin]; }

  CRUNCH_INLINE void rotate(const Part& part, int row) const {
    CRUNCH_ROLLED
    for (int k = part.begin; k < ends(1)[part.begin]; ++k) {
      R& first = part.from[rotated(0)[k] * pitch_ + row];
      R& second = part.from[rotated(1)[k] * pitch_ + row];
      const double x = first;
      const double y = second;
      first = static_cast<R>(mul_add(cosines()[k], x, sines()[k] * y));
      second = static_cast<R>(mul_add(cosines()[k], y, -sines()[k] * x));
    }
  }

  /// The roots take the place of the sorted arrays.
  [[nodiscard]] CRUNCH_INLINE SecularRoot root(int j) const {
    return {sorted_values()[j], sorted_weights()[j]};
  }

  CRUNCH_INLINE void find_value(const Part& part, int j) const {
    constexpr double tolerance = std::max(Limits<R>::epsilon() / 4.0, 16 * Limits<double>::epsilon());
    const SecularEquation equation(poles() + part.begin, weights() + part.begin,
                                   end_of_poles(part) - part.begin, std::abs(part.coupling));
    const SecularRoot found =
        j < end_of_poles(part) ? equation.root(j - part.begin, tolerance) : SecularRoot{poles()[j], 0};
    sorted_values()[j] = found.pole, sorted_weights()[j] = found.offset;
    values()[j] = found.pole + found.offset;
  }

  /// Löwner's formula gives the weights for which the computed roots are exact, but for a common factor. With
  /// them the vectors are orthogonal, however near the roots are to each other.
  CRUNCH_INLINE void refit_weight(const Part& part, int i) const {
    const int end = end_of_poles(part);
    if (i >= end) return;
    const double own = poles()[i];
    double square = 1;
    CRUNCH_UNROLL_BY(4)
    for (int j = part.begin; j < end; ++j)
      square *= root(j).distance_to(own) * (1 / (j == i ? -1 : own - poles()[j]));
    weights()[i] = std::copysign(sqrt(square), weights()[i]);
  }

  /// The eigenvector of the secular equation, as a column of a matrix by rows.
  CRUNCH_INLINE void find_mixture(const Part& part, int j) const {
    const int end = end_of_poles(part);
    if (j >= end) return;
    const SecularRoot own = root(j);
    const auto element = [&](int i)
                             CRUNCH_INLINED { return weights()[i] * (1 / own.distance_to(poles()[i])); };
    double square = 0;
    CRUNCH_UNROLL_BY(4)
    for (int i = part.begin; i < end; ++i) square = add_square(element(i), square);
    const double scale = 1 / sqrt(square);
    CRUNCH_UNROLL_BY(4)
    for (int i = part.begin; i < end; ++i)
      matrix(2)[i * pitch_ + j - part.begin] = static_cast<R>(element(i) * scale);
  }

  CRUNCH_INLINE void mix(const Part& part, int row) const {
    const int end = end_of_poles(part);
    CRUNCH_ROLLED
    for (int first = part.begin; first < end; first += band) {
      R sums[band] = {};
      CRUNCH_UNROLL_BY(4)
      for (int i = part.begin; i < end; ++i) {
        const R element = part.from[columns()[i] * pitch_ + row];
        const auto mixture =
            *reinterpret_cast<const Packet<R, band>*>(matrix(2) + i * pitch_ + first - part.begin);
        CRUNCH_UNROLL
        for (int k = 0; k < band; ++k) sums[k] = mul_add(element, mixture.values[k], sums[k]);
      }
      CRUNCH_UNROLL
      for (int k = 0; k < band; ++k) {
        if (first + k < end) part.to[(first + k) * pitch_ + row] = sums[k];
      }
    }
    Solo().assign(
        end, part.end, [&](int j) CRUNCH_INLINED { return part.from[columns()[j] * pitch_ + row]; },
        [&](int j, R element) CRUNCH_INLINED { part.to[j * pitch_ + row] = element; });
  }

  [[nodiscard]] CRUNCH_INLINE R* matrix(int number) const { return work_ + number * t_.n * pitch_; }

  [[nodiscard]] CRUNCH_INLINE double* values() const { return reals_; }
  [[nodiscard]] CRUNCH_INLINE double* sorted_values() const { return reals_ + t_.n; }
  [[nodiscard]] CRUNCH_INLINE double* sorted_weights() const { return reals_ + 2 * t_.n; }
  [[nodiscard]] CRUNCH_INLINE double* poles() const { return reals_ + 3 * t_.n; }
  [[nodiscard]] CRUNCH_INLINE double* weights() const { return reals_ + 4 * t_.n; }
  [[nodiscard]] CRUNCH_INLINE double* cosines() const { return reals_ + 5 * t_.n; }
  [[nodiscard]] CRUNCH_INLINE double* sines() const { return reals_ + 6 * t_.n; }
  [[nodiscard]] CRUNCH_INLINE int* sorted_columns() const {
    return reinterpret_cast<int*>(reals_ + 7 * t_.n);
  }
  /// Of `from`, for each pole and each value that stays.
  [[nodiscard]] CRUNCH_INLINE int* columns() const { return sorted_columns() + t_.n; }
  /// The two columns of each rotation.
  [[nodiscard]] CRUNCH_INLINE int* rotated(int which) const { return sorted_columns() + (2 + which) * t_.n; }
  /// At the beginning of each part: where its poles end, and where its rotations do.
  [[nodiscard]] CRUNCH_INLINE int* ends(int which) const { return sorted_columns() + (4 + which) * t_.n; }

  Diagonals<R> t_;
  R* work_;
  int pitch_;
  double* reals_;
};

}  // namespace crunch::eigen
