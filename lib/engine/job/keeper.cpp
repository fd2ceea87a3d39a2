#include "engine/job/keeper.hpp"

#include <algorithm>
#include <ranges>

#include "engine/stream/flow.hpp"

namespace crunch::job {

Keeper::Keeper(const Schedule& schedule, std::vector<Round> rounds,
               std::map<graph::ValueId, stream::Parts> sources, const PartialMap& map, Options options)
    : schedule_(schedule),
      rounds_(std::move(rounds)),
      sources_(std::move(sources)),
      map_(map),
      options_(options),
      ending_(rounds_.size()) {
  for (std::size_t round = 0; round < rounds_.size(); ++round) {
    const graph::Pass& pass = pass_of(round);
    if (!stream::yields(pass, rounds_[round].region)) continue;
    for (std::size_t i = 0; i < pass.reads.size(); ++i)
      reads_[pass.reads[i]].push_back({round, &pass.grid.operands[i]});
  }
  if (options.frees_disk) find_ends();
}

void Keeper::find_ends() {
  std::map<graph::ValueId, std::size_t> ends;
  for (std::size_t round = 0; round < rounds_.size(); ++round) {
    // Another rank's record of one round is sure to be on the disk only once it has finished the next.
    for (const graph::ValueId value : pass_of(round).reads)
      ends[value] = round + (options_.has_other_ranks ? 1 : 0);
  }
  for (const auto& [value, round] : ends) {
    if (round < rounds_.size() && schedule_.graph.origin(value) && map_.is_in_annex(value))
      ending_[round].push_back(value);
  }
}

bool Keeper::serves(const stream::Resident& resident, const Use& read) const {
  const Region& held = resident.held();
  const Region part = part_of(read).within(held);
  for (std::size_t axis = 0; axis < part.start.size() && part.size() > 0; ++axis) {
    if (part.start[axis] < 0 || part.start[axis] + part.count[axis] > held.count[axis]) return false;
  }
  return resident.type() == read.array->type;
}

bool Keeper::has_room_for(Index bytes) const {
  if (device_bytes_ + bytes > options_.room) return false;
  // Another process may have taken some of the GPU since this one began. Small sizes skip the slow query.
  constexpr Index worth_asking = 16 << 20;
  return bytes < worth_asking ||
         promised_bytes_ + bytes + options_.slab_bytes <= stream::Device::free_bytes();
}

void Keeper::let_go_before(std::size_t round) {
  for (; round_ < round; ++round_) {
    for (const graph::ValueId value : ending_[round_]) {
      const bool was_in_memory = has_original(value);
      if (was_in_memory && !kept_.find(value)->second.was_saved) continue;
      const Index bytes = spent_.emplace_back(map_.range_in_annex(value)).bytes;
      spent_bytes_ += bytes;
      if (!was_in_memory) spent_bytes_of_file_ += bytes;
    }
  }
  std::erase_if(kept_, [&](const auto& entry) { return entry.second.last_round < round; });
  device_bytes_ = host_bytes_ = promised_bytes_ = 0;
  for (const auto& [value, kept] : kept_) {
    if (kept.on_host) kept.on_host->set_full();
    host_bytes_ += kept.host_bytes();
    device_bytes_ += kept.on_host ? 0 : kept.resident.bytes();
  }
}

Keeper::Kept* Keeper::find(graph::ValueId value, const Use& read) {
  for (auto [entry, end] = kept_.equal_range(value); entry != end; ++entry) {
    // A copy is used only if it suits the read. An original is in no file, so it is used in any case.
    if (entry->second.is_original || serves(entry->second.resident, read)) return &entry->second;
  }
  return nullptr;
}

std::optional<std::size_t> Keeper::last_reader(graph::ValueId value, const Use& read) const {
  if (!stream::is_covered_by_slabs(*read.array)) return std::nullopt;
  const stream::Resident copy(part_of(read), read.array->type);
  const std::vector<Use>& reads = reads_.at(value);
  // The system caches the file, and reading it again costs a third of what filling fresh memory does.
  const bool is_cheap_to_read =
      !stream::Device::is_gpu() && copy.bytes() > 32 << 20 && sources_.at(value)[0]->decode_bytes() == 0;
  const Index worthwhile = is_cheap_to_read ? 3 * copy.held().size() : copy.held().size() / 2;
  std::size_t last = 0;
  Index served = 0;
  for (auto later = reads.rbegin(); later->round > read.round; ++later) {
    if (!serves(copy, *later)) continue;
    last = std::max(last, later->round);
    served += part_of(*later).size();
    if (served >= worthwhile) return last;
  }
  return std::nullopt;
}

Keeper::Kept* Keeper::keep(graph::ValueId value, const Use& use, std::size_t last, bool may_use_host) {
  Kept kept{.resident = {part_of(use), use.array->type}, .first_round = use.round, .last_round = last};
  const Region& held = kept.resident.held();
  stream::Source& source = *sources_.at(value)[0];
  if (held.size() == 0) return nullptr;
  if (has_room_for(kept.resident.bytes())) {
    device_bytes_ += kept.resident.bytes();
    promised_bytes_ += kept.resident.bytes();
  } else if (may_use_host && host_bytes_ + held.size() * source.element().bytes() <= options_.host_room) {
    kept.on_host = std::make_unique<HostCopy>(source, held);
    host_bytes_ += kept.host_bytes();
  } else {
    return nullptr;
  }
  return &kept_.emplace(value, std::move(kept))->second;
}

stream::Resident* Keeper::keep_result(graph::ValueId value, const Use& write) {
  if (options_.has_other_ranks || !map_.is_in_annex(value) || !reads_.contains(value)) return nullptr;
  Kept* const kept = keep(value, write, reads_[value].back().round, true);
  if (kept == nullptr) return nullptr;
  kept->is_original = true;
  return kept->on_host ? nullptr : &kept->resident;
}

Keeper::Kept* Keeper::keep_operand(graph::ValueId value, const Use& read) {
  const std::optional<std::size_t> last = last_reader(value, read);
  if (!last) return nullptr;
  // On the host, a copy beats the system's cache only if it spares decoding. A source that the pass also
  // reads elsewhere must be told of both reads.
  const stream::Parts& parts = sources_.at(value);
  return keep(value, read, *last,
              parts.size() == 1 && parts[0]->decode_bytes() > 0 &&
                  std::ranges::count(pass_of(read.round).reads, value) == 1);
}

stream::Residency Keeper::begin(std::size_t round, bool is_begun) {
  let_go_before(round);
  const graph::Pass& pass = pass_of(round);
  spared_reads_.assign(pass.reads.size(), false);
  if (!stream::yields(pass, rounds_[round].region)) return {};
  stream::Residency residency;
  // A computed value goes first, since it would have to be written as well as read.
  for (std::size_t i = 0; i < pass.writes.size(); ++i)
    residency.written.push_back(is_begun ? nullptr
                                         : keep_result(pass.writes[i], {round, &pass.grid.results[i]}));
  for (std::size_t i = 0; i < pass.reads.size(); ++i) {
    const Use read{round, &pass.grid.operands[i]};
    Kept* kept = find(pass.reads[i], read);
    spared_reads_[i] = kept != nullptr && kept->first_round < round;
    if (!spared_reads_[i]) kept = kept == nullptr && !is_begun ? keep_operand(pass.reads[i], read) : nullptr;
    stream::Resident* const resident = kept != nullptr && !kept->on_host ? &kept->resident : nullptr;
    residency.read.push_back(spared_reads_[i] ? resident : nullptr);
    residency.filled.push_back(spared_reads_[i] ? nullptr : resident);
    residency.on_host.push_back(kept != nullptr ? kept->on_host.get() : nullptr);
  }
  residency.bytes = device_bytes_;
  residency.host_bytes = host_bytes_;
  return residency;
}

bool Keeper::has_original(graph::ValueId value) const {
  const auto found = kept_.find(value);
  return found != kept_.end() && found->second.is_original;
}

const HostCopy* Keeper::place_on_host(graph::ValueId value) const {
  return has_original(value) ? kept_.find(value)->second.on_host.get() : nullptr;
}

Index Keeper::Kept::unsaved_bytes() const {
  if (!is_original) return 0;
  return on_host ? on_host->unsaved_bytes() : resident.unsaved_bytes();
}

bool Keeper::is_ahead_of_disk() const {
  return std::ranges::any_of(kept_ | std::views::values, [&](const Kept& kept) {
    return (kept.is_original && kept.first_round == round_) || kept.unsaved_bytes() > 0;
  });
}

Index Keeper::unsaved_bytes() const {
  Index bytes = 0;
  for (const auto& [value, kept] : kept_) bytes += kept.unsaved_bytes();
  return bytes;
}

Index Keeper::save(const stream::Device& device, const sys::File& partial) {
  Index bytes = 0;
  for (auto& [value, kept] : kept_) {
    if (!kept.is_original) continue;
    const Index offset = map_.range_in_annex(value).offset;
    bytes += kept.on_host ? kept.on_host->save(partial, offset) : kept.resident.save(device, partial, offset);
    kept.was_saved = true;
  }
  return bytes;
}

void Keeper::free_disk(const sys::File& partial) {
  if (spent_bytes_ < least_bytes_to_free) return;
  // Until the latest record is on the disk, a resumed run might start from an older one that needs them.
  partial.sync();
  for (const sys::ByteRange& range : spent_) partial.discard(range.offset, range.bytes);
  spent_.clear();
  spent_bytes_ = 0;
  spent_bytes_of_file_ = 0;
}

Index Keeper::most_disk_bytes() const {
  Index live = 0;
  Index most = 0;
  for (std::size_t round = 0; round < rounds_.size(); ++round) {
    const bool begins_pass = round == 0 || rounds_[round].pass != rounds_[round - 1].pass;
    for (const graph::ValueId value : pass_of(round).writes)
      live += begins_pass && map_.is_in_annex(value) ? map_.range_in_annex(value).bytes : 0;
    most = std::max(most, live);
    for (const graph::ValueId value : ending_[round]) live -= map_.range_in_annex(value).bytes;
  }
  // What the last checkpoint needed is there beside what is needed now, with what isn't yet worth freeing.
  return std::min(map_.kept_bytes(), 2 * (most + least_bytes_to_free) + map_.piece_bytes());
}

}  // namespace crunch::job
