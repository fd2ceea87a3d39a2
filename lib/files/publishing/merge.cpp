#include "files/publishing/merge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/sys/failure.hpp"
#include "base/sys/thread_pool.hpp"
#include "files/publishing/range_verdict.hpp"
#include "files/publishing/shards.hpp"

namespace crunch::output {
namespace {

namespace fs = std::filesystem;

bool lies_within(const Region& region, const Shape& shape) {
  if (region.start.size() != shape.size() || region.count.size() != shape.size()) return false;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (region.start[axis] < 0 || region.count[axis] > shape[axis] - region.start[axis]) return false;
  }
  return true;
}

/// Whether two parts follow each other along the axis that is cut, and have all of the others.
bool are_neighbours(const Region& before, const Region& next, const Shape& shape) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const bool is_whole = before.count[axis] == shape[axis] && next.count[axis] == shape[axis];
    if (!is_whole && next.start[axis] != before.start[axis] + before.count[axis]) return false;
  }
  return true;
}

void require_exact_cover(const h5::ResultArray& array) {
  Index covered = 0;
  bool is_in_line = true;
  for (std::size_t i = 0; i < array.parts.size(); ++i) {
    covered += array.parts[i].region.size();
    is_in_line &= i == 0 || are_neighbours(array.parts[i - 1].region, array.parts[i].region, array.shape);
  }
  if (is_in_line && covered == element_count(array.shape)) return;
  throw InputError(
      "the shards don't add up to the whole result; compute them all with one --memory and one version of "
      "h5crunch");
}

/// Adds a shard's count to that of the shards before it, if it has one.
void add_count(const h5::Attributes& report, const char* name, h5::Attributes& sums) {
  if (const auto count = h5::find<Index>(report, name))
    sums[name] = h5::find<Index>(sums, name).value_or(0) + *count;
}

/// A shard has all of an axis, or else the shards follow each other along it.
Axes merged_axes(const std::vector<Axes>& shards, const Shape& shape) {
  Axes axes;
  for (std::size_t i = 0; i < std::min(shape.size(), shards[0].size()); ++i) {
    Axes parts;
    for (const Axes& shard : shards) parts.push_back(i < shard.size() ? shard[i] : Axis{});
    axes.push_back(parts[0].length == shape[i] ? parts[0] : joined_axes(parts));
  }
  return axes;
}

/// One dataset of the whole result, with the shards that hold some of it as its parts.
h5::ResultArray whole_array(const std::vector<Shard>& shards, std::size_t dataset, const std::string& name) {
  const std::string result = shards[0].fact<std::string>(h5::result_attribute, dataset);
  h5::ResultArray array{name + shards[0].suffix(dataset),
                        shards[0].fact<Shape>("shard_whole_shape", dataset),
                        {},
                        name + result.substr(std::min(result.size(), shards[0].name().size()))};
  if (shards[0].is_group()) array.attributes[h5::group_attribute] = name;
  const h5::Attributes& report = shards[0].datasets[dataset].report;
  for (const char* own : {order_attribute, "units"}) {
    if (report.contains(own)) array.attributes.insert(*report.find(own));
  }
  array.may_fail = report.contains("failed") && !report.contains("program");
  Index covered = 0;
  Shape offsets{0};
  std::vector<Axes> axes;
  for (const Shard& shard : shards) {
    const h5::Array source({shard.file, shard.datasets[dataset].path, ""});
    // Only a program's results and the ranks of `lstsq` are written as integers.
    const bool may_be_exact =
        shard.datasets[0].report.contains("program") || shard.datasets[dataset].path.ends_with("_rank");
    if (&shard == shards.data()) array.type = may_be_exact ? source.own_type() : source.working_type();
    const Region place{shard.fact<Shape>("shard_start", dataset), source.shape()};
    if (source.own_type() != array.type || source.element() != element_of(array.type) ||
        (place.size() > 0 && !lies_within(place, array.shape))) {
      throw InputError(fmt::format("{} was changed after it was written", source.name()));
    }
    if (place.size() > 0 || element_count(array.shape) == 0) axes.push_back(source.axes());
    if (place.size() > 0) array.parts.push_back({shard.file, shard.datasets[dataset].path, place});
    if (const ItemOffsets own = shard.offsets(source)) {
      std::transform(own->begin() + 1, own->end(), std::back_inserter(offsets),
                     [&](Index row) { return covered + row; });
    }
    array.is_variable_length = source.item_offsets() != nullptr;
    covered += place.size();
    for (const char* count : count_attributes)
      add_count(shard.datasets[dataset].report, count, array.attributes);
  }
  if (array.is_variable_length || shards[0].has_offsets_dataset)
    array.offsets = std::make_shared<const Shape>(std::move(offsets));
  require_exact_cover(array);
  array.axes = merged_axes(axes, array.shape);
  return array;
}

/// A total, with the dataset of `file` that has its values as its one part.
h5::ResultArray total_array(const Shard& shard, std::size_t dataset, const std::string& name,
                            const std::string& file) {
  h5::ResultArray array = whole_array({shard}, dataset, name);
  array.parts.at(0).file = file;
  const h5::Attributes report = h5::list_datasets(file, array.parts[0].path).at(0).report;
  for (const char* count : count_attributes) add_count(report, count, array.attributes);
  return array;
}

/// What --verify found, if it checked every shard.
h5::Attributes merged_verdict(const std::vector<Shard>& shards) {
  h5::Attributes facts;
  for (const Shard& shard : shards) {
    const h5::Attributes& report = shard.datasets[0].report;
    if (!report.contains("verify_error")) return {};
    for (const char* name : {"verify_error", "verify_tolerance"})
      facts[name] = std::max(h5::find<double>(facts, name).value_or(0), shard.fact<double>(name));
    for (const char* name : {"verify_items", "verify_values"}) add_count(report, name, facts);
  }
  return facts;
}

void require_within_range(const std::vector<Shard>& shards) {
  SampledCalls calls;
  for (const Shard& shard : shards) {
    for (const h5::Entry& dataset : shard.datasets) {
      if (const auto lines = h5::find<std::vector<std::string>>(dataset.report, range_attribute))
        add_lines(*lines, calls);
    }
  }
  if (const auto error = range_error(calls)) throw InputError(*error);
}

void require_unchanged(const std::vector<Shard>& shards) {
  for (const Shard& shard : shards) {
    if (shard.status.is_same_version(sys::status_of(shard.file).value_or(sys::FileStatus{}))) continue;
    throw InputError(fmt::format(
        "{} changed while it was being merged, so nothing was published; merge again once its run has ended",
        shard.file));
  }
}

std::string distinct_facts(const std::vector<Shard>& shards, const char* name) {
  std::set<std::string> seen;
  std::string list;
  for (const Shard& shard : shards) {
    const auto value = shard.fact<std::string>(name);
    if (seen.insert(value).second) list += (list.empty() ? "" : ", ") + value;
  }
  return list;
}

void warn_of_other_makers(const std::vector<Shard>& shards) {
  const auto maker = [](const Shard& shard) {
    return fmt::format("version {} on {}", shard.fact<std::string>("h5crunch_version"),
                       shard.fact<std::string>("device"));
  };
  const auto other =
      std::ranges::find_if(shards, [&](auto& shard) { return maker(shard) != maker(shards[0]); });
  if (other == shards.end()) return;
  sys::warn(fmt::format(
      "the shards come from different devices or versions, so the last bits may differ from a single run's: "
      "{} is from {}, and {} from {}; --device keeps all shards on one kind of device",
      shards[0].file, maker(shards[0]), other->file, maker(*other)));
}

h5::Attributes merged_facts(const std::vector<Shard>& shards) {
  h5::Attributes facts{{"shards", std::ssize(shards)},
                       {"inputs", shards[0].fact<std::vector<std::string>>("inputs")}};
  for (const char* name : {"operation", "job", "plan"}) facts[name] = shards[0].fact<std::string>(name);
  for (const char* name : {"backend", "device"}) facts[name] = distinct_facts(shards, name);
  for (const char* name : {"program", "passes", "host_calls"}) {
    if (const auto found = shards[0].datasets[0].report.find(name);
        found != shards[0].datasets[0].report.end())
      facts.insert(*found);
  }
  facts["shard_command"] = shards[0].fact<std::string>("command");
  for (const Shard& shard : shards) {
    for (const char* name : {"bytes_in", "bytes_out", "gaps", "input_changed", "failed", "failed_right_sides",
                             "ill_conditioned"})
      add_count(shard.datasets[0].report, name, facts);
    facts["seconds_compute"] =
        h5::find<double>(facts, "seconds_compute").value_or(0) + shard.fact<double>("seconds_compute");
  }
  facts.merge(merged_verdict(shards));
  warn_of_other_makers(shards);
  return facts;
}

Shape failed_items(const std::vector<Shard>& shards) {
  Shape items;
  for (const Shard& shard : shards) std::ranges::copy(shard.failed_items(), std::back_inserter(items));
  std::ranges::sort(items);
  return items;
}

void copy_part(const h5::VirtualPart& part, std::size_t array, const Output& output, sys::ThreadPool& pool) {
  const h5::Array source({part.file, part.path, ""});
  const Partition tiles(whole(source.shape()),
                        run_tile(source.shape(), (8 << 20) / source.element().bytes()));
  std::vector<std::byte> buffer(tiles[0].size() * source.element().bytes());
  for (Index i = 0; i < tiles.size(); ++i) {
    source.read(tiles[i], buffer.data(), pool);
    output.write(array, part.region.part(tiles[i]), buffer.data());
  }
}

/// The library looks for a relative source in the folder of the virtual dataset's file.
std::vector<h5::ResultArray> with_relative_parts(std::vector<h5::ResultArray> arrays,
                                                 const std::string& output) {
  const fs::path folder = fs::weakly_canonical(fs::absolute(output)).parent_path();
  for (h5::ResultArray& array : arrays) {
    for (h5::VirtualPart& part : array.parts) part.file = fs::relative(part.file, folder);
  }
  return arrays;
}

}  // namespace

void join_handed(const std::vector<Shard>& shards, const std::string& file) {
  std::vector<h5::ResultArray> arrays;
  for (std::size_t i = 0; i < shards[0].datasets.size(); ++i) {
    if (!shards[0].role(i).empty() && shards[0].role(i) != total_role)
      arrays.push_back(whole_array(shards, i, shards[0].name()));
  }
  h5::ResultFile joined(file, h5::ResultFile::Mode::create);
  for (const h5::ResultArray& array : with_relative_parts(arrays, file)) joined.add(array);
  joined.close();
}

Report merge(const std::vector<Shard>& shards, const MergeRequest& request, const OutputOptions& options,
             int threads, const Totals& totals) {
  if (request.is_virtual && !options.compression.empty()) {
    throw InputError("--virtual copies nothing, so there is nothing to --compress");
  }
  require_within_range(shards);
  const std::string name = shards[0].is_group() ? options.group() : options.address.path;
  std::vector<h5::ResultArray> arrays;
  for (std::size_t i = 0; i < shards[0].datasets.size(); ++i) {
    if (shards[0].role(i).empty()) arrays.push_back(whole_array(shards, i, name));
    if (shards[0].role(i) == total_role) arrays.push_back(total_array(shards[0], i, name, totals.file));
  }
  if (request.is_virtual && arrays[0].is_variable_length)
    throw InputError("variable-length shards can only be copied; leave out --virtual");
  std::vector<std::string> files;
  files.reserve(shards.size());
  for (const Shard& shard : shards) {
    files.push_back(shard.file);
    if (request.is_virtual && sys::is_same_file(shard.file, options.address.file)) {
      throw InputError(
          fmt::format("the output {} is one of the shards; choose another", options.address.file));
    }
  }

  auto stored = with_relative_parts(arrays, options.address.file);
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    const bool is_total = !arrays[i].parts.empty() && arrays[i].parts[0].file == totals.file;
    (request.is_virtual && !is_total ? arrays : stored)[i].parts.clear();
  }
  Output output(options, stored, files);
  output.list_failed(failed_items(shards));
  const auto listed = shards[0].files_path.empty() ? std::vector<std::string>{}
                                                   : h5::texts_at({shards[0].file, shards[0].files_path, ""});
  output.list_files(listed);
  output.create();
  sys::ThreadPool pool(threads);
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    for (const h5::VirtualPart& part : arrays[i].parts) copy_part(part, i, output, pool);
  }
  h5::Attributes facts = merged_facts(shards);
  for (const char* count : {"failed", "failed_right_sides", "ill_conditioned"})
    add_count(totals.facts, count, facts);
  return output.publish(facts, pool, [&] { require_unchanged(shards); });
}

}  // namespace crunch::output
