#include "crunch/job/inspection.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "crunch/sys/failure.hpp"
#include "crunch/sys/strided_copy.hpp"

namespace crunch::job {
namespace {

using Bytes = std::vector<std::byte>;

/// The part of an array that `item` needs, out of the part that `slab` has on the device.
Bytes fetch(const stream::Device& device, const graph::Binding& binding, const graph::Array& array,
            const Region& slab, const Region& item) {
  const Region part = binding.part(item).within(binding.part(slab));
  const Index width = binding.type.bytes();
  if (part.size() == 0) return {};
  const Shape strides = sys::byte_strides(array.shape, width);
  Bytes span(offset_of(unravel(part.size() - 1, part.count), strides) + width);
  device.copy_out(span.data(), static_cast<const std::byte*>(array.data) + offset_of(part.start, strides),
                  std::ssize(span));
  Bytes bytes(part.size() * width);
  sys::strided_copy(span.data(), strides, bytes.data(), sys::byte_strides(part.count, width), part.count,
                    width);
  return bytes;
}

graph::Values values_of(const Bytes& bytes, Type type) {
  graph::Values values(bytes.size() / type.bytes());
  with_type(type, [&]<class T>(T) {
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = scalar_cast<c128>(reinterpret_cast<const T*>(bytes.data())[i]);
  });
  return values;
}

std::vector<graph::ItemArray> fetch_all(const stream::Device& device,
                                        const std::vector<graph::Binding>& bindings,
                                        const std::vector<graph::Array>& arrays, const Region& slab,
                                        const Region& item) {
  std::vector<graph::ItemArray> items;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    items.push_back(
        graph::array_of(bindings[i].part(item).count,
                        values_of(fetch(device, bindings[i], arrays[i], slab, item), bindings[i].type)));
  }
  return items;
}

bool has_failed_in(const stream::Device& device, const graph::Slab& slab, Index item) {
  Outcome outcome{};
  if (slab.outcomes.data != nullptr) {
    device.copy_out(reinterpret_cast<std::byte*>(&outcome),
                    reinterpret_cast<const std::byte*>(slab.outcomes.data + item), 1);
  }
  return has_failed(outcome);
}

}  // namespace

void StepChecker::inspect(const stream::Device& device, const graph::Step& step, const graph::Slab& slab) {
  const graph::Call& call = graph_.calls()[step.call.value()];
  const graph::Grid& grid = call.node->grid();
  if (slab.region.count.back() < grid.sum.extent) return gather(device, step, slab);
  const Index items = graph::items_in(slab.region);
  // An item of a light node is a single element.
  const Index count = std::min<Index>(items, call.node->is_light() ? 8 : 2);
  for (Index i = 0; i < count; ++i) {
    const Index number = (items - 1) * i / std::max<Index>(count - 1, 1);
    if (has_failed_in(device, slab, number)) continue;
    const Region item = graph::item_at(slab.region, number);
    check(call, {fetch_all(device, grid.operands, slab.operands, slab.region, item),
                 fetch_all(device, grid.results, slab.results, slab.region, item), item});
  }
}

void StepChecker::gather(const stream::Device& device, const graph::Step& step, const graph::Slab& slab) {
  const graph::Call& call = graph_.calls()[step.call.value()];
  const graph::Grid& grid = call.node->grid();
  const Region piece = graph::item_at(slab.region, 0);
  if (piece.start.back() == 0) {
    Gathering& begun = sums_[&step] = {piece};
    begun.item.count.back() = grid.sum.extent;
    for (std::size_t i = 0; i < grid.operands.size(); ++i) {
      unlink(begun.operands.emplace_back(spill_path_ + "verify", O_RDWR | O_CREAT | O_TRUNC, 0600)
                 .path()
                 .c_str());
    }
  }
  // A resumed run may have missed the beginning.
  if (!sums_.contains(&step)) return;
  const auto& [item, files] = sums_.at(&step);
  graph::Sample sample{.inputs = {}, .results = {}, .item = item};
  for (std::size_t i = 0; i < grid.operands.size(); ++i) {
    const graph::Binding& operand = grid.operands[i];
    const sys::FileArray stored(files[i], 0, operand.part(item).count, operand.type.bytes());
    stored.write(operand.part(piece).within(operand.part(item)),
                 fetch(device, operand, slab.operands[i], slab.region, piece).data());
    sample.inputs.push_back({operand.part(item).count, [stored, type = operand.type](const Region& region) {
                               Bytes bytes(region.size() * type.bytes());
                               stored.read(select(region), bytes.data());
                               return values_of(bytes, type);
                             }});
  }
  if (!grid.finishes(slab.region)) return;
  sample.results = fetch_all(device, grid.results, slab.results, slab.region, item);
  check(call, sample);
  sums_.erase(&step);
}

void StepChecker::check(const graph::Call& call, const graph::Sample& sample) {
  verdict_ +=
      verdict_on(call.node->verify(sample),
                 fmt::format("item {} of {}", to_string(graph::batch_of(sample.item).start), call.name));
}

}  // namespace crunch::job
