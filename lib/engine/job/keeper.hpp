#pragma once

#include <map>

#include "engine/job/partial.hpp"
#include "engine/stream/resident.hpp"

namespace crunch::job {

/// Decides, pass by pass, which values stay on the device for later passes: those that are computed, and
/// inputs that are read again. The first to come get the room. A computed value that gets none goes to the
/// partial file, and such an input is read again. It is for a job of one rank.
class Keeper {
 public:
  struct Options {
    /// The most bytes that may stay on the device.
    Index room = 0;
    /// What must remain free on the device beside them.
    Index slab_bytes = 0;
    /// Whether each computed value must go to the partial file, and stay there.
    bool fills_annex = false;
  };

  Keeper(const Schedule& schedule, const Inputs& inputs, const PartialMap& map, Options options);

  /// Lets go of what no pass needs from `pass` on, and says what that pass reads from the device and leaves
  /// there. One that an earlier run has begun leaves nothing there, since it sees only a part of each value.
  [[nodiscard]] stream::Residency begin(std::size_t pass, bool is_begun);

  /// Whether a resumed run would need something that is only on the device, now or later in the pass.
  [[nodiscard]] bool is_ahead_of_disk() const;
  [[nodiscard]] Index unsaved_bytes() const;

  /// Copies all of that into the partial file. Returns the bytes written.
  Index save(const stream::Device& device, const sys::File& partial);

  /// Whether so many values that went straight to the partial file are past their last use that it is worth
  /// a checkpoint to free their room.
  [[nodiscard]] bool wastes_disk() const { return spent_bytes_of_file_ >= least_bytes_to_free; }

  /// Frees the room of the values that are past their last use. The journal must have just recorded a state
  /// that is not before the pass under way.
  void free_disk(const sys::File& partial);

  /// The most that the values take of the partial file at any time.
  [[nodiscard]] Index most_disk_bytes() const;

 private:
  /// Freeing takes a sync.
  static constexpr Index least_bytes_to_free = 16 << 20;

  struct Kept {
    stream::Resident resident;
    std::size_t first_pass = 0;
    std::size_t last_pass = 0;
    bool was_saved = false;
  };

  struct Read {
    std::size_t pass = 0;
    const graph::Binding* operand = nullptr;
  };

  [[nodiscard]] Region part_of(const Read& read) const {
    return read.operand->part(schedule_.shares[read.pass]);
  }
  [[nodiscard]] bool serves(const stream::Resident& resident, const Read& read) const;
  [[nodiscard]] bool is_computed(graph::ValueId value) const {
    return schedule_.graph.origin(value).has_value();
  }
  [[nodiscard]] bool has_room_for(Index bytes, Index promised) const;
  void let_go_before(std::size_t pass);
  [[nodiscard]] Kept* find(graph::ValueId value, const Read& read);

  /// The last pass that would use a copy of this `read` of an input. Nothing if a copy isn't worth making.
  [[nodiscard]] std::optional<std::size_t> last_reader(graph::ValueId value, const Read& read) const;

  const Schedule& schedule_;
  const Inputs& inputs_;
  const PartialMap& map_;
  Options options_;
  /// For each value, in the order of the passes.
  std::map<graph::ValueId, std::vector<Read>> reads_;
  /// For each pass: the values of the annex that no later pass reads.
  std::vector<std::vector<graph::ValueId>> ending_;
  std::multimap<graph::ValueId, Kept> kept_;
  Index kept_bytes_ = 0;
  std::size_t pass_ = 0;
  /// The values in the partial file that are past their last use.
  std::vector<sys::ByteRange> spent_;
  Index spent_bytes_ = 0;
  /// The part of those bytes that never were on the device.
  Index spent_bytes_of_file_ = 0;
};

}  // namespace crunch::job
