#include "files/publishing/shards.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/sys/file_names.hpp"
#include "files/publishing/report.hpp"

namespace crunch::output {
namespace {

Shape read_list(const Shard& shard, const char* suffix) {
  const h5::Array source({shard.file, shard.fact<std::string>(h5::result_attribute) + suffix, ""});
  Shape integers;
  for (const c128 value : source.values(whole(source.shape())))
    integers.push_back(static_cast<Index>(value.re));
  return integers;
}

/// An address for each file that a pattern or a list among the `parts` stands for.
std::vector<h5::Address> addresses_of(const std::vector<std::string>& parts) {
  std::vector<h5::Address> addresses;
  for (const std::string& part : parts) {
    const auto [file, path, slice] = h5::parse_address(part);
    for (const std::string& one : sys::names_many_files(file) ? sys::files_named_by(file) : std::vector{file})
      addresses.push_back({one, path, slice});
  }
  return addresses;
}

/// The path of the list of input files that one of its results has, or empty.
std::string path_of_files(const Shard& shard, const std::vector<h5::Entry>& entries) {
  for (std::size_t i = 0; i < shard.datasets.size(); ++i) {
    const auto result = shard.fact<std::string>(h5::result_attribute, i);
    const auto list = std::ranges::find(entries, result + h5::files_suffix, &h5::Entry::path);
    if (list != entries.end() && h5::find<std::string>(list->report, h5::result_attribute) == result)
      return list->path;
  }
  return "";
}

Shard open_shard(const h5::Address& address) {
  const std::string text = address.text();
  if (!address.slice.empty()) throw InputError(fmt::format("the shard {} cannot be a slice", text));
  const sys::FileStatus status = sys::status_of(address.file).value_or(sys::FileStatus{});
  const std::vector<h5::Entry> entries = h5::list_datasets(address.file);
  Shard shard{address.file, entries, status};
  std::erase_if(shard.datasets, [&](const h5::Entry& entry) {
    return h5::find<Shape>(entry.report, "shard").value_or(Shape{}).size() != 2 || entry.is_alias ||
           entry.is_scale ||
           (!address.path.empty() &&
            h5::find<std::string>(entry.report, h5::result_attribute) != address.path &&
            h5::find<std::string>(entry.report, h5::group_attribute) != address.path);
  });
  if (shard.datasets.empty()) {
    throw InputError(fmt::format("{} is not a shard: no finished run with --shard wrote it", text));
  }
  const std::string name = shard.name();
  for (std::size_t i = 0; i < shard.datasets.size(); ++i) {
    if (shard.name(i) == name && shard.fact<std::string>("job", i) == shard.fact<std::string>("job"))
      continue;
    throw InputError(fmt::format("{0} holds several shards; name one, as in {0}:{1}", text, name));
  }
  shard.has_offsets_dataset = std::ranges::any_of(entries, [&](const h5::Entry& entry) {
    return entry.path == name + h5::offsets_suffix &&
           h5::find<std::string>(entry.report, h5::result_attribute) == name;
  });
  shard.files_path = path_of_files(shard, entries);
  if (shard.fact<Index>("h5crunch_format") > std::max(result_format, format_with_totals)) {
    throw InputError(fmt::format("{} is from a newer version of h5crunch; merge it with that", text));
  }
  return shard;
}

}  // namespace

std::string Shard::suffix(std::size_t dataset) const {
  const std::string& path = datasets[dataset].path;
  return path.substr(std::min(path.size(), name().size()));
}

ItemOffsets Shard::offsets(const h5::Array& values) const {
  if (values.item_offsets() || !has_offsets_dataset) return values.item_offsets();
  Shape offsets = read_list(*this, h5::offsets_suffix);
  if (offsets.empty() || Shape{offsets.back()} != values.shape()) {
    throw InputError(values.name() + " was changed after it was written");
  }
  return std::make_shared<const Shape>(std::move(offsets));
}

Shape Shard::failed_items() const {
  if (datasets[0].report.contains("program")) return {};
  return h5::find<Index>(datasets[0].report, "failed") > 0 ? read_list(*this, h5::failed_suffix) : Shape{};
}

std::vector<Shard> open_shards(const std::vector<std::string>& parts) {
  std::vector<Shard> shards;
  for (const h5::Address& part : addresses_of(parts)) {
    const Shard& shard = shards.emplace_back(open_shard(part));
    const Shard& first = shards.front();
    if (shard.fact<std::string>("job") != first.fact<std::string>("job") || shard.count() != first.count() ||
        shard.datasets.size() != first.datasets.size()) {
      throw InputError(
          fmt::format("{} is from another job than {}: their options, inputs or numbers of shards differ",
                      shard.file, first.file));
    }
  }
  std::ranges::stable_sort(shards, {}, &Shard::index);
  const Index count = shards.front().count();
  for (Index i = 0; i < std::max(count, std::ssize(shards)); ++i) {
    if (i < std::ssize(shards) && shards[i].index() == i) continue;
    if (i > 0 && i < std::ssize(shards) && shards[i].index() == i - 1) {
      throw InputError(fmt::format("shard {}/{} is repeated: in {} and in {}", i - 1, count,
                                   shards[i - 1].file, shards[i].file));
    }
    throw InputError(fmt::format("shard {0}/{1} is missing; run it with --shard {0}/{1}", i, count));
  }
  return shards;
}

}  // namespace crunch::output
