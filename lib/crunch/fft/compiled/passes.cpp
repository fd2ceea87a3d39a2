#include "crunch/fft/compiled/passes.hpp"

#include "crunch/fft/detail/team/butterfly.hpp"

namespace crunch::detail::compiled {
namespace {

using Twiddling = Pass::Twiddling;

/// Appends the passes of a part whose line has `before` and `after` points in the other part's digits.
void append_passes(std::vector<Pass>& passes, const FftPlan& part, int before, int after) {
  const Radices& radices = part.radices;
  for (int i = 0; i < radices.count; ++i) {
    const bool is_last = i + 1 == radices.count;
    const bool is_fixed = part.method == FftMethod::fixed;
    const Twiddling twiddling = is_fixed ? Twiddling::before : Twiddling::after;
    passes.push_back({.radix = radices[i],
                      .done = before * radices.product(0, i),
                      .left = radices.product(i + 1, radices.count) * after,
                      .twiddling = (is_fixed ? i == 0 : is_last) ? Twiddling::none : twiddling,
                      .other_digits = is_fixed ? before : after,
                      .ends_columns = is_last && after > 1});
  }
}

/// What `twiddle` multiplies that leg by, at `position` of `span`.
Value twiddled(const Value& value, int leg, int radix, const Integer& position, int span) {
  Ptx& ptx = *value.re.ptx;
  const Index order = Index{radix} * span;
  const auto power = [&](Index exponent) {
    if (position.is_constant()) return ptx.constant(root_of_unity(exponent * position.constant, order));
    const auto row = [&] {
      std::vector<Complex<long double>> roots(span);
      for (Index k = 0; k < span; ++k) roots[k] = root_of_unity(exponent * k, order);
      return roots;
    };
    return (ptx.table({exponent, radix, span}, row) + position).load();
  };
  if (leg == 0) return value;
  const bool is_product = radix > 6 && radix <= max_butterfly && leg > 4 && leg % 4 != 0;
  return value * (is_product ? power(leg - leg % 4) * power(leg % 4) : power(leg));
}

void twiddle_all(Legs& legs, const Integer& position, int span) {
  const auto radix = static_cast<int>(legs.size());
  for (int leg = 0; leg < radix; ++leg) legs[leg] = twiddled(legs[leg], leg, radix, position, span);
}

/// Each pair of bins is handed on before the next one is begun, or the kernel would hold both the points and
/// the bins.
void transform_prime(const Legs& points, const Butterfly::Output& output) {
  const auto prime = static_cast<int>(points.size());
  Value total = points[0];
  for (int j = 1; j <= prime / 2; ++j) total = total + (points[j] + points[prime - j]);
  output(0, total);
  for (int k = 1; k <= prime / 2; ++k) {
    BinPair bins = BinPair::starting_with(points[0]);
    for (int j = 1; j <= prime / 2; ++j) {
      const Complex<long double> root = root_of_unity(Index{j} * k, prime);
      bins = bins.plus(points[j], points[prime - j], {Number(root.re), Number(root.im)});
    }
    output(k, bins.low());
    output(prime - k, bins.high());
  }
}

/// The roots stay in long double until the text rounds them.
void transform(Legs legs, const Butterfly::Output& output) {
  const auto radix = static_cast<int>(legs.size());
  if (radix > max_butterfly) return transform_prime(legs, output);
  with_constant<1, max_butterfly + 1>(
      radix, [&]<int Radix>(Constant<Radix>) { butterfly<long double, Radix>(legs.data()); });
  for (int k = 0; k < radix; ++k) output(k, legs[k]);
}

/// The bin whose digits stand at `place` once these passes have run in place.
int bin_at(std::span<const Pass> passes, int place) {
  int bin = 0;
  for (auto pass = passes.rbegin(); pass != passes.rend(); place /= pass++->radix) {
    bin = bin * pass->radix + place % pass->radix;
  }
  return bin;
}

}  // namespace

bool is_direct(const FftPlan& plan) {
  return plan.method == FftMethod::fixed || plan.method == FftMethod::mixed;
}

std::vector<Pass> passes_of(const FftPlan& plan) {
  std::vector<Pass> passes;
  if (plan.method == FftMethod::four_step) {
    append_passes(passes, plan.parts[0], 1, static_cast<int>(plan.parts[1].length));
    append_passes(passes, plan.parts[1], static_cast<int>(plan.parts[0].length), 1);
  } else {
    append_passes(passes, is_direct(plan) ? plan : plan.parts[0], 1, 1);
  }
  return passes;
}

void Butterfly::forward(Legs legs, const Digits<Integer>& shared, const Turn& turn,
                        const Output& output) const {
  for (int number = 0; number < std::ssize(passes_); ++number) {
    const Pass& pass = passes_[number];
    for_each_piece(number, legs, shared, [&](Piece& piece) {
      const Integer& bin = piece.digits.bin;
      const Integer& point = piece.digits.point;
      if (pass.twiddling == Twiddling::before)
        twiddle_all(piece.legs, bin / pass.other_digits, pass.done / pass.other_digits);
      transform(piece.legs, [&](int k, Value value) {
        if (pass.twiddling == Twiddling::after) {
          value = twiddled(value, k, pass.radix, point / pass.other_digits, pass.left / pass.other_digits);
        }
        if (pass.ends_columns) value = turn(pass, value, {bin + k * pass.done, point});
        legs[piece.place(k)] = value;
        if (number + 1 == std::ssize(passes_)) output(bin_at(passes_, piece.place(k)), value);
      });
    });
  }
  if (passes_.empty()) output(0, legs[0]);
}

Legs Butterfly::backward(const Legs& bins, const Digits<Integer>& shared) const {
  Legs legs(bins.size());
  for (int place = 0; place < std::ssize(legs); ++place) legs[place] = bins[bin_at(passes_, place)];
  for (int number = static_cast<int>(passes_.size()) - 1; number >= 0; --number) {
    for_each_piece(number, legs, shared, [&](Piece& piece) {
      if (passes_[number].left > 1) twiddle_all(piece.legs, piece.digits.point, passes_[number].left);
      transform(piece.legs, [&](int k, const Value& value) { legs[piece.place(k)] = value; });
    });
  }
  return legs;
}

void Butterfly::for_each_piece(int number, const Legs& legs, const Digits<Integer>& shared,
                               const std::function<void(Piece&)>& body) const {
  const Pass& pass = passes_[number];
  const int done = passes_.front().done;
  const int left = passes_.back().left;
  const int step = pass.left / left;
  for (int block = 0; block < pass.done / done; ++block) {
    for (int point = 0; point < step; ++point) {
      Piece piece{block * pass.radix * step + point,
                  step,
                  {shared.bin + bin_at(passes_.first(number), block) * done, shared.point + point * left}};
      for (int leg = 0; leg < pass.radix; ++leg) piece.legs.push_back(legs[piece.place(leg)]);
      body(piece);
    }
  }
}

Complex<long double> root_of_unity(Index k, Index n) { return unit_root(k, n).rounded<long double>(); }

BinPair BinPair::starting_with(const Value& first_leg) {
  // Adding to -0 changes no number, not even a zero.
  return {first_leg, {Number(-0.0L), Number(-0.0L)}};
}

BinPair BinPair::plus(const Value& low, const Value& high, const Value& root) const {
  return {scale_add(low + high, root.re, even), scale_add(low - high, root.im, odd)};
}

Value BinPair::low() const { return even + times_i(odd); }
Value BinPair::high() const { return even - times_i(odd); }

}  // namespace crunch::detail::compiled
