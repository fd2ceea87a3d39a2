#pragma once

#include "crunch/core/packet.hpp"
#include "crunch/fft/detail/plans/mixed_plan.hpp"
#include "crunch/fft/detail/team/butterfly.hpp"
#include "crunch/team/lanes.hpp"
#include "crunch/team/scratch.hpp"

namespace crunch {
namespace detail {

/// One lane's `part` of a butterfly of prime size: bins k and prime - k, for `prime_pairs` values of k. They
/// have the bits of `odd_butterfly`.
template <class R, class Input, class Output>
CRUNCH_INLINE void prime_butterfly(int prime, int part, const Complex<R>* roots, const Input& input,
                                   const Output& output) {
  using Value = decltype(input(0));
  using Roots = Packet<Complex<R>>;
  Value even[prime_pairs];
  Value odd[prime_pairs];
  const Value first = input(0);
  CRUNCH_UNROLL
  for (int i = 0; i < prime_pairs; ++i) {
    even[i] = first;
    // Adding to -0 changes no number, not even a zero.
    odd[i] = {Real<Value>(R{-0.0}), Real<Value>(R{-0.0})};
  }
  const int row_pitch = lanes_per_butterfly(prime) * prime_pairs;
  roots += part * prime_pairs;
  // In a first pass the inputs are global memory, so several must be on their way at once.
  CRUNCH_UNROLL_BY(4)
  for (int j = 1; j <= prime / 2; ++j, roots += row_pitch) {
    const Value low = input(j);
    const Value high = input(prime - j);
    CRUNCH_UNROLL
    for (int i = 0; i < prime_pairs; ++i) {
      const Roots packet = read_only(reinterpret_cast<const Roots*>(roots) + i / Roots::size);
      even[i] = scale_add(low + high, packet.values[i % Roots::size].re, even[i]);
      odd[i] = scale_add(low - high, packet.values[i % Roots::size].im, odd[i]);
    }
  }
  CRUNCH_UNROLL
  for (int i = 0; i < prime_pairs; ++i) {
    const int k = part * prime_pairs + i;
    if (k <= prime / 2) output(k, k == 0 ? even[i] : even[i] + times_i(odd[i]));
    if (k <= prime / 2 && k > 0) output(prime - k, even[i] - times_i(odd[i]));
  }
}

template <int I>
inline constexpr int held_prime = held_primes[I];

template <class R, int Prime, class Input, class Output>
CRUNCH_INLINE void whole_prime_butterfly(const Input& input, const Output& output) {
  decltype(input(0)) legs[Prime];
  CRUNCH_UNROLL
  for (int leg = 0; leg < Prime; ++leg) legs[leg] = input(leg);
  odd_butterfly<R, Prime>(legs, output);
}

/// The passes of a MixedPlan or one of its relatives, for one lane. `Value` is a complex scalar or pack.
template <class R, class Value, class Plan>
struct MixedPasses {
  static constexpr bool holds_primes = std::is_same_v<Plan, PrimePlan<R>>;

  const MixedPlan<R>& plan;
  int count;
  Value* rows;

  /// Calls `body(line, butterfly)` for item `index` of an outer pass, in the order of global memory.
  template <class Body>
  CRUNCH_INLINE void locate(const MixedPass& pass, int index, const Body& body) const {
    const bool along = plan.walk == Walk::along;
    const Division split = (along ? pass.butterflies : plan.by_lines).divide(index);
    const int line = along ? split.quotient : split.remainder;
    if (line < count) body(line, along ? split.remainder : split.quotient);
  }

  /// Calls `whole(Constant<radix>, line, butterfly)` for the lane's butterflies of an outer pass.
  template <class Whole>
  CRUNCH_INLINE void small_pass(const Worker& lane, const MixedPass& pass, const Whole& whole) const {
    with_constant<1, max_butterfly + 1>(pass.radix, [&](auto radix) CRUNCH_INLINED {
      for_each_index(lane, pass.team_butterflies.value(), [&](int index) CRUNCH_INLINED {
        locate(pass, index, [&](int line, int b) CRUNCH_INLINED { whole(radix, line, b); });
      });
    });
  }

  /// These two call `wire(line, butterfly, compute)`, which must call `compute(input, output)`. Here several
  /// lanes share a butterfly.
  template <class Wire>
  CRUNCH_INLINE void shared_prime_pass(const Worker& lane, const MixedPass& pass, const Wire& wire) const {
    const int parts = pass.team_butterflies.value() * lanes_per_butterfly(pass.radix);
    for_each_index(lane, parts, [&](int index) CRUNCH_INLINED {
      const Division part = pass.team_butterflies.divide(index);
      locate(pass, part.remainder, [&](int line, int b) CRUNCH_INLINED {
        wire(line, b, [&](const auto& input, const auto& output) CRUNCH_INLINED {
          prime_butterfly(pass.radix, part.quotient, plan.table + pass.roots, input, output);
        });
      });
    });
  }

  template <class Wire>
  CRUNCH_INLINE void held_prime_pass(const Worker& lane, const MixedPass& pass, const Wire& wire) const {
    for_each_constant<0, held_primes.size()>([&]<int I>(Constant<I>) CRUNCH_INLINED {
      constexpr int prime = held_prime<I>;
      if (pass.radix != prime) return;
      for_each_index(lane, pass.team_butterflies.value(), [&](int index) CRUNCH_INLINED {
        locate(pass, index, [&](int line, int b) CRUNCH_INLINED {
          wire(line, b, [&](const auto& input, const auto& output) CRUNCH_INLINED {
            whole_prime_butterfly<R, prime>(input, output);
          });
        });
      });
    });
  }

  template <class Load>
  CRUNCH_INLINE void first(const Worker& lane, const Load& load) const {
    const MixedPass& pass = plan.passes[0];
    const Complex<R>* const twiddles = plan.table + pass.twiddles;
    const auto whole = [&]<int Radix>(Constant<Radix>, int line, int b) CRUNCH_INLINED {
      const int span = opaque(pass.span.value());
      const int leg_step = opaque(plan.leg_step);
      const auto input = load(line);
      Value legs[Radix];
      CRUNCH_UNROLL
      for (int leg = 0; leg < Radix; ++leg) legs[leg] = input(b + leg * span);
      butterfly<R, Radix>(legs);
      twiddle<Radix>(legs, twiddles + b, span);
      CRUNCH_UNROLL
      for (int leg = 0; leg < Radix; ++leg) rows[line * plan.line_step + b + leg * leg_step] = legs[leg];
    };
    const auto wire = [&](int line, int b, const auto& compute) CRUNCH_INLINED {
      const int span = opaque(pass.span.value());
      const int leg_step = opaque(plan.leg_step);
      const auto input = load(line);
      compute([&](int leg) CRUNCH_INLINED -> Value { return input(b + leg * span); },
              [&](int leg, Value value) CRUNCH_INLINED {
                if (leg > 0) value = value * read_only(twiddles + (leg - 1) * span + b);
                rows[line * plan.line_step + b + leg * leg_step] = value;
              });
    };
    if (pass.radix <= max_butterfly) {
      small_pass(lane, pass, whole);
    } else if constexpr (holds_primes) {
      held_prime_pass(lane, pass, wire);
    } else {
      shared_prime_pass(lane, pass, wire);
    }
  }

  /// A row has fallen apart into blocks of radix * span points. Butterfly q of a row lies in block q / span,
  /// at q % span, which also picks its twiddles. Its legs are a span apart.
  CRUNCH_INLINE void middle(const Worker& lane, const MixedPass& pass) const {
    with_constant<2, max_butterfly + 1>(pass.radix, [&]<int Radix>(Constant<Radix>) CRUNCH_INLINED {
      for_each_index(lane, pass.team_butterflies.value(), [&](int index) CRUNCH_INLINED {
        const int span = opaque(pass.span.value());
        const Division row = plan.by_rows.divide(index);
        const Division block = pass.span.divide(row.quotient);
        Value* const place =
            rows + row.remainder * plan.pitch + block.quotient * Radix * span + block.remainder;
        Value legs[Radix];
        CRUNCH_UNROLL
        for (int leg = 0; leg < Radix; ++leg) legs[leg] = place[leg * span];
        butterfly<R, Radix>(legs);
        twiddle<Radix>(legs, plan.table + pass.twiddles + block.remainder, span);
        CRUNCH_UNROLL
        for (int leg = 0; leg < Radix; ++leg) place[leg * span] = legs[leg];
      });
    });
  }

  /// Butterfly b gives the bins b + leg * butterflies. Each earlier pass sorted the bins by one digit of b,
  /// lowest first: with b = d0 + r0 (d1 + r1 (d2 + ...)), its legs lie side by side in row d0, from
  /// d1 span1 + d2 span2 + ... on. `places` holds that sum for each b / r0.
  template <class Store>
  CRUNCH_INLINE void last(const Worker& lane, const Store& store) const {
    const MixedPass& pass = plan.last;
    const auto place_of = [&](int line, int b) CRUNCH_INLINED {
      const Division digits = plan.by_first_radix.divide(b);
      return rows + line * plan.line_step + digits.remainder * plan.leg_step +
             read_only(plan.places + digits.quotient);
    };
    const auto whole = [&]<int Radix>(Constant<Radix>, int line, int b) CRUNCH_INLINED {
      const Value* const place = place_of(line, b);
      Value legs[Radix];
      CRUNCH_UNROLL
      for (int leg = 0; leg < Radix; ++leg) legs[leg] = place[leg];
      butterfly<R, Radix>(legs);
      const int butterflies = opaque(pass.butterflies.value());
      const auto output = store(line);
      CRUNCH_UNROLL
      for (int leg = 0; leg < Radix; ++leg) output(b + leg * butterflies, legs[leg]);
    };
    const auto wire = [&](int line, int b, const auto& compute) CRUNCH_INLINED {
      const Value* const place = place_of(line, b);
      const int butterflies = opaque(pass.butterflies.value());
      const auto output = store(line);
      compute([&](int leg) CRUNCH_INLINED { return place[leg]; },
              [&](int leg, const Value& value) CRUNCH_INLINED { output(b + leg * butterflies, value); });
    };
    if (pass.radix > (holds_primes ? max_held_prime : max_butterfly)) {
      shared_prime_pass(lane, pass, wire);
    } else if constexpr (holds_primes) {
      held_prime_pass(lane, pass, wire);
    } else if constexpr (std::is_same_v<Plan, SharedStorePlan<R>>) {
      last_with_shared_store(lane, place_of, store);
    } else {
      small_pass(lane, pass, whole);
    }
  }

  template <class PlaceOf, class Store>
  CRUNCH_INLINE void last_with_shared_store(const Worker& lane, const PlaceOf& place_of,
                                            const Store& store) const {
    const MixedPass& pass = plan.last;
    for_each_index(lane, pass.team_butterflies.value(), [&](int index) CRUNCH_INLINED {
      locate(pass, index, [&](int line, int b) CRUNCH_INLINED {
        const Value* const place = place_of(line, b);
        const int radix = opaque(pass.radix);
        Value legs[max_butterfly] = {};
        with_constant<1, max_butterfly + 1>(radix, [&]<int Radix>(Constant<Radix>) CRUNCH_INLINED {
          CRUNCH_UNROLL
          for (int leg = 0; leg < Radix; ++leg) legs[leg] = place[leg];
          butterfly<R, Radix>(legs);
        });
        const int butterflies = opaque(pass.butterflies.value());
        const auto output = store(line);
        CRUNCH_UNROLL
        for (int leg = 0; leg < max_butterfly; ++leg) {
          if (leg == radix) break;
          output(b + leg * butterflies, legs[leg]);
        }
      });
    });
  }

  template <class Load, class Store>
  CRUNCH_INLINE void run(const Lanes& lanes, const Load& load, const Store& store) const {
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED { first(lane, load); });
    CRUNCH_ROLLED
    for (int pass = 1; pass + 1 < plan.pass_count; ++pass) {
      lanes.phase([&](const Worker& lane) CRUNCH_INLINED { middle(lane, plan.passes[pass]); });
    }
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED { last(lane, store); });
  }
};

}  // namespace detail

/// As for a FixedPlan, but scratch is in use until the last store. `load` may give packs of points. A
/// PrimePlan and a SharedStorePlan give the bits of a MixedPlan.
template <class R, template <class> class Plan, class Load, class Store>
  requires std::derived_from<Plan<R>, MixedPlan<R>>
CRUNCH_INLINE void team_fft(const Lanes& lanes, const Plan<R>& plan, int count, const Load& load,
                            const Store& store, Scratch scratch) {
  using Value = decltype(load(0)(0));
  detail::MixedPasses<R, Value, Plan<R>>{plan, count, scratch[Slot<Value>{}]}.run(lanes, load, store);
}

}  // namespace crunch
