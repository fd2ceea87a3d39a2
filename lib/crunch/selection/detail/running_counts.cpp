#include "crunch/selection/detail/running_counts.hpp"

#include "crunch/core/error.hpp"
#include "crunch/team/detail/flat_arrays.hpp"
#include "crunch/team/work_space.hpp"

namespace crunch {
namespace {

struct AddCounts {
  const Index* more;
  Index* counts;

  CRUNCH_INLINE void operator()(const Offsets<1>& at) const { counts[at[0]] += more[at[0]]; }
};

}  // namespace

void RunningCounts::reserve(const ExecutionSpace& space, Index items) {
  counts_ = borrow<Index>(space, "crunch::counts::running", items * width_);
  received_ = borrow<Index>(space, "crunch::counts::received", items * width_);
}

Index* RunningCounts::begin_step(const ExecutionSpace& space, Index items, Index first) const {
  require_reserved(std::cmp_less_equal(items * width_, counts_.size()));
  if (first == begin_of_share_)
    detail::fill_elements("crunch::counts::clear", space, counts_.data(), items * width_, 0);
  return counts_.data();
}

void RunningCounts::end_step(Index end) const {
  if (send_ && end == end_of_share_) send_(0, reinterpret_cast<double*>(counts_.data()));
}

std::span<std::byte> RunningCounts::carry(Index items) const {
  return std::as_writable_bytes(std::span(counts_.data(), items * width_));
}

void RunningCounts::share(Index first, Index last, PieceCopy send) {
  begin_of_share_ = first * block_;
  end_of_share_ = last * block_;
  send_ = std::move(send);
}

void RunningCounts::join(const ExecutionSpace& space, Index items, Index first, Index last,
                         const PieceCopy& receive) {
  share(0, 0, {});
  Index* const counts = begin_step(space, items, first * block_);
  if (first == last) return;
  receive(0, reinterpret_cast<double*>(received_.data()));
  launch_elementwise("crunch::counts::add", space, coordinates<1>({items * width_}),
                     AddCounts{received_.data(), counts});
}

}  // namespace crunch
