#include "engine/job/keeper.hpp"

#include <algorithm>

#include "engine/stream/flow.hpp"

namespace crunch::job {

Keeper::Keeper(const Schedule& schedule, const Inputs& inputs, const PartialMap& map, Options options)
    : schedule_(schedule), inputs_(inputs), map_(map), options_(options), ending_(schedule.passes.size()) {
  for (std::size_t p = 0; p < schedule.passes.size(); ++p) {
    const graph::Pass& pass = schedule.passes[p];
    if (!stream::yields(pass, schedule.shares[p])) continue;
    for (std::size_t i = 0; i < pass.reads.size(); ++i)
      reads_[pass.reads[i]].push_back({p, &pass.grid.operands[i]});
  }
  for (const auto& [value, reads] : reads_) {
    if (is_computed(value) && map.is_in_annex(value) && !options.fills_annex)
      ending_[reads.back().pass].push_back(value);
  }
}

bool Keeper::serves(const stream::Resident& resident, const Read& read) const {
  const Region& held = resident.held();
  const Region part = part_of(read).within(held);
  for (std::size_t axis = 0; axis < part.start.size() && part.size() > 0; ++axis) {
    if (part.start[axis] < 0 || part.start[axis] + part.count[axis] > held.count[axis]) return false;
  }
  return resident.type() == read.operand->type;
}

bool Keeper::has_room_for(Index bytes, Index promised) const {
  if (bytes == 0 || kept_bytes_ + bytes > options_.room) return false;
  // Another process may have taken some of the GPU since this one began. Asking takes time.
  constexpr Index worth_asking = 16 << 20;
  return bytes < worth_asking || promised + bytes + options_.slab_bytes <= stream::Device::free_bytes();
}

void Keeper::let_go_before(std::size_t pass) {
  for (; pass_ < pass; ++pass_) {
    for (const graph::ValueId value : ending_[pass_]) {
      const auto kept = kept_.find(value);
      if (kept != kept_.end() && !kept->second.was_saved) continue;
      const Index bytes = spent_.emplace_back(map_.range_in_annex(value)).bytes;
      spent_bytes_ += bytes;
      if (kept == kept_.end()) spent_bytes_of_file_ += bytes;
    }
  }
  std::erase_if(kept_, [&](const auto& entry) { return entry.second.last_pass < pass; });
  kept_bytes_ = 0;
  for (const auto& [value, kept] : kept_) kept_bytes_ += kept.resident.bytes();
}

Keeper::Kept* Keeper::find(graph::ValueId value, const Read& read) {
  for (auto [entry, end] = kept_.equal_range(value); entry != end; ++entry) {
    // A computed value is nowhere else, so it must serve.
    if (is_computed(value) || serves(entry->second.resident, read)) return &entry->second;
  }
  return nullptr;
}

std::optional<std::size_t> Keeper::last_reader(graph::ValueId value, const Read& read) const {
  if (is_computed(value) || !stream::is_covered_by_slabs(*read.operand)) return std::nullopt;
  const stream::Resident copy(part_of(read), read.operand->type);
  const std::vector<Read>& reads = reads_.at(value);
  // The system caches the file, and reading it again costs a third of what filling fresh memory does.
  const bool is_cheap_to_read =
      !stream::Device::is_gpu() && copy.bytes() > 32 << 20 &&
      inputs_.streamed()[schedule_.input_of(value).value()].datasets[0]->decode_bytes() == 0;
  const Index worthwhile = is_cheap_to_read ? 3 * copy.held().size() : copy.held().size() / 2;
  std::size_t last = 0;
  Index served = 0;
  for (auto later = reads.rbegin(); later->pass > read.pass; ++later) {
    if (!serves(copy, *later)) continue;
    last = std::max(last, later->pass);
    served += part_of(*later).size();
    if (served >= worthwhile) return last;
  }
  return std::nullopt;
}

stream::Residency Keeper::begin(std::size_t pass, bool is_begun) {
  let_go_before(pass);
  const graph::Pass& own = schedule_.passes[pass];
  if (!stream::yields(own, schedule_.shares[pass])) return {};
  const Index bytes_before = kept_bytes_;
  const auto keep = [&](graph::ValueId value, const graph::Binding& array,
                        std::size_t last) -> stream::Resident* {
    const stream::Resident resident(array.part(schedule_.shares[pass]), array.type);
    if (is_begun || !has_room_for(resident.bytes(), kept_bytes_ - bytes_before)) return nullptr;
    kept_bytes_ += resident.bytes();
    return &kept_.emplace(value, Kept{resident, pass, last})->second.resident;
  };
  stream::Residency residency;
  // A computed value goes first, since it would have to be written as well as read.
  for (std::size_t i = 0; i < own.writes.size(); ++i) {
    const graph::ValueId value = own.writes[i];
    const bool may_stay = !options_.fills_annex && map_.is_in_annex(value) && reads_.contains(value);
    residency.written.push_back(may_stay ? keep(value, own.grid.results[i], reads_[value].back().pass)
                                         : nullptr);
  }
  for (std::size_t i = 0; i < own.reads.size(); ++i) {
    const Read read{pass, &own.grid.operands[i]};
    Kept* const kept = find(own.reads[i], read);
    const auto last = kept == nullptr ? last_reader(own.reads[i], read) : std::nullopt;
    residency.read.push_back(kept != nullptr && kept->first_pass < pass ? &kept->resident : nullptr);
    residency.filled.push_back(last ? keep(own.reads[i], *read.operand, *last) : nullptr);
  }
  residency.bytes = kept_bytes_;
  return residency;
}

bool Keeper::is_ahead_of_disk() const {
  return std::ranges::any_of(kept_, [&](const auto& entry) {
    const Kept& kept = entry.second;
    return is_computed(entry.first) && (kept.first_pass == pass_ || kept.resident.unsaved_bytes() > 0);
  });
}

Index Keeper::unsaved_bytes() const {
  Index bytes = 0;
  for (const auto& [value, kept] : kept_) bytes += is_computed(value) ? kept.resident.unsaved_bytes() : 0;
  return bytes;
}

Index Keeper::save(const stream::Device& device, const sys::File& partial) {
  Index bytes = 0;
  for (auto& [value, kept] : kept_) {
    if (!is_computed(value)) continue;
    bytes += kept.resident.save(device, partial, map_.range_in_annex(value).offset);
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
  for (std::size_t pass = 0; pass < schedule_.passes.size(); ++pass) {
    for (const graph::ValueId value : schedule_.passes[pass].writes)
      live += map_.is_in_annex(value) ? map_.range_in_annex(value).bytes : 0;
    most = std::max(most, live);
    for (const graph::ValueId value : ending_[pass]) live -= map_.range_in_annex(value).bytes;
  }
  // What the last checkpoint needed is there beside what is needed now, with what isn't yet worth freeing.
  return std::min(map_.kept_bytes(), 2 * (most + least_bytes_to_free));
}

}  // namespace crunch::job
