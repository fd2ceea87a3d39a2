#pragma once

#include <map>

#include "engine/job/schedule.hpp"
#include "files/publishing/journal.hpp"

namespace crunch::job {

/// Where a job's arrays lie in its partial file. The outputs are its datasets. The annex of its journal holds
/// the outcomes of each call, the values that a later pass reads, and the pieces of shared sums.
class PartialMap {
 public:
  PartialMap(const Schedule& schedule, const JobOptions& options);

  /// Makes room for arrays of doubles with these `shapes`, one for each sum of a pass.
  void add_pieces(std::size_t pass, const std::vector<Shape>& shapes);

  [[nodiscard]] Index annex_bytes() const { return annex_bytes_; }

  /// The part of the annex that takes room on the disk. Outcomes are mostly holes.
  [[nodiscard]] Index kept_bytes() const { return kept_bytes_; }

  /// The part of those that the pieces of sums take.
  [[nodiscard]] Index piece_bytes() const { return piece_bytes_; }

  /// How a value is stored. It is real for a complex value that is split into two planes.
  [[nodiscard]] Element element(graph::ValueId value) const { return values_.at(value).element; }

  [[nodiscard]] bool is_in_annex(graph::ValueId value) const { return !values_.at(value).dataset; }

  /// Call it once the journal is there. Only then are the offsets of the four below right.
  void locate(const output::Journal& journal);

  /// The whole pages that such a value has in the file.
  [[nodiscard]] sys::ByteRange range_in_annex(graph::ValueId value) const;

  /// The array holds only the region `Schedule::held` of the value.
  [[nodiscard]] sys::FileArray elements(const sys::File& file, graph::ValueId value, int plane = 0) const;
  [[nodiscard]] sys::FileArray outcomes(const sys::File& file, graph::CallId call) const;
  [[nodiscard]] sys::FileArray pieces(const sys::File& file, std::size_t pass, std::size_t sum) const;

 private:
  struct Place {
    Shape shape;
    Element element;
    /// The first of its datasets, or else its offset in the annex.
    std::optional<std::size_t> dataset{};
    Index offset = 0;
    Index annex_bytes = 0;
  };

  [[nodiscard]] Place add_to_annex(const Shape& shape, Element element);
  [[nodiscard]] sys::FileArray array_at(const sys::File& file, const Place& place, int plane) const;

  std::map<graph::ValueId, Place> values_;
  std::map<graph::CallId, Place> outcomes_;
  std::map<std::size_t, std::vector<Place>> pieces_;
  Index annex_bytes_ = 0;
  Index kept_bytes_ = 0;
  Index piece_bytes_ = 0;
  Index annex_offset_ = 0;
  Shape dataset_offsets_;
};

/// A value that an earlier pass left in the partial file.
class KeptSource final : public stream::Source {
 public:
  KeptSource(const graph::Value& value, Region held)
      : shape_(value.shape), type_(value.type), held_(std::move(held)) {}

  void attach(sys::FileArray elements) { elements_ = std::move(elements); }

  [[nodiscard]] const Shape& shape() const override { return shape_; }
  [[nodiscard]] Element element() const override { return element_of(type_); }

  void read(const Region& region, std::byte* out, sys::ThreadPool& /*pool*/) const override {
    if (region.size() > 0) elements_.value().read(select(region.within(held_)), out);
  }

 private:
  Shape shape_;
  Type type_;
  Region held_;
  std::optional<sys::FileArray> elements_;
};

}  // namespace crunch::job
