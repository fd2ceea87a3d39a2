#include "crunch/h5/virtual_reader.hpp"

#include <algorithm>

#include "crunch/h5/library.hpp"
#include "crunch/h5/workspace.hpp"
#include "crunch/sys/thread_pool.hpp"

namespace crunch::h5 {
namespace {

struct Part {
  const Piece* piece;
  std::unique_ptr<Reader> reader;
};

/// Sorted along the axis that tells most of them apart, each is compared only with those that begin before
/// its end.
bool are_disjoint(const std::vector<Part>& parts) {
  if (parts.size() < 2) return true;
  std::vector<const Selection*> places;
  for (const Part& part : parts) places.push_back(&part.piece->in_virtual);
  const auto spread = [&](std::size_t axis) {
    return std::ranges::count_if(places,
                                 [&](auto* place) { return place->start[axis] != places[0]->start[axis]; });
  };
  if (places[0]->start.empty()) return false;
  std::size_t axis = 0;
  for (std::size_t other = 1; other < places[0]->start.size(); ++other) {
    if (spread(other) > spread(axis)) axis = other;
  }
  std::ranges::sort(places, {}, [&](const Selection* place) { return place->start[axis]; });
  for (auto a = places.begin(); a != places.end(); ++a) {
    const Index last = (*a)->start[axis] + ((*a)->count[axis] - 1) * (*a)->step[axis];
    for (auto b = a + 1; b != places.end() && (*b)->start[axis] <= last; ++b) {
      if (meet(**a, **b)) return false;
    }
  }
  return true;
}

class VirtualReader final : public Reader {
 public:
  VirtualReader(std::vector<Part> parts, Bytes fill)
      : parts_(std::move(parts)), fill_(std::move(fill)), are_disjoint_(are_disjoint(parts_)) {}

  void read(const Request& request, sys::ThreadPool& pool) override {
    std::vector<std::pair<const Part*, Request>> shares;
    Index covered = 0;
    for (const Part& part : parts_) {
      if (!meet(request.selection, part.piece->in_virtual)) continue;
      shares.emplace_back(&part, request.narrowed(part.piece->in_virtual));
      covered += element_count(shares.back().second.selection.count);
    }
    if (!are_disjoint_ || covered < element_count(request.selection.count)) request.fill(fill_);
    const auto read_share = [&](Index i) { read_part(*shares[i].first, shares[i].second, pool); };
    if (are_disjoint_) return pool.for_each(std::ssize(shares), read_share);
    for (Index i = 0; i < std::ssize(shares); ++i) read_share(i);
  }

 private:
  static void read_part(const Part& part, const Request& share, sys::ThreadPool& pool) try {
    const Piece& piece = *part.piece;
    Shape strides(piece.in_source.count.size(), 0);
    for (const auto& [in_virtual, in_source] : piece.axes) strides[in_source] = share.strides[in_virtual];
    part.reader->read({piece.to_source(share.selection), piece.to_source(share.fresh), share.out, strides},
                      pool);
  } catch (...) {
    rethrow_about("its source " + part.piece->source.address.text());
  }

  std::vector<Part> parts_;
  Bytes fill_;
  bool are_disjoint_;
};

}  // namespace

std::unique_ptr<Reader> make_virtual_reader(const Dataset& dataset, const std::vector<Piece>& pieces,
                                            const Selection& wanted, Workspace& workspace) {
  std::vector<Part> parts;
  for (const Piece& piece : pieces) {
    if (!meet(wanted, piece.in_virtual)) continue;
    const Selection in_source = piece.to_source(intersection(wanted, piece.in_virtual));
    parts.push_back({&piece, make_reader(piece.source, in_source, workspace)});
  }
  return std::make_unique<VirtualReader>(std::move(parts),
                                         fill_value(workspace.id_of(dataset), workspace.type));
}

}  // namespace crunch::h5
