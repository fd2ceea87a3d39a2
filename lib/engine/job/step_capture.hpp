#pragma once

#include <map>

#include "base/sys/file_array.hpp"
#include "engine/job/schedule.hpp"
#include "engine/stream/steps.hpp"

namespace crunch::job {

/// Marks an array that is an input, an output, or a value that is kept in the partial file.
inline constexpr Index in_other_file = -1;

/// One item of one step, which --verify recomputes once the passes have run.
struct SampledItem {
  std::size_t pass = 0;
  const graph::Step* step = nullptr;
  /// In the grid of the step's node, with all terms of its sum.
  Region region;
  /// For each operand and result: where the item's part of it lies in the scratch file, or `in_other_file`.
  Shape operand_offsets{};
  Shape result_offsets{};
  /// A resumed run may have missed the first terms of a sum, or the whole item.
  bool is_begun = false;
  bool is_complete = false;
};

/// Chooses the items that --verify checks: for each step, the first and the last of this rank's share, and
/// some between them. Most values of a program are never written, so it copies their parts of those items
/// from the device into a scratch file as the slabs go by.
class StepCapture final : public stream::StepObserver {
 public:
  /// The scratch file is made at `path`, and loses its name at once.
  StepCapture(const Schedule& schedule, const Inputs& inputs, std::string path);

  /// Whether the pass has anything to copy. One rank must then see all terms of its sums.
  [[nodiscard]] bool copies_from(std::size_t pass) const;

  void see(const stream::Device& device, const graph::Step& step, const graph::Slab& slab) override;

  /// Before a pass: has it also copy the parts of the values that are kept in memory, and so can't be read
  /// back.
  void copy_also(std::size_t pass, const std::function<bool(graph::ValueId)>& is_in_memory);

  /// For a resumed run. The earlier one may have kept the values of the passes before `pass` in memory alone,
  /// so this gives up the items that need them.
  void forget_kept_values_before(std::size_t pass);

  /// Those whose arrays are all there.
  [[nodiscard]] std::vector<const SampledItem*> complete_items() const;

  /// The item's part of the array with this `binding`, at one of the item's offsets.
  [[nodiscard]] sys::FileArray copy_of(const SampledItem& item, Index offset,
                                       const graph::Binding& binding) const;

 private:
  void add_item(std::size_t pass, const graph::Step& step, const Region& region);
  /// Returns the offset of the item's part of such an `array` in the scratch file.
  [[nodiscard]] Index make_room(SampledItem& item, const graph::Binding& array);
  void copy(const stream::Device& device, const graph::Slab& slab, SampledItem& item);

  const Schedule& schedule_;
  std::string path_;
  std::optional<sys::File> file_;
  Index bytes_ = 0;
  std::vector<SampledItem> items_;
  /// The numbers of each step's items.
  std::map<const graph::Step*, std::vector<std::size_t>> items_of_;
};

}  // namespace crunch::job
