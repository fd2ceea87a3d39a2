#pragma once

// A transform, a product and the inverse transform in one kernel. Both transforms run the passes of the plan
// that an Fft has for the length, and the inverse is the forward one between two conjugations, as it is
// there. So the bits are those of the separate steps. Overlap-save runs its passes backwards, and needn't
// agree.

#include <bit>

#include "crunch/fft/detail/team/fixed.hpp"
#include "crunch/fft/detail/team/mixed.hpp"
#include "crunch/fft/detail/team/real.hpp"
#include "crunch/filter/detail/circular.hpp"
#include "crunch/team/detail/instructions/read_ahead.hpp"

namespace crunch::detail {

/// Takes points of the forward transform to those that the inverse one begins with, already conjugated.
template <class R>
struct Between {
  const BinProduct<R>& product;
  /// Of one line.
  const Complex<R>* h;
  /// For real transforms, as in a RealPlan.
  const Complex<R>* roots;
  int half;

  [[nodiscard]] CRUNCH_INLINE Complex<R> complex_point(int k, const Complex<R>& bin) const {
    return conj(product(bin, read_only(h + k)));
  }

  /// The points k and `half - k` of a paired spectrum. Point 0 is its own mirror, and yields only `low`.
  [[nodiscard]] CRUNCH_INLINE MirrorPair<R> real_pair(int k, const MirrorPair<R>& points) const {
    const Complex<R> root = read_only(roots + k);
    const MirrorPair<R> twice = to_real_bins(k, points, root);
    const Complex<R> low = product(twice.low, read_only(h + k));
    const Complex<R> high = product(twice.high, read_only(h + half - k));
    const Complex<R> mirrored_root = read_only(roots + (k == 0 ? 0 : half - k));
    return {conj(to_paired_bin<R>(k, {low, high}, root)),
            conj(to_paired_bin<R>(1, {high, low}, mirrored_root))};
  }

  /// The point `half / 2`, which is its own mirror too, but stands for one bin.
  [[nodiscard]] CRUNCH_INLINE Complex<R> real_middle(const Complex<R>& point) const {
    const Complex<R> root = read_only(roots + half / 2);
    const Complex<R> bin = product(to_real_bins<R>(1, {point, point}, root).low, read_only(h + half / 2));
    return conj(to_paired_bin<R>(1, {bin, bin}, root));
  }
};

/// What both kernels are launched with.
template <class R, class Plan>
struct CircularWork {
  Plan plan;
  CircularLines<R> lines;
  /// Null for complex transforms.
  const Complex<R>* roots;
  ReadAhead x_ahead;
  ReadAhead h_ahead;

  [[nodiscard]] CRUNCH_INLINE Tiling<int> tiles() const {
    return {.end = lines.batch.count, .size = plan.lines};
  }

  template <class Body>
  CRUNCH_INLINE void with_own_lines(const Lanes& lanes, const Body& body) const {
    x_ahead.request(lanes);
    h_ahead.request(lanes);
    for_each_tile<Mapping::direct>(lanes.team(), tiles(), body);
  }
};

/// For a power of two, whose points never leave the registers but to be exchanged. With L lanes to a line, a
/// lane holds the points `position + m * L` both before the first pass and after the last, in another order.
template <class R, int N>
struct CircularInRegisters : CircularWork<R, FixedPlan<R, N>> {
  using Plan = FixedPlan<R, N>;
  using Passes = FixedPasses<R, Plan>;
  using Points = typename Passes::Points;

  static constexpr int held = Passes::held;
  static constexpr int line_lanes = Passes::lanes_per_line;
  static_assert(held * line_lanes == N);

  /// The upper half of each line goes through scratch. Short lines are kept apart in the banks.
  static constexpr int half_pitch = N / 2 + (line_lanes < 16 ? line_lanes : 0);
  static constexpr int scratch_bytes =
      std::max<int>(Plan::scratch_bytes, Plan::lines* half_pitch * sizeof(Complex<R>));
  static constexpr int max_lanes = Plan::lanes;
  static constexpr int registers = 16 * sizeof(R);

  /// The same as `plan`. If the compiler knew that, it would keep the twiddles of the forward transform, and
  /// spill them.
  Plan inverse_plan;

  /// Where a lane keeps its m-th point at this end of the passes.
  template <int Pass>
  CRUNCH_INLINE static constexpr int slot(int m) {
    using Size = typename Passes::template Sizes<Pass>;
    return m % Size::rounds * Size::radix + m / Size::rounds;
  }

  /// Calls `body(m, index)` for the lane's points from the `First` to the `End`.
  template <int First = 0, int End = held, class Body>
  CRUNCH_INLINE static void for_each_held(const Worker& lane, const Body& body) {
    CRUNCH_UNROLL
    for (int m = First; m < End; ++m) body(m, Passes::position(lane) + m * line_lanes);
  }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    this->with_own_lines(lanes, [&](const Tile<int>& own) CRUNCH_INLINED {
      const CircularLines<R>& lines = this->lines;
      const auto locate = [&](const Worker& lane) CRUNCH_INLINED {
        return lines.batch(std::min(own.begin + Passes::line(lane), own.end - 1));
      };
      Points spectrum{};
      lanes.each([&](const Worker& lane) CRUNCH_INLINED { load(lane, locate(lane), spectrum); });
      Passes::run(lanes, this->plan, spectrum, scratch);

      const Lanes fresh = lanes.opaque();
      Points points{};
      lines.product.with_fixed_order([&](const BinProduct<R>& product) CRUNCH_INLINED {
        const auto between = [&](const Worker& lane) CRUNCH_INLINED {
          return Between<R>{product, lines.h + locate(lane)[1], this->roots, N};
        };
        if (this->roots == nullptr) {
          multiply_complex(fresh, between, spectrum, points);
        } else {
          multiply_real(fresh, between, spectrum, points, scratch[Slot<Complex<R>>{}]);
        }
      });
      Passes::run(fresh, inverse_plan, points, scratch);
      fresh.each([&](const Worker& lane) CRUNCH_INLINED {
        if (Passes::line(lane) >= own.size()) return;
        Complex<R>* const out = lines.output(locate(lane));
        const Direction<R> inverse{-1, lines.inverse_scale};
        for_each_held(lane, [&](int m, int i) CRUNCH_INLINED {
          out[i] = inverse.leave(points[lane][slot<Passes::last>(m)]);
        });
      });
    });
  }

  CRUNCH_INLINE void load(const Worker& lane, const Offsets<3>& at, Points& points) const {
    if (this->lines.is_whole) {
      const Complex<R>* const line = this->lines.whole_input(at);
      for_each_held(lane, [&](int m, int i) CRUNCH_INLINED { points[lane][slot<0>(m)] = line[i]; });
    } else {
      for_each_held(lane, [&](int m, int i)
                              CRUNCH_INLINED { points[lane][slot<0>(m)] = this->lines.padded_input(at, i); });
    }
  }

  template <class BetweenOf>
  CRUNCH_INLINE static void multiply_complex(const Lanes& lanes, const BetweenOf& between_of,
                                             Points& spectrum, Points& points) {
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      const Between<R> between = between_of(lane);
      for_each_held(lane, [&](int m, int k) CRUNCH_INLINED {
        points[lane][slot<0>(m)] = between.complex_point(k, spectrum[lane][slot<Passes::last>(m)]);
      });
    });
  }

  /// The lane with a point of the lower half computes its pair. So only the upper half changes hands, there
  /// and back. The middle point goes to the lane with point 0, which has no other mirror.
  template <class BetweenOf>
  CRUNCH_INLINE static void multiply_real(const Lanes& lanes, const BetweenOf& between_of, Points& spectrum,
                                          Points& points, Complex<R>* halves) {
    const auto upper_half = [&](const Worker& lane)
                                CRUNCH_INLINED { return halves + Passes::line(lane) * half_pitch; };
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      for_each_held<held / 2>(lane, [&](int m, int k) CRUNCH_INLINED {
        upper_half(lane)[k - N / 2] = spectrum[lane][slot<Passes::last>(m)];
      });
    });
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      const Between<R> between = between_of(lane);
      Complex<R>* const upper = upper_half(lane);
      for_each_held<0, held / 2>(lane, [&](int m, int k) CRUNCH_INLINED {
        const Complex<R> low = spectrum[lane][slot<Passes::last>(m)];
        const MirrorPair<R> pair = between.real_pair(k, {low, k == 0 ? low : upper[N / 2 - k]});
        points[lane][slot<0>(m)] = pair.low;
        if (k != 0) upper[N / 2 - k] = pair.high;
      });
      if (Passes::position(lane) == 0) upper[0] = between.real_middle(upper[0]);
    });
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      for_each_held<held / 2>(
          lane, [&](int m, int k) CRUNCH_INLINED { points[lane][slot<0>(m)] = upper_half(lane)[k - N / 2]; });
    });
  }
};

/// For any other plan. The spectra wait in scratch, beside that of the passes. Both transforms are one loop
/// around one copy of the passes, which reaches global memory and scratch through the same pointers.
template <class R, class Plan>
struct CircularInScratch : CircularWork<R, Plan> {
  static constexpr int max_lanes = max_team_lanes;
  static constexpr int registers = mixed_registers(sizeof(Complex<R>));
  static constexpr bool large_scratch = true;

  Divisor length;
  /// Of a line, for real transforms: the points below the middle, each with its mirror.
  Divisor pairs;
  Slot<Complex<R>> spectra;
  /// Those of the team's lines. Finding them again for each point would take longer than the product.
  Slot<Offsets<3>> offsets;
  /// Whether the butterflies would touch slivers of sectors, so that lines are copied to scratch and back.
  bool is_staged;

  /// The lines of one team.
  struct Own {
    int count;
    const Offsets<3>* offsets;
    Complex<R>* spectra;
    int pitch;

    [[nodiscard]] CRUNCH_INLINE Complex<R>* spectrum(int line) const { return spectra + line * pitch; }

    /// Calls `put(line, index, get(line, index))` for so many indices in each line, and waits for the team. A
    /// lane gets several values before it puts any, to have their loads in flight together.
    template <int Depth, class Get, class Put>
    CRUNCH_INLINE void for_each(const Lanes& lanes, const Divisor& indices, const Get& get,
                                const Put& put) const {
      const int end = count * indices.value();
      lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
        CRUNCH_ROLLED
        for (int first = lane.rank; first < end; first += Depth * lane.count) {
          Division places[Depth];
          decltype(get(0, 0)) values[Depth];
          CRUNCH_UNROLL
          for (int i = 0; i < Depth; ++i) {
            places[i] = indices.divide(first + i * lane.count < end ? first + i * lane.count : first);
            values[i] = get(places[i].quotient, places[i].remainder);
          }
          CRUNCH_UNROLL
          for (int i = 0; i < Depth; ++i) {
            if (first + i * lane.count < end) put(places[i].quotient, places[i].remainder, values[i]);
          }
        }
      });
    }

    template <class Get>
    CRUNCH_INLINE void set_spectra(const Lanes& lanes, const Divisor& length, const Get& get) const {
      for_each<4>(lanes, length, get, [&](int line, int k, const Complex<R>& point) CRUNCH_INLINED {
        spectrum(line)[k] = point;
      });
    }
  };

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    this->with_own_lines(lanes, [&](const Tile<int>& tile) CRUNCH_INLINED {
      const CircularLines<R>& lines = this->lines;
      lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
        for_each_index(lane, tile.size(), [&](int line) CRUNCH_INLINED {
          scratch[offsets][line] = lines.batch(tile.begin + line);
        });
      });
      const Own own{tile.size(), scratch[offsets], scratch[spectra], length.value() | 1};
      if (stages_input()) {
        own.set_spectra(lanes, length, [&](int line, int i) CRUNCH_INLINED {
          return lines.padded_input(own.offsets[line], i);
        });
      }
      CRUNCH_ROLLED
      for (int turn = 0; turn < 2; ++turn) {
        const bool is_inverse = opaque(turn) == 1;
        transform(lanes, own, is_inverse, scratch);
        if (!is_inverse) multiply(lanes, own);
      }
      if (!is_staged) return;
      own.template for_each<4>(
          lanes, length, [&](int line, int i) CRUNCH_INLINED { return own.spectrum(line)[i]; },
          [&](int line, int i, const Complex<R>& point)
              CRUNCH_INLINED { lines.output(own.offsets[line])[i] = point; });
    });
  }

  [[nodiscard]] CRUNCH_INLINE bool stages_input() const { return is_staged || !this->lines.is_whole; }

  CRUNCH_INLINE void transform(const Lanes& lanes, const Own& own, bool is_inverse, Scratch scratch) const {
    const CircularLines<R>& lines = this->lines;
    const Direction<R> direction = is_inverse ? Direction<R>{-1, lines.inverse_scale} : Direction<R>{};
    const auto load = [&](int line) CRUNCH_INLINED {
      const Complex<R>* const from =
          is_inverse || stages_input() ? own.spectrum(line) : lines.whole_input(own.offsets[line]);
      return [from](int i) CRUNCH_INLINED { return from[i]; };
    };
    const auto store = [&](int line) CRUNCH_INLINED {
      Complex<R>* const to = is_inverse && !is_staged ? lines.output(own.offsets[line]) : own.spectrum(line);
      return [to, direction](int k, const Complex<R>& bin) CRUNCH_INLINED { to[k] = direction.leave(bin); };
    };
    team_fft(lanes, this->plan, own.count, load, store, scratch);
    // A mixed plan closes its last phase itself.
    if constexpr (!std::is_same_v<Plan, MixedPlan<R>>) lanes.barrier();
  }

  CRUNCH_INLINE void multiply(const Lanes& lanes, const Own& own) const {
    const int points = length.value();
    const auto between = [&](int line) CRUNCH_INLINED {
      return Between<R>{this->lines.product, this->lines.h + own.offsets[line][1], this->roots, points};
    };
    if (this->roots == nullptr) {
      return own.set_spectra(lanes, length, [&](int line, int k) CRUNCH_INLINED {
        return between(line).complex_point(k, own.spectrum(line)[k]);
      });
    }
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      for_each_index(lane, points % 2 == 0 ? own.count : 0, [&](int line) CRUNCH_INLINED {
        Complex<R>& middle = own.spectrum(line)[points / 2];
        middle = between(line).real_middle(middle);
      });
    });
    const auto mirror = [&](int k) CRUNCH_INLINED { return k == 0 ? 0 : points - k; };
    own.template for_each<2>(
        lanes, pairs,
        [&](int line, int k) CRUNCH_INLINED {
          return between(line).real_pair(k, {own.spectrum(line)[k], own.spectrum(line)[mirror(k)]});
        },
        [&](int line, int k, const MirrorPair<R>& pair) CRUNCH_INLINED {
          own.spectrum(line)[mirror(k)] = pair.high;
          own.spectrum(line)[k] = pair.low;
        });
  }
};

}  // namespace crunch::detail
