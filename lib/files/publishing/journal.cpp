#include "files/publishing/journal.hpp"

#include <cstring>
#include <string>

#include "crunch/core/error.hpp"
#include "files/publishing/digest.hpp"

namespace crunch::output {
namespace {

constexpr Index page_bytes = 4096;

struct Footer {
  Journal::Header header;
  std::uint64_t checksum = 0;
};

/// The counts, the regions and the carry follow it.
struct RecordHead {
  std::uint64_t checksum = 0;
  Index bytes = 0;
  Index number = 0;
  Index round = 0;
  Index counts = 0;
  Index regions = 0;
  Index axes = 0;
};

template <class T>
std::string_view bytes_of(const T* data, std::size_t count = 1) {
  return {reinterpret_cast<const char*>(data), count * sizeof(T)};
}

Index record_bytes(const Journal::Header& header) {
  return round_up(4 * page_bytes + header.counts * Index{sizeof(Index)} + header.carry_bytes, page_bytes);
}

Index ending_bytes(const Journal::Header& header) {
  return header.datasets * Index{sizeof(Index)} + Index{sizeof(Footer)};
}

Index journal_bytes(const Journal::Header& header) {
  return round_up(header.annex_bytes, page_bytes) + 2 * header.ranks * record_bytes(header) +
         ending_bytes(header);
}

std::string encode(const Progress& progress, Index number) {
  const std::vector<Index> counts = progress.tally.numbers();
  std::string record(sizeof(RecordHead), '\0');
  record += bytes_of(counts.data(), counts.size());
  for (const Region& region : progress.remaining) {
    record += bytes_of(region.start.data(), region.start.size());
    record += bytes_of(region.count.data(), region.count.size());
  }
  record += bytes_of(progress.carry.data(), progress.carry.size());
  RecordHead head{.bytes = std::ssize(record),
                  .number = number,
                  .round = progress.round,
                  .counts = std::ssize(counts),
                  .regions = std::ssize(progress.remaining),
                  .axes = progress.remaining.empty() ? 0 : std::ssize(progress.remaining[0].start)};
  record.replace(0, sizeof head, bytes_of(&head));
  head.checksum = digest(std::string_view(record).substr(sizeof head.checksum));
  return record.replace(0, sizeof head, bytes_of(&head));
}

Progress decode(const RecordHead& head, std::string_view rest) {
  const auto take = [&]<class T>(std::vector<T>& values, std::size_t count) {
    values.resize(count);
    rest.remove_prefix(rest.copy(reinterpret_cast<char*>(values.data()), count * sizeof(T)));
  };
  std::vector<Index> counts;
  take(counts, head.counts);
  Progress progress{head.round, std::vector<Region>(head.regions), Tally::from(counts)};
  for (Region& region : progress.remaining) {
    take(region.start, head.axes);
    take(region.count, head.axes);
  }
  take(progress.carry, rest.size());
  return progress;
}

}  // namespace

void Journal::append_to(const sys::File& file, Header header, const Shape& offsets) {
  header.datasets = std::ssize(offsets);
  const Footer footer{header, digest(bytes_of(&header))};
  std::string ending(bytes_of(offsets.data(), offsets.size()));
  ending += bytes_of(&footer);
  const Index end = round_up(file.status().bytes, page_bytes) + journal_bytes(header);
  file.write(end - std::ssize(ending), ending.data(), std::ssize(ending));
}

std::optional<Journal::Header> Journal::header_of(const sys::File& file) {
  Footer footer;
  const Index offset = file.status().bytes - Index{sizeof footer};
  if (offset < 0) return std::nullopt;
  file.read(offset, &footer, sizeof footer);
  if (footer.checksum != digest(bytes_of(&footer.header))) return std::nullopt;
  return footer.header;
}

void Journal::remove_from(const sys::File& file) {
  if (const auto header = header_of(file)) file.resize(file.status().bytes - journal_bytes(*header));
}

Journal::Journal(const sys::File& file, int rank) : file_(file), rank_(rank) {
  const auto header = header_of(file);
  if (!header) {
    throw SystemError(file.path() + " is not the file that rank 0 made; all ranks must share its folder");
  }
  header_ = *header;
  start_ = file.status().bytes - journal_bytes(header_);
}

Index Journal::record_offset(Index rank) const {
  return start_ + round_up(header_.annex_bytes, page_bytes) + 2 * record_bytes(header_) * rank;
}

Shape Journal::dataset_offsets() const {
  Shape offsets(header_.datasets);
  file_.read(record_offset(header_.ranks), offsets.data(), header_.datasets * Index{sizeof(Index)});
  return offsets;
}

std::optional<Progress> Journal::read() {
  std::optional<Progress> latest;
  std::string record(record_bytes(header_), '\0');
  for (const Index place : {0, 1}) {
    file_.read(record_offset(rank_) + place * std::ssize(record), record.data(), std::ssize(record));
    RecordHead head;
    std::memcpy(&head, record.data(), sizeof head);
    if (head.bytes < Index{sizeof head} || head.number < records_written_) continue;
    const std::string_view used = std::string_view(record).substr(0, head.bytes);
    if (head.checksum != digest(used.substr(sizeof head.checksum))) continue;
    latest = decode(head, used.substr(sizeof head));
    records_written_ = head.number + 1;
  }
  return latest;
}

bool Journal::write(const Progress& progress) {
  file_.sync();
  const std::string record = encode(progress, records_written_);
  // A record that doesn't fit is left out. The one before it stays true, and a resumed run repeats some work.
  if (std::ssize(record) > record_bytes(header_)) return false;
  file_.write(record_offset(rank_) + records_written_++ % 2 * record_bytes(header_), record.data(),
              std::ssize(record));
  return true;
}

}  // namespace crunch::output
