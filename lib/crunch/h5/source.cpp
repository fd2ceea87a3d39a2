#include "crunch/h5/source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "crunch/h5/catalog.hpp"
#include "crunch/h5/chunk_reader.hpp"
#include "crunch/h5/library.hpp"
#include "crunch/h5/lists.hpp"
#include "crunch/h5/open.hpp"
#include "crunch/sys/thread_pool.hpp"

namespace crunch::h5 {

void require_within_limit(const Shape& shape, const std::string& subject) {
  Shape filled = shape;
  std::erase(filled, 0);
  if (saturated_product(filled) <= Index{1} << 48) return;
  throw InputError(
      fmt::format("{} has the shape {}, past the limit of 2^48 elements", subject, to_string(shape)));
}

Source::Source(Address address, const SourceOptions& options) : address_(std::move(address)) {
  const Handle file = open_file(address_.file);
  if (address_.path.empty()) address_.path = default_path(address_.file);
  // Brackets are part of the name if a dataset has that name.
  if (has_link(file, address_.path + address_.slice)) address_.path += std::exchange(address_.slice, "");
  try {
    open(file, options);
  } catch (...) {
    rethrow_about(address_.file + ":" + address_.path);
  }
}

void Source::open(Id file, const SourceOptions& options) {
  dataset_.id = open_object(file, address_.path);
  if (H5Iget_type(dataset_.id) != H5I_DATASET) {
    throw InputError(H5Iget_type(dataset_.id) == H5I_GROUP
                         ? "is a group, not a dataset; h5crunch info lists what it holds"
                         : "is a named type, not a dataset");
  }
  require_values(dataset_.id);
  const Handle file_type(reading(H5Dget_type(dataset_.id)));
  auto listed = list_element(file_type, options.field);
  const bool holds_lists = listed.has_value();
  dataset_.type = holds_lists ? std::move(*listed) : stored_type(file_type, options.field);
  dataset_.storage = storage_of(dataset_.id);
  require_within_limit(dataset_.storage.shape, "is too large: it");
  require_consistent(dataset_.id, dataset_.storage);
  dependencies_ = require_dependencies(dataset_.id);
  dependencies_.files.push_back(address_.file);
  unpacking_ = unpacking_of(dataset_.id, dataset_.type, options.unpack);

  if (holds_lists) open_lists(options);
  slice_ = parse_slice(holds_lists ? "" : address_.slice, dataset_.storage.shape);
  for (const int axis : slice_.axes) shape_.push_back(slice_.selection.count[axis]);
  // A slice that picks one part of marked pairs asks for real numbers.
  const bool keeps_pairs =
      !shape_.empty() && slice_.selection.count.back() == 2 && !unpacking_.element.is_complex;
  if (options.pairs || (keeps_pairs && is_marked_as_pairs(dataset_.id))) take_pairs();
  if (!holds_lists) reader_ = make_reader(dataset_, {slice_.selection}, {});
}

/// The slice picks items. From here on, the dataset passes for the flat array of their elements.
void Source::open_lists(const SourceOptions& options) {
  const Selection items = parse_slice(address_.slice, dataset_.storage.shape).selection;
  auto lists = std::make_unique<ListReader>(dataset_, options.field, items, options.pairs ? 2 : 1);
  item_offsets_ = lists->offsets();
  reader_ = std::move(lists);
  dataset_.storage = {};
  dataset_.storage.shape = options.pairs ? Shape{item_offsets_->back(), 2} : Shape{item_offsets_->back()};
}

void Source::take_pairs() {
  if (unpacking_.element.is_complex) throw InputError("is complex already; leave out --pairs");
  if (shape_.empty() || shape_.back() != 2) {
    throw InputError(
        fmt::format("has the shape {}, but --pairs needs a last axis of length 2", to_string(shape_)));
  }
  has_pairs_ = true;
  shape_.pop_back();
  slice_.axes.pop_back();
}

Element Source::element() const {
  Element element = unpacking_.element;
  element.is_complex = element.is_complex || has_pairs_;
  return element;
}

Type Source::working_type() const { return element().working_type(); }

std::vector<std::string> Source::warnings() const {
  if (!is_held_by_writer(address_.file)) return {};
  return {fmt::format("a writer holds {} open; what it has not flushed is missing, or reads as fill values",
                      address_.file)};
}

std::string Source::what_becomes_of_gaps() const {
  std::string text;
  for (const int m : {0, 1}) {
    const GapMark& mark = unpacking_.marks[m];
    if (!mark.present) continue;
    const char* replaced = mark.replacement == 0 ? "became zero" : "became NaN; --gaps zero makes them zero";
    text += fmt::format("; those equal to its {} {}", m == 0 ? "_FillValue" : "HDF5 fill value",
                        mark.replaced ? replaced : "were used as they are; see --gaps nan|zero");
  }
  return text;
}

std::string Source::identity() const {
  const Selection& selection = slice_.selection;
  return fmt::format("{}:{} {} {} {} {} {}", std::filesystem::weakly_canonical(address_.file).string(),
                     address_.path, to_string(dataset_.storage.shape), to_string(selection.start),
                     to_string(selection.count), to_string(selection.step),
                     item_offsets_ ? address_.slice : to_string(shape_));
}

Shape Source::grain() const {
  const Shape& chunk = dataset_.storage.chunk;
  Shape grain;
  for (const int axis : slice_.axes) {
    grain.push_back(chunk.empty() ? 1 : ceil_div(chunk[axis], slice_.selection.step[axis]));
  }
  return grain;
}

Index Source::decode_bytes() const { return h5::decode_bytes(dataset_); }

Selection Source::stored_selection(const Region& region) const {
  Region stored = whole(slice_.selection.count);
  for (std::size_t i = 0; i < slice_.axes.size(); ++i) {
    stored.start[slice_.axes[i]] = region.start[i];
    stored.count[slice_.axes[i]] = region.count[i];
  }
  return slice_.selection.part(stored);
}

void Source::expect(const Region& region, const ReadBudget& budget, const Shape& overlap) {
  if (item_offsets_) return;
  Wanted wanted{stored_selection(region), Shape(dataset_.storage.shape.size())};
  for (std::size_t i = 0; i < overlap.size(); ++i) wanted.overlap[slice_.axes[i]] = overlap[i];
  reader_ = make_reader(dataset_, wanted, budget);
}

void Source::read(const Region& region, std::byte* out, sys::ThreadPool& pool) const try {
  if (region.size() > 0) reader_->read(stored_selection(region), out, pool);
} catch (...) {
  rethrow_about(name() + ":");
}

std::vector<c128> Source::values(const Region& region) const {
  sys::ThreadPool this_thread(1);
  std::vector<std::byte> stored(region.size() * element().bytes());
  read(region, stored.data(), this_thread);
  std::vector<c128> values(region.size());
  with_number(element(), [&]<class S>(S) {
    const Unpacker<S> unpack(unpacking_);
    const auto* in = reinterpret_cast<const S*>(stored.data());
    for (c128& value : values) {
      double parts[3]{};
      unpack(in, parts);
      if (has_pairs_) unpack(in + 1, parts + 1);
      value = {parts[0], parts[1]};
      in += element().parts();
    }
  });
  return values;
}

}  // namespace crunch::h5
