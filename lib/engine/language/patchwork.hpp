#pragma once

#include <deque>
#include <map>
#include <optional>

#include "engine/language/object.hpp"

namespace crunch::language {

/// The arrays to whose parts a program has assigned.
///
/// A loop that fills 2000 rows must not copy the array 2000 times. So an assignment only records its patch,
/// and the array that it gives has a stand-in for its base, which no call takes. When a call needs a view of
/// that, the view is put together from the patches that it reaches: `out[7]` is then just what was assigned
/// to that row, and all of `out` is one call with 2000 operands.
class Patchwork {
 public:
  /// `array` with `value` at `places`. The value has the array's type, and the places' shape.
  [[nodiscard]] Array patched(const Array& array, const Hyperslab& places, const Array& value);

  /// Whether this value is a stand-in.
  [[nodiscard]] bool holds(graph::ValueId id) const { return by_stand_in_.contains(id); }

  /// The same elements as a view of a real value. Its axes may have other names.
  [[nodiscard]] Array resolved(const Array& array);

  /// The real values from which any view of a stand-in is computed. Those that are overwritten are mostly
  /// left out. It takes time in proportion to those values, and to the assignments since the last such list.
  [[nodiscard]] std::vector<graph::ValueId> values_behind(graph::ValueId stand_in);

 private:
  struct Patch {
    Hyperslab places;
    Array value;

    /// Its part at `inner`, which it holds.
    [[nodiscard]] Patch part(const Hyperslab& inner) const;
  };

  /// An array after one more assignment. The first version has the array as it was for its patch.
  struct Version {
    Patch patch;
    Shape shape;
    /// It counts from 1.
    Index number = 1;
    const Version* previous = nullptr;
    /// As in a Fenwick tree, a version speaks for a run of patches that ends with its own, and that is as
    /// long as the lowest bit of its number. A search skips the run unless it meets the box around it.
    Hyperslab box_of_run;
    const Version* before_run = nullptr;
    /// The last earlier version that had been put together whole when this one was made.
    const Version* last_whole = nullptr;
    std::optional<Array> whole{};
    /// All its visible patches, if they have been listed. A loop that goes round a few rows again and again
    /// would otherwise have each list go back through all its rounds.
    std::vector<Patch> listed{};
    /// How many patches the parts have taken that were put together from it.
    Index patches_taken = 0;
  };

  /// The last version, from `version` back, whose patch has some of `wanted`.
  [[nodiscard]] static const Version* last_to_touch(const Version* version, const Hyperslab& wanted);

  /// The parts of patches that can be seen in `wanted`, the latest first. Nothing if they are over `most`.
  [[nodiscard]] static std::optional<std::vector<Patch>> visible_patches(const Version& version,
                                                                         const Hyperslab& wanted, Index most);

  [[nodiscard]] static std::vector<Patch> all_patches(const Version& version);
  /// With one patch for those that a loop has assigned side by side, if the builder can join its rounds.
  [[nodiscard]] static std::vector<Patch> with_rounds_joined(const std::vector<Patch>& patches);
  [[nodiscard]] static Array put_together(const Hyperslab& wanted, const std::vector<Patch>& visible);

  /// An array for `wanted`, or for more than that, with its places.
  [[nodiscard]] static Patch patch_for(Version& version, const Hyperslab& wanted);

  std::deque<Version> versions_;
  std::map<graph::ValueId, Version*> by_stand_in_;
};

}  // namespace crunch::language
