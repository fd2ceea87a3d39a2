#include "crunch/blas/detail/sum_tree.hpp"

#include "crunch/core/error.hpp"
#include "crunch/team/detail/elementwise.hpp"
#include "crunch/team/detail/instructions/read_only.hpp"
#include "crunch/team/work_space.hpp"

namespace crunch {
namespace {

/// Adds the children of one node, in order. The offsets are the node, the sum's place in a block, and its
/// place in the carry.
struct AddChildren {
  /// The children at hand are [first, last), and lie `pitch` apart.
  Index first;
  Index last;
  Index pitch;
  const double* children;
  double* carry;
  /// Null if the node will have more children in a later run.
  double* nodes;

  CRUNCH_INLINE void operator()(const Offsets<3>& at) const {
    const Index begin = std::max(at[0] * sum_fan_in, first);
    const Index end = std::min((at[0] + 1) * sum_fan_in, last);
    double sum = begin > at[0] * sum_fan_in ? carry[at[2]] : 0;
    CRUNCH_UNROLL_BY(8)
    for (Index child = begin; child < end; ++child)
      sum += read_only(children + (child - first) * pitch + at[1]);
    if (nodes != nullptr) {
      nodes[(at[0] - first / sum_fan_in) * pitch + at[1]] = sum;
    } else {
      carry[at[2]] = sum;
    }
  }
};

/// The work of AddChildren for so many `nodes`.
BatchAxes<3> sums_of_nodes(Index nodes, Index items, Index levels, Index width) {
  return {{nodes, items, width}, {Shape{1, 0, 0}, Shape{0, width, 1}, Shape{0, levels * width, 1}}};
}

}  // namespace

SumTree::SumTree(Index blocks, Index width) : blocks_(blocks), width_(width), levels_(sum_levels(blocks)) {}

Index SumTree::slots(Index run) const {
  if (levels_ == 0) return 0;
  Index slots = 0;
  for (Index level = 0, nodes = blocks_; level <= levels_; ++level, nodes = ceil_div(nodes, sum_fan_in)) {
    slots += std::min(run, nodes);
    // A run has run / sum_fan_in whole parents at most, and at each end a part of one more.
    run = std::min(run, run / sum_fan_in + 2);
  }
  return slots;
}

Index SumTree::bytes(Index items, Index run) const {
  return (slots(run) + levels_) * items * width_ * Index{sizeof(double)};
}

void SumTree::reserve(const ExecutionSpace& space, Index items, Index run) {
  runs_ = {};
  runs_ = borrow<double>(space, "crunch::sum_tree::runs", slots(run) * items * width_);
  carry_ = borrow<double>(space, "crunch::sum_tree::carry", levels_ * items * width_);
}

double* SumTree::inbox(Index items, Index run) const {
  require_reserved(std::cmp_less_equal(slots(run) * items * width_, runs_.size()) &&
                   std::cmp_less_equal(levels_ * items * width_, carry_.size()));
  return runs_.data();
}

const double* SumTree::add(const ExecutionSpace& space, Index items, Index first, Index run) const {
  const double* const totals = climb(space, items, 0, first, first + run);
  if (first + run == end_of_share_) send_begun_sums(space, items);
  return totals;
}

const double* SumTree::climb(const ExecutionSpace& space, Index items, Index level, Index first,
                             Index last) const {
  const Index pitch = items * width_;
  double* children = runs_.data();
  Index total = blocks_;
  for (Index below = 0; below < level; ++below) total = ceil_div(total, sum_fan_in);

  for (; level < levels_; ++level, total = ceil_div(total, sum_fan_in)) {
    const Index sent = send_nodes(level, first, last, children, pitch);
    first += sent;
    children += sent * pitch;
    if (first == last) return nullptr;

    double* const nodes = children + (last - first) * pitch;
    const auto add_nodes = [&](Index begin, Index end, double* to) {
      launch_elementwise("crunch::sum_tree::add", space,
                         sums_of_nodes(end - begin, items, levels_, width_).from({begin, 0, level * width_}),
                         AddChildren{first, last, pitch, children, carry_.data(), to});
    };
    // Two launches, since the first node may read the carry and the last one write it.
    const Index finished = last == total ? ceil_div(last, sum_fan_in) : last / sum_fan_in;
    add_nodes(first / sum_fan_in, finished, nodes);
    add_nodes(finished, ceil_div(last, sum_fan_in), nullptr);
    children = nodes;
    first /= sum_fan_in;
    last = finished;
    if (first == last) return nullptr;
  }
  return children;
}

void SumTree::share(Index first, Index last, PieceCopy send) {
  pieces_ = sum_pieces(first, last);
  end_of_share_ = last;
  send_ = std::move(send);
}

Index SumTree::send_nodes(Index level, Index first, Index last, double* nodes, Index pitch) const {
  Index sent = 0;
  for (Index i = 0; i < std::ssize(pieces_); ++i) {
    const SumPiece& piece = pieces_[i];
    if (piece.level != level || piece.begins_parent() || piece.first < first || piece.first >= last) continue;
    send_(i, nodes + sent++ * pitch);
  }
  return sent;
}

void SumTree::send_begun_sums(const ExecutionSpace& space, Index items) const {
  for (Index i = 0; i < std::ssize(pieces_); ++i) {
    const SumPiece& piece = pieces_[i];
    if (!piece.begins_parent()) continue;
    // With no further children, a node's sum is its carry.
    launch_elementwise(
        "crunch::sum_tree::gather", space,
        sums_of_nodes(1, items, levels_, width_).from({piece.first / sum_fan_in, 0, piece.level * width_}),
        AddChildren{piece.last, piece.last, 0, nullptr, carry_.data(), runs_.data()});
    send_(i, runs_.data());
  }
}

void SumTree::join(const ExecutionSpace& space, Index items, Index first, Index last,
                   const PieceCopy& receive) const {
  Index number = 0;
  for (const SumPiece& piece : sum_pieces(first, last)) {
    receive(number++, inbox(items, 1));
    // A begun sum passes for its parent's first child, which is added to zero.
    climb(space, items, piece.level, piece.first, piece.first + 1);
  }
}

std::span<std::byte> SumTree::carry(Index items) const {
  return std::as_writable_bytes(std::span(carry_.data(), items * levels_ * width_));
}

}  // namespace crunch
