#include "crunch/fft/cpu/passes.hpp"

#include "crunch/fft/detail/team/mixed.hpp"

namespace crunch::detail {
namespace {

/// The second pass of so short a line would only sort it, at more cost than the first.
template <class R, class Input, class Output>
CRUNCH_INLINE void lone_butterfly(int length, const Input& input, const Output& output) {
  with_constant<1, max_butterfly + 1>(length, [&]<int Radix>(Constant<Radix>) CRUNCH_INLINED {
    PackPoint<R> legs[Radix];
    CRUNCH_UNROLL
    for (int leg = 0; leg < Radix; ++leg) legs[leg] = input(leg);
    butterfly<R, Radix>(legs);
    CRUNCH_UNROLL
    for (int leg = 0; leg < Radix; ++leg) output(leg, legs[leg]);
  });
}

}  // namespace

template <class R>
void pack_fft(const Lanes& lanes, const MixedPlan<R>& plan, PackPoint<R>* points, Scratch scratch,
              Lookahead& ahead) {
  // A copy stays in registers.
  Lookahead own = ahead;
  const auto load = [&](int /*line*/) CRUNCH_INLINED {
    return [&own, points](int i) CRUNCH_INLINED {
      own.advance();
      return points[i];
    };
  };
  const auto store = [&](int /*line*/) CRUNCH_INLINED {
    return [&own, points](int k, const PackPoint<R>& bin) CRUNCH_INLINED {
      own.advance();
      points[k] = bin;
    };
  };
  if (plan.last.radix == 1) {
    lone_butterfly<R>(plan.passes[0].radix, load(0), store(0));
  } else {
    team_fft(lanes, plan, 1, load, store, scratch);
  }
  ahead = own;
}

template void pack_fft(const Lanes&, const MixedPlan<float>&, PackPoint<float>*, Scratch, Lookahead&);
template void pack_fft(const Lanes&, const MixedPlan<double>&, PackPoint<double>*, Scratch, Lookahead&);

}  // namespace crunch::detail
