#include "engine/job/partial.hpp"

#include "engine/job/result_arrays.hpp"

namespace crunch::job {

PartialMap::PartialMap(const Schedule& schedule, const JobOptions& options) {
  const graph::Graph& graph = schedule.graph;
  std::size_t dataset = 0;
  for (const graph::Output& output : graph.outputs()) {
    const Type type = graph.value(output.value).type;
    const Element element = element_of(planes_of(type, options) == 2 ? type.real() : type);
    values_[output.value] = {schedule.held(output.value).count, element, dataset};
    dataset += planes_of(type, options);
  }
  for (const graph::Pass& pass : schedule.passes) {
    for (const graph::ValueId value : pass.writes) {
      if (!values_.contains(value))
        values_[value] = add_to_annex(schedule.held(value).count, element_of(graph.value(value).type));
    }
  }
  kept_bytes_ = annex_bytes_;
  for (graph::CallId call = 0; call < std::ssize(graph.calls()); ++call) {
    if (const auto& outcomes = graph.calls()[call].node->grid().outcomes)
      outcomes_[call] = add_to_annex(outcomes->shape, {Number::unsigned_integer, sizeof(Outcome)});
  }
}

void PartialMap::add_pieces(std::size_t pass, const std::vector<Shape>& shapes) {
  const Index before = annex_bytes_;
  for (const Shape& shape : shapes)
    pieces_[pass].push_back(add_to_annex(shape, {Number::floating, sizeof(double)}));
  kept_bytes_ += annex_bytes_ - before;
  piece_bytes_ += annex_bytes_ - before;
}

PartialMap::Place PartialMap::add_to_annex(const Shape& shape, Element element) {
  constexpr Index page_bytes = 4096;
  const Index offset = annex_bytes_;
  annex_bytes_ += round_up(saturated_product({saturated_product(shape), element.bytes()}), page_bytes);
  return {shape, element, std::nullopt, offset, annex_bytes_ - offset};
}

void PartialMap::locate(const output::Journal& journal) {
  annex_offset_ = journal.annex_offset();
  dataset_offsets_ = journal.dataset_offsets();
}

sys::ByteRange PartialMap::range_in_annex(graph::ValueId value) const {
  const Place& place = values_.at(value);
  return {annex_offset_ + place.offset, place.annex_bytes};
}

sys::FileArray PartialMap::array_at(const sys::File& file, const Place& place, int plane) const {
  const Index offset =
      place.dataset ? dataset_offsets_.at(*place.dataset + plane) : annex_offset_ + place.offset;
  return {file, offset, place.shape, place.element.bytes()};
}

sys::FileArray PartialMap::elements(const sys::File& file, graph::ValueId value, int plane) const {
  return array_at(file, values_.at(value), plane);
}

sys::FileArray PartialMap::outcomes(const sys::File& file, graph::CallId call) const {
  return array_at(file, outcomes_.at(call), 0);
}

sys::FileArray PartialMap::pieces(const sys::File& file, std::size_t pass, std::size_t sum) const {
  return array_at(file, pieces_.at(pass).at(sum), 0);
}

}  // namespace crunch::job
