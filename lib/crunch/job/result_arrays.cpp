#include "crunch/job/result_arrays.hpp"

#include <algorithm>

namespace crunch::job {
namespace {

struct HeldScale {
  const graph::Scale& scale;
  Shape shape;
  Region part;
};

std::vector<HeldScale> scales_of(const Schedule& schedule) {
  const graph::ValueId value = schedule.graph.outputs()[0].value;
  const Region held = schedule.held(value);
  std::vector<HeldScale> scales;
  for (const graph::Scale& scale : schedule.graph.outputs()[0].scales) {
    scales.push_back({scale,
                      {schedule.graph.value(value).shape[scale.axis]},
                      {{held.start[scale.axis]}, {held.count[scale.axis]}}});
  }
  return scales;
}

h5::ResultArray array_of(const Schedule& schedule, const std::string& suffix, const Shape& shape,
                         const Region& part, Type type, const JobOptions& options) {
  const std::string path = schedule.name + suffix;
  h5::ResultArray array{path, part.count, type, schedule.writes_group ? path : schedule.name};
  if (options.shard) array.attributes = {{"shard_start", part.start}, {"shard_whole_shape", shape}};
  if (schedule.writes_group) array.attributes[h5::group_attribute] = schedule.name;
  return array;
}

}  // namespace

std::vector<h5::ResultArray> result_arrays(const Schedule& schedule, const JobOptions& options) {
  std::vector<h5::ResultArray> arrays;
  for (const graph::Output& output : schedule.graph.outputs()) {
    const graph::Value& value = schedule.graph.value(output.value);
    const Region& region = schedule.regions[schedule.write_of(output.value).pass];
    h5::require_within_limit(value.shape, "the result");
    h5::ResultArray array =
        array_of(schedule, output.suffix, value.shape, schedule.held(output.value), value.type, options);
    array.kind = output.kind;
    array.may_fail = schedule.has_outcomes() && schedule.program.empty();
    array.is_variable_length = value.is_variable_length;
    // With a single item there is no batch axis to be empty.
    if (region.size() == 0 && element_count(array.shape) > 0) array.shape.at(0) = 0;
    if (value.offsets) {
      array.offsets =
          std::make_shared<const Shape>(some_offsets(*value.offsets, region.start[0], region.count[0]));
    }
    if (planes_of(value.type, options) == 2) {
      array.type = value.type.real();
      for (const char* suffix : {"_real", "_imag"}) arrays.emplace_back(array).path += suffix;
    } else {
      arrays.push_back(array);
    }
  }
  if (options.split && arrays.size() == schedule.graph.outputs().size()) {
    throw InputError("--split is for a complex result, and this one is real");
  }
  for (const auto& [scale, shape, part] : scales_of(schedule)) {
    arrays.push_back(array_of(schedule, "_" + scale.name, shape, part, {.is_double = true}, options));
    arrays.back().attributes[h5::scale_attribute] = Index{scale.axis};
  }
  return arrays;
}

void write_scales(const Schedule& schedule, std::size_t arrays, const output::Output& output) {
  const std::vector<HeldScale> scales = scales_of(schedule);
  std::size_t array = arrays - scales.size();
  for (const auto& [scale, shape, part] : scales) {
    const Partition tiles(part, {1 << 16});
    for (Index t = 0; t < tiles.size(); ++t) {
      const Region tile = tiles[t];
      std::vector<double> values(tile.size());
      for (Index i = 0; i < std::ssize(values); ++i) values[i] = scale.coordinate(tile.start[0] + i);
      output.write(array, tile.within(part), reinterpret_cast<const std::byte*>(values.data()));
    }
    ++array;
  }
}

}  // namespace crunch::job
