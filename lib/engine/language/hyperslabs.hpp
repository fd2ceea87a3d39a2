#pragma once

#include <optional>

#include "engine/language/object.hpp"

// The geometry of assignments. No hyperslab here is empty, and an axis with one place has the step 1.
namespace crunch::language {

/// The smallest hyperslab of its base that holds all of `view`.
[[nodiscard]] Hyperslab reach_of_view(const ops::View& view);

/// Whether the boxes around them overlap. Those of `x[::2]` and `x[1::2]` do.
[[nodiscard]] bool may_meet(const Hyperslab& a, const Hyperslab& b);

/// The box around both.
[[nodiscard]] Hyperslab box_around(const Hyperslab& a, const Hyperslab& b);

/// The elements that both have, if there are any.
[[nodiscard]] std::optional<Hyperslab> intersection(const Hyperslab& a, const Hyperslab& b);

/// Whether `outer` has all elements of `inner`.
[[nodiscard]] bool holds_all_of(const Hyperslab& outer, const Hyperslab& inner);

/// The places of `inner` in `outer`, which holds all of it and is seen as an array of its own.
[[nodiscard]] Hyperslab relative_to(const Hyperslab& outer, Hyperslab inner);

/// `array` stands for the elements at `places` of some base. This is its part that a `view` of that base
/// takes, which lies within those places.
[[nodiscard]] Array seen_through(Array array, const Hyperslab& places, const ops::View& view);

}  // namespace crunch::language
