#pragma once

#include <map>

#include "engine/job/host_copy.hpp"
#include "engine/job/partial.hpp"
#include "engine/stream/resident.hpp"

namespace crunch::job {

/// Decides, round by round, which values stay in memory for later rounds: those that are computed, and those
/// that are read again. The first to come get the room, on the device or else on the host. A computed value
/// that gets none goes to the partial file, and any other is read again.
class Keeper {
 public:
  /// The region of a pass's grid that this rank computes in one round.
  struct Round {
    std::size_t pass = 0;
    Region region;
  };

  struct Options {
    /// The most bytes that may stay on the device, and beside a GPU on the host.
    Index room = 0;
    Index host_room = 0;
    /// What must remain free on the device beside them.
    Index slab_bytes = 0;
    /// Ranks hand each other values through the partial file alone, so each that is computed must go there.
    bool has_other_ranks = false;
    /// Whether it frees the room of a value in the partial file after its last use.
    bool frees_disk = true;
  };

  /// `sources` has those of every value that a pass reads.
  Keeper(const Schedule& schedule, std::vector<Round> rounds, std::map<graph::ValueId, stream::Parts> sources,
         const PartialMap& map, Options options);

  /// Lets go of what no round needs from `round` on, and says what that round finds in memory and leaves
  /// there. One that an earlier run has begun leaves nothing there, since it sees only a part of each value.
  [[nodiscard]] stream::Residency begin(std::size_t round, bool is_begun);

  /// Whether the round under way finds this `operand` of its pass in memory.
  [[nodiscard]] bool spares_read(std::size_t operand) const { return spared_reads_.at(operand); }

  /// Whether a computed value is kept in memory, and not in the partial file.
  [[nodiscard]] bool has_original(graph::ValueId value) const;

  /// Where the round under way must leave a value in place of the partial file, if that is on the host.
  [[nodiscard]] const HostCopy* place_on_host(graph::ValueId value) const;

  /// Whether a resumed run would need something that is only in memory, now or later in the round.
  [[nodiscard]] bool is_ahead_of_disk() const;
  [[nodiscard]] Index unsaved_bytes() const;

  /// Copies all of that into the partial file. Returns the bytes written.
  Index save(const stream::Device& device, const sys::File& partial);

  /// Whether so many values that went straight to the partial file are past their last use that it is worth
  /// a checkpoint to free their room.
  [[nodiscard]] bool wastes_disk() const { return spent_bytes_of_file_ >= least_bytes_to_free; }

  /// Frees the room of the values that are past their last use. The journal must have just recorded a state
  /// that is not before the round under way.
  void free_disk(const sys::File& partial);

  /// The most that the values take of the partial file at any time.
  [[nodiscard]] Index most_disk_bytes() const;

 private:
  /// Freeing takes a sync.
  static constexpr Index least_bytes_to_free = 16 << 20;

  struct Kept {
    /// It has no memory if the value is on the host.
    stream::Resident resident;
    std::unique_ptr<HostCopy> on_host{};
    std::size_t first_round = 0;
    std::size_t last_round = 0;
    /// Whether it was computed into memory, and is no copy of what a file has.
    bool is_original = false;
    bool was_saved = false;

    [[nodiscard]] Index host_bytes() const {
      return on_host ? resident.held().size() * on_host->element().bytes() : 0;
    }
    [[nodiscard]] Index unsaved_bytes() const;
  };

  /// An array that a round reads or writes.
  struct Use {
    std::size_t round = 0;
    const graph::Binding* array = nullptr;
  };

  [[nodiscard]] const graph::Pass& pass_of(std::size_t round) const {
    return schedule_.passes[rounds_[round].pass];
  }
  [[nodiscard]] Region part_of(const Use& use) const { return use.array->part(rounds_[use.round].region); }
  [[nodiscard]] bool serves(const stream::Resident& resident, const Use& read) const;
  [[nodiscard]] bool has_room_for(Index bytes) const;
  void find_ends();
  void let_go_before(std::size_t round);
  [[nodiscard]] Kept* find(graph::ValueId value, const Use& read);

  /// Makes room for the part of a value that `use` has, until the round `last`. Null if there is none.
  Kept* keep(graph::ValueId value, const Use& use, std::size_t last, bool may_use_host);
  [[nodiscard]] stream::Resident* keep_result(graph::ValueId value, const Use& write);
  [[nodiscard]] Kept* keep_operand(graph::ValueId value, const Use& read);

  /// The last round that would use a copy of this `read`. Nothing if a copy isn't worth making.
  [[nodiscard]] std::optional<std::size_t> last_reader(graph::ValueId value, const Use& read) const;

  const Schedule& schedule_;
  std::vector<Round> rounds_;
  std::map<graph::ValueId, stream::Parts> sources_;
  const PartialMap& map_;
  Options options_;
  /// For each value, in the order of the rounds.
  std::map<graph::ValueId, std::vector<Use>> reads_;
  /// For each round: the values whose room in the annex may be freed after it.
  std::vector<std::vector<graph::ValueId>> ending_;
  std::multimap<graph::ValueId, Kept> kept_;
  Index device_bytes_ = 0;
  Index host_bytes_ = 0;
  /// The part of `device_bytes_` that the round under way has yet to allocate.
  Index promised_bytes_ = 0;
  std::size_t round_ = 0;
  std::vector<bool> spared_reads_;
  /// The values in the partial file that are past their last use.
  std::vector<sys::ByteRange> spent_;
  Index spent_bytes_ = 0;
  /// The part of those bytes that never were in memory.
  Index spent_bytes_of_file_ = 0;
};

}  // namespace crunch::job
