#include "files/reading/same_layout.hpp"

#include <fcntl.h>

#include "files/hdf5/attributes.hpp"
#include "files/hdf5/library.hpp"

namespace crunch::h5 {
namespace {

std::string bytes_at(const sys::File& file, Index offset, Index count) {
  std::string bytes(count, '\0');
  file.read(offset, bytes.data(), count);
  return bytes;
}

}  // namespace

void SameLayout::add(const std::string& file, const Dataset& dataset, Index tag) {
  constexpr Index most_other_bytes = 128 << 10;
  constexpr std::size_t most_originals = 64;
  // The elements of a dimension scale are its own coordinates, and so say something of its axis.
  if (!dataset.offset || dataset.file != file || has_attribute(dataset.id, "CLASS")) return;
  const Index size = dataset.status.bytes;
  const Index end = *dataset.offset + static_cast<Index>(H5Dget_storage_size(dataset.id));
  if (end > size || *dataset.offset + size - end > most_other_bytes) return;
  const sys::File opened(file, O_RDONLY);
  Original original{tag, bytes_at(opened, 0, *dataset.offset), bytes_at(opened, end, size - end)};
  if (!opened.status().is_same_version(dataset.status)) return;
  if (originals_.size() == most_originals) originals_.clear();
  originals_.insert_or_assign(size, std::move(original));
}

std::optional<SameLayout::Match> SameLayout::find(const std::string& file) const {
  const auto status = originals_.empty() ? std::nullopt : sys::status_of(file);
  if (!status || !status->is_regular || !originals_.contains(status->bytes)) return std::nullopt;
  const auto& [tag, before, after] = originals_.at(status->bytes);
  const sys::File opened(file, O_RDONLY);
  if (bytes_at(opened, 0, std::ssize(before)) != before) return std::nullopt;
  if (bytes_at(opened, status->bytes - std::ssize(after), std::ssize(after)) != after) return std::nullopt;
  return Match{tag, *status};
}

}  // namespace crunch::h5
