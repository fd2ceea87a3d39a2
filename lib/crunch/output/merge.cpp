#include "crunch/output/merge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "crunch/output/shards.hpp"
#include "crunch/sys/failure.hpp"
#include "crunch/sys/thread_pool.hpp"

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
  array.may_fail = report.contains("failed") && !report.contains("program");
  Index covered = 0;
  Shape offsets{0};
  std::vector<Axes> axes;
  for (const Shard& shard : shards) {
    const h5::Array source({shard.file, shard.datasets[dataset].path, ""});
    if (&shard == shards.data()) {
      array.type = source.element().working_type();
      const bool may_be_whole =
          shard.datasets[0].report.contains("program") || shard.datasets[dataset].path.ends_with("_rank");
      const bool is_whole = may_be_whole && source.element().number != Number::floating;
      if (is_whole) array.kind = source.element().width == 1 ? Kind::boolean : Kind::integer;
    }
    const Region place{shard.fact<Shape>("shard_start", dataset), source.shape()};
    if ((array.kind == Kind::floating && source.element() != element_of(array.type)) ||
        source.element().bytes() != array.element_bytes() ||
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
  }
  if (array.is_variable_length || shards[0].has_offsets_dataset)
    array.offsets = std::make_shared<const Shape>(std::move(offsets));
  if (covered != element_count(array.shape)) throw InputError("the shards don't add up to the whole result");
  array.axes = merged_axes(axes, array.shape);
  return array;
}

h5::Attributes merged_facts(const std::vector<Shard>& shards) {
  h5::Attributes facts{{"shards", std::ssize(shards)},
                       {"inputs", shards[0].fact<std::vector<std::string>>("inputs")}};
  for (const char* name : {"operation", "job", "backend", "device", "plan"}) {
    facts[name] = shards[0].fact<std::string>(name);
  }
  for (const char* name : {"program", "passes"}) {
    if (const auto found = shards[0].datasets[0].report.find(name);
        found != shards[0].datasets[0].report.end())
      facts.insert(*found);
  }
  facts["shard_command"] = shards[0].fact<std::string>("command");
  for (const Shard& shard : shards) {
    for (const char* name : {"bytes_in", "bytes_out", "non_finite", "underflowed", "gaps", "input_changed",
                             "failed", "failed_right_sides", "ill_conditioned"}) {
      const auto count = h5::find<Index>(shard.datasets[0].report, name);
      if (count) facts[name] = h5::find<Index>(facts, name).value_or(0) + *count;
    }
    facts["seconds_compute"] =
        h5::find<double>(facts, "seconds_compute").value_or(0) + shard.fact<double>("seconds_compute");
  }
  const auto maker = [](const Shard& shard) {
    return shard.fact<std::string>("device") + shard.fact<std::string>("h5crunch_version");
  };
  if (std::ranges::count(shards, maker(shards[0]), maker) < std::ssize(shards)) {
    sys::warn(
        "the shards come from different devices or versions, so the last bits may differ from a single "
        "run's");
  }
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

Report merge(const MergeRequest& request, const OutputOptions& options, int threads) {
  if (request.is_virtual && options.compress > 0) {
    throw InputError("--virtual copies nothing, so there is nothing to --compress");
  }
  const std::vector<Shard> shards = open_shards(request.parts);
  std::vector<h5::ResultArray> arrays;
  for (std::size_t i = 0; i < shards[0].datasets.size(); ++i) {
    arrays.push_back(whole_array(shards, i, shards[0].is_group() ? options.group() : options.address.path));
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
  for (h5::ResultArray& array : stored) array.parts.resize(request.is_virtual ? array.parts.size() : 0);
  Output output(options, stored, files);
  output.list_failed(failed_items(shards));
  const auto listed = shards[0].files_path.empty() ? std::vector<std::string>{}
                                                   : h5::texts_at({shards[0].file, shards[0].files_path, ""});
  output.list_files(listed);
  output.create();
  sys::ThreadPool pool(threads);
  for (std::size_t i = 0; !request.is_virtual && i < arrays.size(); ++i) {
    for (const h5::VirtualPart& part : arrays[i].parts) copy_part(part, i, output, pool);
  }
  const bool is_split = shards[0].suffix(0) == "_imag";
  return {options.address.text(),
          arrays[0].shape,
          is_split ? arrays[0].type.complex() : arrays[0].type,
          output.publish(merged_facts(shards), pool),
          arrays[0].kind,
          false,
          listed};
}

}  // namespace crunch::output
