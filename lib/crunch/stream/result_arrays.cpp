#include "crunch/stream/result_arrays.hpp"

namespace crunch::stream {
namespace {

Operand operand_of(const Scale& scale, const Layout& layout) {
  const Operand& result = layout.results[0];
  return {{result.shape[scale.axis]}, {result.axes[scale.axis]}, {.is_double = true}, scale.suffix};
}

h5::ResultArray array_of(const Operand& result, const Region& shard, const JobOptions& options) {
  const Region part = result.part(shard);
  h5::ResultArray array{options.output.address.path + result.suffix, part.count, result.type};
  if (options.shard) array.attributes = {{"shard_start", part.start}, {"shard_whole_shape", result.shape}};
  return array;
}

}  // namespace

std::vector<h5::ResultArray> result_arrays(const Layout& layout, const Region& shard, const Inputs& inputs,
                                           const JobOptions& options) {
  if (options.split && !layout.results[0].type.is_complex) {
    throw InputError("--split is for a complex result, and this one is real");
  }
  std::vector<h5::ResultArray> arrays;
  for (const Operand& result : layout.results) {
    h5::require_within_limit(result.shape, "the result");
    h5::ResultArray array = array_of(result, shard, options);
    array.may_fail = layout.has_outcomes;
    // With a single item there is no batch axis to be empty.
    if (shard.size() == 0 && element_count(array.shape) > 0) array.shape.at(0) = 0;
    if (result.offsets) {
      array.offsets =
          std::make_shared<const Shape>(some_offsets(*result.offsets, shard.start[0], shard.count[0]));
      array.is_variable_length = inputs.streamed()[0].sources[0]->item_offsets() != nullptr;
    }
    if (options.split && result.type.is_complex) {
      array.type = result.type.real();
      for (const char* suffix : {"_real", "_imag"}) arrays.emplace_back(array).path += suffix;
    } else {
      arrays.push_back(array);
    }
  }
  for (const Scale& scale : layout.scales) {
    arrays.push_back(array_of(operand_of(scale, layout), shard, options));
    arrays.back().attributes[h5::scale_attribute] = Index{scale.axis};
  }
  return arrays;
}

void write_scales(const Layout& layout, const Region& shard, std::size_t arrays, const Output& output) {
  std::size_t array = arrays - layout.scales.size();
  for (const Scale& scale : layout.scales) {
    const Region part = operand_of(scale, layout).part(shard);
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

}  // namespace crunch::stream
