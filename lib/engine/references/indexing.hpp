#pragma once

#include "engine/graph/tie.hpp"
#include "engine/references/sample.hpp"

// The checks of what picks elements out. Nothing is rounded there, so they allow no error at all.
namespace crunch::reference {

/// `place` is what the one `index` names along an axis of this `length`.
[[nodiscard]] Deviation check_place(const ItemArray& index, Index length, const ItemArray& place);

/// `writer` is the position plus one of the last of `places` that is `place`, or else zero.
[[nodiscard]] Deviation check_last_writer(const ItemArray& places, Index place, const ItemArray& writer);

/// The operands of the `item` are the `held` rows of a source from the place `first` on, the places that are
/// assigned to, and a value for each of those or one for all.
[[nodiscard]] Deviation check_scatter(const graph::Sample& item, Index first, Index held);

/// `place` is where the one `key` goes in the row `sorted`. A row that doesn't rise has no right answer.
[[nodiscard]] Deviation check_search(const ItemArray& sorted, const ItemArray& key, bool is_right,
                                     const ItemArray& place);

struct GatheredAxis {
  /// The place of the source's first element.
  Index first;
  Index length;
  Index window;
  /// The elements of the source at one place.
  Index row;
};

/// `result` has the window of the flat `source` at each of the `indices`.
[[nodiscard]] Deviation check_gather(const ItemArray& source, const ItemArray& indices, GatheredAxis axis,
                                     const ItemArray& result);

[[nodiscard]] Deviation check_hit_count(const ItemArray& mask, const ItemArray& count);

/// A `run` of the flat `truths`, whose first has the place `origin` in the whole mask.
struct MaskRun {
  const ItemArray& truths;
  graph::Range run;
  Index origin;
};

/// `result` has the places of the hits; with a `source`, its elements there; and with `values` too, the run
/// of the source with those in place of its hits.
[[nodiscard]] Deviation check_hits(const MaskRun& mask, const ItemArray* source, const ItemArray* values,
                                   const ItemArray& result);

}  // namespace crunch::reference
