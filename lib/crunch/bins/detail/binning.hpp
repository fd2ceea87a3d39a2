#pragma once

// From a term to its bin. A term without one gets a number that is not below that of the bins.

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "crunch/bins/options.hpp"
#include "crunch/team/detail/instructions/read_only.hpp"

namespace crunch::detail {

inline constexpr std::uint32_t no_bin = ~0U;

template <class I>
struct BinsByNumber {
  using Term = I;

  [[nodiscard]] CRUNCH_INLINE BinsByNumber of_item(Index /*item*/) const { return {}; }

  CRUNCH_INLINE std::uint32_t operator()(I number) const {
    return static_cast<std::uint32_t>(std::min<std::make_unsigned_t<I>>(number, ~0U));
  }
};

/// It first takes all bins for equally wide. If that puts a term too near an edge to be sure, the edges
/// confirm the bin, or are searched.
template <class R>
struct BinsByEdges {
  using Term = R;
  /// A term's position is counted in such parts of a bin.
  static constexpr int parts = 1 << 10;

  const R* edges;
  int bins;
  /// Positions below this one lie in a bin, and are small enough for an int.
  R end;
  /// The parts at each end of a bin in which a term may belong to another.
  std::uint32_t doubtful;
  /// What `of_item` reads of the edges, which only the device can.
  R least = 0;
  R greatest = 0;
  R scale = 0;

  BinsByEdges(const R* edges, const BinOptions& options)
      : edges(edges),
        bins(static_cast<int>(options.bins)),
        end(static_cast<R>(std::min(bins, 1 << 20) * parts)) {
    // A position has been rounded four times.
    const double error = options.unevenness + 3.0 * std::numeric_limits<R>::epsilon() * bins;
    doubtful = error < 0.5 ? static_cast<std::uint32_t>(std::ceil(error * parts)) : parts / 2;
  }

  [[nodiscard]] CRUNCH_INLINE BinsByEdges of_item(Index /*item*/) const {
    BinsByEdges own = *this;
    own.least = edges[0];
    own.greatest = edges[bins];
    own.scale = static_cast<R>(bins) * parts / (own.greatest - own.least);
    return own;
  }

  CRUNCH_INLINE std::uint32_t operator()(R x) const {
    // Edges that are infinite, or equal, make it NaN.
    const R position = (x - least) * scale;
    const std::uint32_t part = position >= 0 && position < end ? static_cast<int>(position) : 0;
    const std::uint32_t bin = part / parts;
    if ((part - doubtful) % parts < parts - 2 * doubtful) [[likely]]
      return bin;
    if (!(least <= x && x <= greatest)) return no_bin;
    return read_only(edges + bin) <= x && x < read_only(edges + bin + 1) ? bin : searched(x);
  }

  /// The last bin whose lower edge is not above `x`.
  [[nodiscard]] CRUNCH_INLINE int searched(R x) const {
    int bin = 0;
    CRUNCH_ROLLED
    for (int left = bins; left > 1; left -= left / 2)
      bin += read_only(edges + bin + left / 2) <= x ? left / 2 : 0;
    return bin;
  }
};

/// Calls `f` with the BinsByNumber or the BinsByEdges that `options` ask for.
template <class F>
void with_binning(const BinOptions& options, const void* edges, const F& f) {
  if (options.type.exact == Exact::i32) return f(BinsByNumber<std::int32_t>{});
  if (options.type.exact == Exact::i64) return f(BinsByNumber<std::int64_t>{});
  if (!options.type.is_floating() || options.type.is_complex)
    throw std::invalid_argument("only i32, i64, f32 and f64 can be put into bins");
  if (options.type.is_double) return f(BinsByEdges<f64>(static_cast<const f64*>(edges), options));
  f(BinsByEdges<f32>(static_cast<const f32*>(edges), options));
}

}  // namespace crunch::detail
