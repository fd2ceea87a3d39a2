#include "engine/job/step_capture.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/sys/strided_copy.hpp"

namespace crunch::job {
namespace {

/// How many items of each step of `pass` are worth checking. One costs the elements of the chunks that it
/// lies in.
Index items_to_sample(const Schedule& schedule, const graph::Pass& pass, const Inputs& inputs) {
  constexpr Index most_of_a_step = 16;
  constexpr Index most_of_a_job = 64;
  constexpr Index most_elements = 1 << 22;
  Shape grain = grain_of(schedule.graph, pass, inputs);
  grain.back() = pass.grid.region().count.back();
  const Index elements = std::max<Index>(element_count(pass.grid.main_array().largest(grain)), 1);
  return std::min(
      {most_elements / elements, most_of_a_step, most_of_a_job / std::ssize(schedule.graph.calls())});
}

bool has_item(const Region& slab, const Region& item) {
  for (std::size_t axis = 0; axis + 1 < slab.start.size(); ++axis) {
    if (item.start[axis] < slab.start[axis] || item.start[axis] >= slab.start[axis] + slab.count[axis])
      return false;
  }
  return true;
}

/// A `part` of an array on the device, as a dense one on the host.
std::vector<std::byte> fetch(const stream::Device& device, const graph::Array& array, const Region& part,
                             Index width) {
  const Shape strides = sys::byte_strides(array.shape, width);
  std::vector<std::byte> span(offset_of(unravel(part.size() - 1, part.count), strides) + width);
  device.copy_out(span.data(), static_cast<const std::byte*>(array.data) + offset_of(part.start, strides),
                  std::ssize(span));
  std::vector<std::byte> bytes(part.size() * width);
  sys::strided_copy(span.data(), strides, bytes.data(), sys::byte_strides(part.count, width), part.count,
                    width);
  return bytes;
}

}  // namespace

StepCapture::StepCapture(const Schedule& schedule, const Inputs& inputs, std::string path)
    : schedule_(schedule), path_(std::move(path)) {
  for (std::size_t p = 0; p < schedule.passes.size(); ++p) {
    const Index wanted = items_to_sample(schedule, schedule.passes[p], inputs);
    for (const graph::Step& step : schedule.passes[p].steps) {
      if (!step.call || schedule.shares[p].size() == 0) continue;
      const Region share = step.place.part(schedule.shares[p]);
      const Index items = share.size() > 0 ? graph::items_in(share) : 0;
      // An item of a light node is mostly a single element.
      const Index least = schedule.graph.calls()[*step.call].node->is_light() ? 8 : 2;
      const Index count = std::min(items, std::max(wanted, least));
      for (Index i = 0; i < count; ++i)
        add_item(p, step, graph::item_at(share, (items - 1) * i / std::max<Index>(count - 1, 1)));
    }
  }
}

void StepCapture::add_item(std::size_t pass, const graph::Step& step, const Region& region) {
  const graph::Grid& grid = schedule_.graph.calls()[step.call.value()].node->grid();
  items_of_[&step].push_back(items_.size());
  SampledItem& item = items_.emplace_back(SampledItem{pass, &step, region});
  item.is_complete = true;
  const auto offsets_of = [&](const std::vector<int>& arrays, const std::vector<graph::Binding>& bindings,
                              const std::vector<int>& in_files) {
    Shape offsets(arrays.size(), in_other_file);
    for (std::size_t i = 0; i < arrays.size(); ++i) {
      if (std::ranges::count(in_files, arrays[i]) == 0) offsets[i] = make_room(item, bindings[i]);
    }
    return offsets;
  };
  item.operand_offsets = offsets_of(step.operands, grid.operands, schedule_.passes[pass].read);
  item.result_offsets = offsets_of(step.results, grid.results, schedule_.passes[pass].written);
}

Index StepCapture::make_room(SampledItem& item, const graph::Binding& array) {
  item.is_complete = false;
  return std::exchange(bytes_, bytes_ + array.part(item.region).size() * array.type.bytes());
}

void StepCapture::copy_also(std::size_t pass, const std::function<bool(graph::ValueId)>& is_in_memory) {
  for (SampledItem& item : std::ranges::equal_range(items_, pass, {}, &SampledItem::pass)) {
    const graph::Call& call = schedule_.graph.calls()[item.step->call.value()];
    const auto add = [&](Shape& offsets, const std::vector<graph::ValueId>& values,
                         const std::vector<graph::Binding>& bindings) {
      for (std::size_t i = 0; i < offsets.size(); ++i) {
        if (offsets[i] == in_other_file && is_in_memory(values[i])) offsets[i] = make_room(item, bindings[i]);
      }
    };
    add(item.operand_offsets, call.operands, call.node->grid().operands);
    add(item.result_offsets, call.results, call.node->grid().results);
  }
}

bool StepCapture::copies_from(std::size_t pass) const {
  // It looks at no item, because ranks with an empty share must answer alike.
  const graph::Pass& own = schedule_.passes[pass];
  return own.read.size() + own.written.size() < own.arrays.size();
}

void StepCapture::forget_kept_values_before(std::size_t pass) {
  const graph::Graph& graph = schedule_.graph;
  const auto is_kept = [&](graph::ValueId value) { return graph.origin(value) && !graph.is_output(value); };
  for (SampledItem& item : items_) {
    const graph::Call& call = graph.calls()[item.step->call.value()];
    if (item.pass < pass &&
        (std::ranges::any_of(call.operands, is_kept) || std::ranges::any_of(call.results, is_kept)))
      item.is_complete = false;
  }
}

void StepCapture::see(const stream::Device& device, const graph::Step& step, const graph::Slab& slab) {
  for (const std::size_t number : items_of_[&step]) {
    SampledItem& item = items_[number];
    if (item.is_complete || !has_item(slab.region, item.region)) continue;
    item.is_begun |= slab.region.start.back() == 0;
    if (item.is_begun) copy(device, slab, item);
  }
}

void StepCapture::copy(const stream::Device& device, const graph::Slab& slab, SampledItem& item) {
  if (!file_) unlink(file_.emplace(path_, O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW, 0600).path().c_str());
  const graph::Grid& grid = schedule_.graph.calls()[item.step->call.value()].node->grid();
  Region terms = item.region;
  terms.start.back() = slab.region.start.back();
  terms.count.back() = slab.region.count.back();
  const auto copy_all = [&](const Shape& offsets, const std::vector<graph::Binding>& bindings,
                            const std::vector<graph::Array>& arrays) {
    for (std::size_t i = 0; i < offsets.size(); ++i) {
      const Region part = bindings[i].part(terms);
      if (offsets[i] == in_other_file || part.size() == 0) continue;
      const auto bytes =
          fetch(device, arrays[i], part.within(bindings[i].part(slab.region)), bindings[i].type.bytes());
      copy_of(item, offsets[i], bindings[i]).write(part.within(bindings[i].part(item.region)), bytes.data());
    }
  };
  copy_all(item.operand_offsets, grid.operands, slab.operands);
  if (!grid.finishes(slab.region)) return;
  copy_all(item.result_offsets, grid.results, slab.results);
  item.is_complete = true;
}

std::vector<const SampledItem*> StepCapture::complete_items() const {
  std::vector<const SampledItem*> complete;
  for (const SampledItem& item : items_) {
    if (item.is_complete) complete.push_back(&item);
  }
  return complete;
}

sys::FileArray StepCapture::copy_of(const SampledItem& item, Index offset,
                                    const graph::Binding& binding) const {
  return {file_.value(), offset, binding.part(item.region).count, binding.type.bytes()};
}

}  // namespace crunch::job
