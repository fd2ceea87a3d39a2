#include "engine/job/result_arrays.hpp"

namespace crunch::job {
namespace {

h5::ResultArray array_of(const Schedule& schedule, const graph::Output& output, const JobOptions& options) {
  const graph::Value& value = schedule.graph.value(output.value);
  const Region part = schedule.held(output.value);
  const std::string path = schedule.name + output.suffix;
  h5::ResultArray array{path, part.count, value.type, schedule.writes_group ? path : schedule.name};
  if (options.shard) array.attributes = {{"shard_start", part.start}, {"shard_whole_shape", value.shape}};
  if (!schedule.shard_attributes.empty()) {
    for (const auto& [name, fact] : schedule.shard_attributes[&output - schedule.graph.outputs().data()])
      array.attributes[name] = fact;
  }
  if (!value.units.empty()) array.attributes["units"] = value.units;
  if (schedule.writes_group) array.attributes[h5::group_attribute] = schedule.name;
  for (std::size_t i = 0; i < value.axes.size() && !value.offsets; ++i)
    array.axes.push_back(value.axes[i].sliced(part.start[i], part.count[i]));
  return array;
}

}  // namespace

std::vector<h5::ResultArray> result_arrays(const Schedule& schedule, const JobOptions& options) {
  std::vector<h5::ResultArray> arrays;
  for (const graph::Output& output : schedule.graph.outputs()) {
    const graph::Value& value = schedule.graph.value(output.value);
    const Region& region = schedule.regions[schedule.write_of(output.value).pass];
    h5::require_within_limit(value.shape, "the result");
    h5::ResultArray array = array_of(schedule, output, options);
    array.may_fail = schedule.has_outcomes() && schedule.program.empty();
    array.is_variable_length = value.is_variable_length;
    // With a single item there is no batch axis to be empty.
    if (region.size() == 0 && element_count(array.shape) > 0) {
      if (array.shape.empty()) array.shape.resize(1);
      array.shape[0] = 0;
    }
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
  return arrays;
}

}  // namespace crunch::job
