#pragma once

#include "crunch/fft/detail/tables/chirp.hpp"
#include "crunch/fft/detail/team/fixed.hpp"

namespace crunch {

/// What `team_fft` needs for lines of any length up to `H`.
template <class R, int H, Walk W = Walk::along>
struct BluesteinPlan {
  using Forward = FixedPlan<R, H, W>;
  /// Its first pass takes the points just where the last pass of `Forward` leaves them.
  using Backward = FixedPlan<R, H, W, true>;

  static constexpr int lines = Forward::lines;
  static constexpr int lanes = Forward::lanes;
  static constexpr int scratch_bytes = std::max(Forward::scratch_bytes, Backward::scratch_bytes);

  /// A lane holds two sets of points. Where lanes sit out some passes, it pays to fit more teams instead.
  static constexpr int registers =
      sizeof(R) == 8 ? (Forward::shape.held > 8 ? 168 : 128) : (H % 3 == 0 || H % 5 == 0 ? 80 : 128);

  Forward forward;
  Backward backward;
  ChirpTables<R> tables;
};

/// Owns the tables of a BluesteinPlan.
template <class R, int H>
class BluesteinTables {
 public:
  BluesteinTables(const ExecutionSpace& space, Index length, const Machine& machine)
      : forward_(BluesteinPlan<R, H>::Forward::make_twiddles(space)),
        backward_(BluesteinPlan<R, H>::Backward::make_twiddles(space)),
        chirp_(space, length, H, machine) {}

  template <Walk W = Walk::along>
  [[nodiscard]] BluesteinPlan<R, H, W> plan() const {
    return {{forward_.data()}, {backward_.data()}, chirp_.tables()};
  }

 private:
  Buffer<Complex<R>> forward_;
  Buffer<Complex<R>> backward_;
  Chirp<R> chirp_;
};

/// The two convolutions, for callers that work on the registers around them. Before, each lane holds its
/// points of `Forward`'s first pass, times the chirp. After, it holds the bins in their place, still to be
/// multiplied by the chirp.
template <class R, int H, Walk W, class Points>
CRUNCH_INLINE void convolve_with_chirp(const Lanes& lanes, const BluesteinPlan<R, H, W>& plan, Points& points,
                                       Scratch scratch) {
  using Forward = FixedPasses<R, typename BluesteinPlan<R, H, W>::Forward>;
  using Backward = FixedPasses<R, typename BluesteinPlan<R, H, W>::Backward>;
  const ChirpTables<R>& tables = plan.tables;
  Points waiting{};
  lanes.each([&](const Worker& lane) CRUNCH_INLINED {
    Forward::template for_each_point<0>(lane, [&](int i, int slot) CRUNCH_INLINED {
      waiting[lane][slot] = points[lane][slot] * read_only(tables.shift + i);
    });
  });

  CRUNCH_ROLLED
  for (int half = 0; half < 2; ++half) {
    const Lanes fresh = lanes.opaque();
    Forward::run(fresh, plan.forward, points, scratch);
    fresh.each([&](const Worker& lane) CRUNCH_INLINED {
      const Complex<R>* const filter = tables.filters + half * H;
      Forward::template for_each_point<Forward::last>(lane, [&](int k, int slot) CRUNCH_INLINED {
        points[lane][slot] = conj(points[lane][slot] * read_only(filter + k));
      });
    });
    Backward::run(fresh, plan.backward, points, scratch);
    fresh.each([&](const Worker& lane) CRUNCH_INLINED {
      Forward::template for_each_point<0>(lane, [&](int /*i*/, int slot) CRUNCH_INLINED {
        const Complex<R> finished = points[lane][slot];
        points[lane][slot] = waiting[lane][slot];
        waiting[lane][slot] = finished;
      });
    });
  }

  lanes.opaque().each([&](const Worker& lane) CRUNCH_INLINED {
    Forward::template for_each_point<0>(lane, [&](int k, int slot) CRUNCH_INLINED {
      points[lane][slot] =
          conj(mul_add(waiting[lane][slot], read_only(tables.shift + k), points[lane][slot]));
    });
  });
}

/// As for a FixedPlan. From the load to the store, the points never leave the team.
template <class R, int H, Walk W, class Load, class Store>
CRUNCH_INLINE void team_fft(const Lanes& lanes, const BluesteinPlan<R, H, W>& plan, int count,
                            const Load& load, const Store& store, Scratch scratch) {
  using Passes = FixedPasses<R, typename BluesteinPlan<R, H, W>::Forward>;
  const ChirpTables<R>& tables = plan.tables;
  typename Passes::Points points{};
  lanes.each([&](const Worker& lane) CRUNCH_INLINED {
    const auto input = load(std::min(Passes::line(lane), count - 1));
    Passes::template for_each_point<0>(lane, [&](int i, int slot) CRUNCH_INLINED {
      // Past the end the chirp is zero. A point of the same line is loaded there, to spare a branch.
      points[lane][slot] = input(std::min(i, tables.length - 1)) * read_only(tables.chirp + i);
    });
  });
  convolve_with_chirp(lanes, plan, points, scratch);
  lanes.opaque().each([&](const Worker& lane) CRUNCH_INLINED {
    if (Passes::line(lane) >= count) return;
    const auto output = store(Passes::line(lane));
    // A loop of its own, so that the chirp's loads don't wait behind the branches of a store.
    Passes::template for_each_point<0>(lane, [&](int k, int slot) CRUNCH_INLINED {
      points[lane][slot] = points[lane][slot] * read_only(tables.chirp + k);
    });
    Passes::template for_each_point<0>(lane, [&](int k, int slot) CRUNCH_INLINED {
      if (k < tables.length) output(k, points[lane][slot]);
    });
  });
}

}  // namespace crunch
