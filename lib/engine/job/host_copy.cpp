#include "engine/job/host_copy.hpp"

#include <utility>

#include "base/sys/resources.hpp"
#include "base/sys/strided_copy.hpp"

namespace crunch::job {

HostCopy::HostCopy(stream::Source& origin, Region held)
    : origin_(origin),
      held_(std::move(held)),
      strides_(sys::byte_strides(held_.count, origin.element().bytes())),
      memory_(new std::byte[held_.size() * origin.element().bytes()]) {
  sys::prefer_huge_pages(memory_.get(), held_.size() * origin.element().bytes());
}

Index HostCopy::offset_in_memory(const Region& part) const {
  return offset_of(part.within(held_).start, strides_);
}

void HostCopy::read(const Region& part, std::byte* out, sys::ThreadPool& pool) const {
  if (!is_full_) {
    origin_.read(part, out, pool);
    store(part, out);
  } else if (part.size() > 0) {
    const Index width = element().bytes();
    sys::strided_copy(memory_.get() + offset_in_memory(part), strides_, out,
                      sys::byte_strides(part.count, width), part.count, width);
  }
}

void HostCopy::store(const Region& part, const std::byte* elements) const {
  if (part.size() == 0) return;
  const Index width = element().bytes();
  const Index first = offset_in_memory(part);
  const std::scoped_lock lock(mutex_);
  sys::strided_copy(elements, sys::byte_strides(part.count, width), memory_.get() + first, strides_,
                    part.count, width);
  unsaved_ = unsaved_.around({first, offset_of(unravel(part.size() - 1, part.count), strides_) + width});
}

Index HostCopy::unsaved_bytes() const {
  const std::scoped_lock lock(mutex_);
  return unsaved_.count;
}

Index HostCopy::save(const sys::File& file, Index offset) {
  const std::scoped_lock lock(mutex_);
  file.write(offset + unsaved_.start, memory_.get() + unsaved_.start, unsaved_.count);
  return std::exchange(unsaved_, {}).count;
}

}  // namespace crunch::job
