#include "crunch/stream/journal.hpp"

#include <cstring>
#include <string>

#include "crunch/core/error.hpp"
#include "crunch/stream/digest.hpp"

namespace crunch::stream {
namespace {

constexpr Index page_bytes = 4096;

struct Footer {
  Journal::Header header;
  std::uint64_t checksum = 0;
};

/// The regions and the carry follow it.
struct RecordHead {
  std::uint64_t checksum = 0;
  Index bytes = 0;
  Index number = 0;
  Index regions = 0;
  Index axes = 0;
  Tally tally;
};

template <class T>
std::string_view bytes_of(const T* data, std::size_t count = 1) {
  return {reinterpret_cast<const char*>(data), count * sizeof(T)};
}

Index record_bytes(const Journal::Header& header) {
  return round_up(4 * page_bytes + header.carry_bytes, page_bytes);
}

Index journal_bytes(const Journal::Header& header) {
  return 2 * header.ranks * record_bytes(header) + header.outcomes + Index{sizeof(Footer)};
}

std::string encode(const Progress& progress, Index number) {
  std::string record(sizeof(RecordHead), '\0');
  for (const Region& region : progress.remaining) {
    record += bytes_of(region.start.data(), region.start.size());
    record += bytes_of(region.count.data(), region.count.size());
  }
  record += bytes_of(progress.carry.data(), progress.carry.size());
  RecordHead head{.bytes = std::ssize(record),
                  .number = number,
                  .regions = std::ssize(progress.remaining),
                  .axes = progress.remaining.empty() ? 0 : std::ssize(progress.remaining[0].start),
                  .tally = progress.tally};
  record.replace(0, sizeof head, bytes_of(&head));
  head.checksum = digest(std::string_view(record).substr(sizeof head.checksum));
  return record.replace(0, sizeof head, bytes_of(&head));
}

Progress decode(const RecordHead& head, std::string_view rest) {
  const auto take = [&]<class T>(std::vector<T>& values, std::size_t count) {
    values.resize(count);
    rest.remove_prefix(rest.copy(reinterpret_cast<char*>(values.data()), count * sizeof(T)));
  };
  Progress progress{.remaining = std::vector<Region>(head.regions), .tally = head.tally};
  for (Region& region : progress.remaining) {
    take(region.start, head.axes);
    take(region.count, head.axes);
  }
  take(progress.carry, rest.size());
  return progress;
}

}  // namespace

Tally& Tally::operator+=(const Tally& other) {
  non_finite += other.non_finite;
  failed += other.failed;
  ill_conditioned += other.ill_conditioned;
  for (std::size_t i = 0; i < gaps.size(); ++i) gaps[i] += other.gaps[i];
  return *this;
}

void Journal::append_to(const sys::File& file, const Header& header) {
  const Footer footer{header, digest(bytes_of(&header))};
  const Index end = round_up(file.status().bytes, page_bytes) + journal_bytes(header);
  file.write(end - Index{sizeof footer}, &footer, sizeof footer);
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

Index Journal::outcomes_offset(const sys::File& file) {
  return file.status().bytes - Index{sizeof(Footer)} - header_of(file).value().outcomes;
}

Journal::Journal(const sys::File& file, int rank) : file_(file) {
  const auto header = header_of(file);
  if (!header) {
    throw SystemError(file.path() + " is not the file that rank 0 made; all ranks must share its folder");
  }
  header_ = *header;
  offset_ = file.status().bytes - journal_bytes(header_) + 2 * record_bytes(header_) * rank;
}

std::optional<Progress> Journal::read() {
  std::optional<Progress> latest;
  std::string record(record_bytes(header_), '\0');
  for (const Index place : {0, 1}) {
    file_.read(offset_ + place * std::ssize(record), record.data(), std::ssize(record));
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

void Journal::write(const Progress& progress) {
  file_.sync();
  const std::string record = encode(progress, records_written_);
  // The record before stays true, and only costs some work again.
  if (std::ssize(record) > record_bytes(header_)) return;
  file_.write(offset_ + records_written_++ % 2 * record_bytes(header_), record.data(), std::ssize(record));
}

}  // namespace crunch::stream
