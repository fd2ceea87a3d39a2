#include "crunch/blas/sum_tree.hpp"

#include "crunch/core/error.hpp"
#include "crunch/team/elementwise.hpp"
#include "crunch/team/read_only.hpp"

namespace crunch {
namespace {

/// Adds the children of one node, in order. The offsets are the node, the sum's place in a block, and its
/// place in the carry.
struct AddChildren {
  Index fan_in;
  /// The children at hand are [first, last), and lie `pitch` apart.
  Index first;
  Index last;
  Index pitch;
  const double* children;
  double* carry;
  /// Null if the node will have more children in a later run.
  double* nodes;

  CRUNCH_INLINE void operator()(const Offsets<3>& at) const {
    const Index begin = std::max(at[0] * fan_in, first);
    const Index end = std::min((at[0] + 1) * fan_in, last);
    double sum = begin > at[0] * fan_in ? carry[at[2]] : 0;
    CRUNCH_UNROLL_BY(8)
    for (Index child = begin; child < end; ++child)
      sum += read_only(children + (child - first) * pitch + at[1]);
    if (nodes != nullptr) {
      nodes[(at[0] - first / fan_in) * pitch + at[1]] = sum;
    } else {
      carry[at[2]] = sum;
    }
  }
};

}  // namespace

SumTree::SumTree(Index blocks, Index width) : blocks_(blocks), width_(width) {
  for (Index nodes = blocks; nodes > 1; nodes = ceil_div(nodes, fan_in)) ++levels_;
}

Index SumTree::slots(Index run) const {
  if (levels_ == 0) return 0;
  Index slots = 0;
  for (Index level = 0, nodes = blocks_; level <= levels_; ++level, nodes = ceil_div(nodes, fan_in)) {
    slots += std::min(run, nodes);
    // A run has run / fan_in whole parents at most, and at each end a part of one more.
    run = std::min(run, run / fan_in + 2);
  }
  return slots;
}

Index SumTree::bytes(Index items, Index run) const {
  return (slots(run) + levels_) * items * width_ * Index{sizeof(double)};
}

void SumTree::reserve(const ExecutionSpace& space, Index items, Index run) {
  runs_ = {};
  runs_ = allocate<double>(space, "crunch::sum_tree::runs", slots(run) * items * width_);
  carry_ = allocate<double>(space, "crunch::sum_tree::carry", levels_ * items * width_);
}

double* SumTree::inbox(Index items, Index run) const {
  require_reserved(std::cmp_less_equal(slots(run) * items * width_, runs_.size()) &&
                   std::cmp_less_equal(levels_ * items * width_, carry_.size()));
  return runs_.data();
}

const double* SumTree::add(const ExecutionSpace& space, Index items, Index first, Index run) const {
  const Index pitch = items * width_;
  double* children = runs_.data();
  Index last = first + run;
  for (Index level = 0, total = blocks_; level < levels_; ++level, total = ceil_div(total, fan_in)) {
    double* const nodes = children + (last - first) * pitch;
    const auto add_nodes = [&](Index begin, Index end, double* to) {
      BatchAxes<3> axes({end - begin, items, width_},
                        {Shape{1, 0, 0}, Shape{0, width_, 1}, Shape{0, levels_ * width_, 1}});
      launch_elementwise("crunch::sum_tree::add", space, axes.from({begin, 0, level * width_}),
                         AddChildren{fan_in, first, last, pitch, children, carry_.data(), to});
    };
    // Two launches, since the first node may read the carry and the last one write it.
    const Index finished = last == total ? ceil_div(last, fan_in) : last / fan_in;
    add_nodes(first / fan_in, finished, nodes);
    add_nodes(finished, ceil_div(last, fan_in), nullptr);
    children = nodes;
    first /= fan_in;
    last = finished;
    if (first == last) return nullptr;
  }
  return children;
}

std::span<std::byte> SumTree::carry(Index items) const {
  return std::as_writable_bytes(std::span(carry_.data(), items * levels_ * width_));
}

}  // namespace crunch
