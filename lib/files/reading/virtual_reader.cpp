#include "files/reading/virtual_reader.hpp"

#include <algorithm>

#include "base/sys/thread_pool.hpp"
#include "files/hdf5/library.hpp"
#include "files/reading/workspace.hpp"

namespace crunch::h5 {
namespace {

struct Part {
  const Piece* piece;
  std::unique_ptr<Reader> reader;

  [[nodiscard]] const Hyperslab& place() const { return piece->in_virtual; }
};

/// The parts, sorted along the axis that tells most of them apart, so that those near a place are quickly
/// found.
class SortedParts {
 public:
  explicit SortedParts(const std::vector<Part>& parts) {
    for (const Part& part : parts) sorted_.push_back(&part);
    if (parts.empty() || parts[0].place().start.empty()) return;
    const auto spread = [&](std::size_t axis) {
      return std::ranges::count_if(
          parts, [&](const Part& part) { return part.place().start[axis] != parts[0].place().start[axis]; });
    };
    for (std::size_t other = 1; other < parts[0].place().start.size(); ++other) {
      if (spread(other) > spread(axis_)) axis_ = other;
    }
    std::ranges::sort(sorted_, {}, [&](const Part* part) { return first(part->place()); });
    for (const Part* part : sorted_)
      reach_.push_back(std::max(reach_.empty() ? 0 : reach_.back(), last(part->place())));
  }

  /// Those that have an element of `hyperslab`, in the order of their mappings.
  [[nodiscard]] std::vector<const Part*> meeting(const Hyperslab& hyperslab) const {
    if (reach_.empty()) return sorted_;
    std::vector<const Part*> found;
    auto part = sorted_.begin() + (std::ranges::lower_bound(reach_, first(hyperslab)) - reach_.begin());
    for (; part != sorted_.end() && first((*part)->place()) <= last(hyperslab); ++part) {
      if (meet(hyperslab, (*part)->place())) found.push_back(*part);
    }
    std::ranges::sort(found);
    return found;
  }

 private:
  [[nodiscard]] Index first(const Hyperslab& place) const { return place.start[axis_]; }
  [[nodiscard]] Index last(const Hyperslab& place) const {
    return place.start[axis_] + (place.count[axis_] - 1) * place.step[axis_];
  }

  std::size_t axis_ = 0;
  std::vector<const Part*> sorted_;
  /// The last place that any of them has, up to each. Empty for a dataset without axes.
  Shape reach_;
};

class VirtualReader final : public Reader {
 public:
  VirtualReader(std::vector<Part> parts, Bytes fill)
      : parts_(std::move(parts)),
        sorted_(parts_),
        fill_(std::move(fill)),
        are_disjoint_(std::ranges::all_of(
            parts_, [&](const Part& part) { return sorted_.meeting(part.place()).size() == 1; })) {}

  void read(const Request& request, sys::ThreadPool& pool) override {
    std::vector<std::pair<const Part*, Request>> shares;
    Index covered = 0;
    for (const Part* part : sorted_.meeting(request.hyperslab)) {
      shares.emplace_back(part, request.narrowed(part->place()));
      covered += element_count(shares.back().second.hyperslab.count);
    }
    if (!are_disjoint_ || covered < element_count(request.hyperslab.count)) request.fill(fill_);
    const auto read_share = [&](Index i) { read_part(*shares[i].first, shares[i].second, pool); };
    if (are_disjoint_) return pool.for_each(std::ssize(shares), read_share);
    for (Index i = 0; i < std::ssize(shares); ++i) read_share(i);
  }

 private:
  static void read_part(const Part& part, const Request& share, sys::ThreadPool& pool) try {
    part.reader->read(part.piece->to_source(share), pool);
  } catch (...) {
    rethrow_about("its source " + part.piece->source.address.text());
  }

  std::vector<Part> parts_;
  SortedParts sorted_;
  Bytes fill_;
  bool are_disjoint_;
};

}  // namespace

std::unique_ptr<Reader> make_virtual_reader(const Dataset& dataset, const std::vector<Piece>& pieces,
                                            const Hyperslab& wanted, Workspace& workspace) {
  std::vector<Part> parts;
  for (const Piece& piece : pieces) {
    if (!meet(wanted, piece.in_virtual)) continue;
    const Hyperslab in_source = piece.to_source(intersection(wanted, piece.in_virtual));
    parts.push_back({&piece, make_reader(piece.source, in_source, workspace)});
  }
  return std::make_unique<VirtualReader>(std::move(parts),
                                         fill_value(workspace.id_of(dataset), workspace.type));
}

}  // namespace crunch::h5
