#include "crunch/h5/array.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "crunch/h5/catalog.hpp"
#include "crunch/h5/chunk_reader.hpp"
#include "crunch/h5/dependencies.hpp"
#include "crunch/h5/library.hpp"
#include "crunch/h5/lists.hpp"
#include "crunch/h5/named_axes.hpp"
#include "crunch/h5/netcdf.hpp"
#include "crunch/h5/open.hpp"
#include "crunch/h5/workspace.hpp"

namespace crunch::h5 {

void require_within_limit(const Shape& shape, const std::string& subject) {
  Shape filled = shape;
  std::erase(filled, 0);
  if (saturated_product(filled) <= Index{1} << 48) return;
  throw InputError(
      fmt::format("{} has the shape {}, past the limit of 2^48 elements", subject, to_string(shape)));
}

Array::Array(Address address, const ReadOptions& options) try : address_(address) {
  const Handle file = open_file(address_.file);
  find(file);
  try {
    open(file, options);
  } catch (...) {
    rethrow_about(address_.file + ":" + address_.path);
  }
} catch (const InputError& error) {
  if (!sys::status_of(address.file) || !is_held_by_writer(address.file)) throw;
  throw InputError(fmt::format("{}; a writer holds the file open, so have it flush or close the file first",
                               error.what()));
}

Array::~Array() = default;

/// Makes the address name a dataset as the file does.
void Array::find(Id file) {
  if (address_.path.empty()) address_.path = default_path(address_.file);
  // Brackets are part of the name if a dataset has that name.
  if (has_link(file, address_.path + address_.slice)) address_.path += std::exchange(address_.slice, "");
  address_.path = variable_path(file, address_.path);
  const std::string stem = address_.path.substr(0, address_.path.find('[', address_.path.rfind('/')));
  if (address_.path.ends_with(']') && !has_link(file, address_.path) && has_link(file, stem)) {
    throw InputError(
        fmt::format("{} has several slices; put all indices in one, as in {}[0,1:5]", name(), stem));
  }
}

void Array::open(Id file, const ReadOptions& options) {
  Handle object = open_object(file, address_.path);
  if (H5Iget_type(object) != H5I_DATASET) {
    throw InputError(H5Iget_type(object) == H5I_GROUP
                         ? "is a group, not a dataset; h5crunch info lists what it holds"
                         : "is a named type, not a dataset");
  }
  dataset_ = std::make_unique<Dataset>(std::move(object));
  require_values(dataset_->id);
  require_within_limit(dataset_->storage.shape, "is too large: it");
  std::vector<std::string> members = options.member_path;
  if (members.empty() && !options.field.empty()) members = {options.field};
  const std::string field = members.empty() ? "" : members[0];
  auto listed = members.size() > 1 ? std::nullopt : list_element(dataset_->file_type, field);
  const bool holds_lists = listed.has_value();
  type_ = holds_lists ? std::move(*listed) : stored_type(dataset_->file_type, members);
  meaning_ = meaning_of(dataset_->id, type_, options.unpack);
  is_from_matlab_ = h5::is_from_matlab(dataset_->id);

  holds_lists ? open_lists(field, options.pairs) : open_array(options);
  files_.push_back(address_.file);
  for (const std::string& name : std::set(files_.begin(), files_.end())) {
    if (writer_mark(name).is_swmr) growing_files_.insert(name);
  }
  for (const int axis : slice_.axes) shape_.push_back(slice_.selection.count[axis]);
  // A slice that picks one part of marked pairs asks for real numbers.
  const bool keeps_pairs = !shape_.empty() && slice_.selection.count.back() == 2 && !type_.element.is_complex;
  if (options.pairs || (keeps_pairs && is_marked_as_pairs(dataset_->id))) take_pairs();
}

void Array::open_array(const ReadOptions& options) {
  const Shape& stored = dataset_->storage.shape;
  whole_shape_ = options.unpack.raw ? stored : variable_shape(dataset_->id, stored);
  whole_shape_.insert(whole_shape_.end(), type_.inner.begin(), type_.inner.end());
  require_within_limit(whole_shape_, "is too large: it");
  if (!std::equal(stored.begin(), stored.end(), whole_shape_.begin())) {
    padding_ = fill_value(dataset_->id, type_);
    const GapMark& mark = unpacking().marks[0];
    if (mark.present && type_.inner.empty()) std::copy_n(mark.stored, padding_.size(), padding_.begin());
  }
  slice_ = parse_slice(address_.slice, whole_shape_);
  whole_axes_ = axes_of(dataset_->id, whole_shape_, meaning_.warnings);
  files_ = prepare_to_read(*dataset_, intersection(select(whole(stored)), slice_.selection));
  decode_bytes_ = chunk_needs(*dataset_, type_).decode_bytes;
  make_readers(slice_.selection, {});
}

/// The slice picks items. From here on, the dataset passes for the flat array of their elements.
void Array::open_lists(const std::string& field, bool has_pairs) {
  const Selection items = parse_slice(address_.slice, dataset_->storage.shape).selection;
  files_ = prepare_to_read(*dataset_, items);
  auto lists = std::make_unique<ListReader>(dataset_->id, type_, field, items, has_pairs ? 2 : 1);
  item_offsets_ = lists->offsets();
  reader_ = std::move(lists);
  whole_shape_ = has_pairs ? Shape{item_offsets_->back(), 2} : Shape{item_offsets_->back()};
  slice_ = parse_slice("", whole_shape_);
  whole_axes_ = unnamed_axes(whole_shape_);
}

void Array::make_readers(const Selection& wanted, const ReadBudget& budget) {
  const auto lock = lock_library();
  reader_.reset();
  workspace_ = std::make_unique<Workspace>(chunk_needs(*dataset_, type_), type_, budget);
  reader_ = reader_for(*dataset_, wanted, *workspace_);
}

/// The caller holds the library's lock.
std::unique_ptr<Reader> Array::reader_for(const Dataset& dataset, const Selection& wanted,
                                          Workspace& workspace) const {
  const Shape& stored = dataset.storage.shape;
  auto reader = make_reader(dataset, intersection(select(whole(stored)), wanted), workspace);
  if (!padding_.empty()) reader = with_padding(std::move(reader), stored, padding_);
  if (!type_.inner.empty()) reader = with_inner_axes(std::move(reader), type_);
  return reader;
}

void Array::take_pairs() {
  if (unpacking().element.is_complex) throw InputError("is complex already; leave out --pairs");
  if (shape_.empty() || shape_.back() != 2) {
    throw InputError(
        fmt::format("has the shape {}, but --pairs needs a last axis of length 2", to_string(shape_)));
  }
  has_pairs_ = true;
  shape_.pop_back();
  slice_.axes.pop_back();
}

Axes Array::axes() const {
  const auto& [start, count, step] = slice_.selection;
  Axes axes;
  for (const int i : slice_.axes) axes.push_back(whole_axes_[i].sliced(start[i], count[i], step[i]));
  return axes;
}

Element Array::element() const {
  Element element = unpacking().element;
  element.is_complex = element.is_complex || has_pairs_;
  return element;
}

Type Array::working_type() const {
  Type type = element().working_type();
  type.is_double = type.is_double || meaning_.needs_double;
  return type;
}

std::vector<std::string> Array::warnings() const {
  std::vector<std::string> warnings;
  for (const std::string& predicate : meaning_.warnings) warnings.push_back(name() + " " + predicate);
  for (const std::string& file : std::set(files_.begin(), files_.end())) {
    if (!is_held_by_writer(file)) continue;
    warnings.push_back(
        fmt::format("a writer holds {} open{}; what it has not flushed is missing, or reads as fill values",
                    file, writer_mark(file).is_binding ? ", or has crashed" : ""));
  }
  return warnings;
}

std::string Array::identity() const {
  const Selection& selection = slice_.selection;
  return fmt::format("{}:{} {} {} {} {} {}{}", std::filesystem::weakly_canonical(address_.file).string(),
                     address_.path, to_string(whole_shape_), to_string(selection.start),
                     to_string(selection.count), to_string(selection.step),
                     item_offsets_ ? address_.slice : to_string(shape_), meaning_.needs_full_cf ? " CF" : "");
}

Shape Array::grain() const {
  Shape chunk = item_offsets_ ? Shape{} : dataset_->storage.chunk;
  if (!chunk.empty()) chunk.insert(chunk.end(), type_.inner.begin(), type_.inner.end());
  Shape grain;
  for (const int axis : slice_.axes) {
    grain.push_back(chunk.empty() ? 1 : ceil_div(chunk[axis], slice_.selection.step[axis]));
  }
  return grain;
}

Selection Array::stored_selection(const Region& region) const {
  Region stored = whole(slice_.selection.count);
  for (std::size_t i = 0; i < slice_.axes.size(); ++i) {
    stored.start[slice_.axes[i]] = region.start[i];
    stored.count[slice_.axes[i]] = region.count[i];
  }
  return slice_.selection.part(stored);
}

Request Array::stored_request(const Request& request) const {
  // The axes that the array lacks have one element, or are that of the pairs.
  Shape strides(whole_shape_.size(), type_.element.bytes());
  for (std::size_t i = 0; i < slice_.axes.size(); ++i) strides[slice_.axes[i]] = request.strides[i];
  return {stored_selection({request.selection.start, request.selection.count}),
          stored_selection({request.fresh.start, request.fresh.count}), request.out, strides};
}

void Array::prepare(const Region& expected, const ReadBudget& budget) {
  if (!item_offsets_) make_readers(stored_selection(expected), budget);
}

void Array::serve(const Request& request, sys::ThreadPool& pool) const try {
  reader_->read(stored_request(request), pool);
} catch (...) {
  rethrow_about(name() + ":");
}

std::string Array::likeness() const {
  const Storage& storage = dataset_->storage;
  std::string text =
      fmt::format("{} {} {} {} {}", address_.text().substr(address_.file.size()), to_string(whole_shape_),
                  to_string(storage.shape), to_string(storage.chunk),
                  to_string({static_cast<Index>(storage.placement), storage.filters_edge_chunks, has_pairs_,
                             meaning_.needs_double, type_.is_native_in(dataset_->file_type)}));
  for (const Filter& filter : storage.filters) text += to_string({filter.id, filter.first_parameter});
  text.append(reinterpret_cast<const char*>(padding_.data()), padding_.size());
  return text + meaning_.rules();
}

void Array::close() {
  reader_.reset();
  workspace_.reset();
  whole_axes_ = unnamed_axes(whole_shape_);
  dataset_->address = {address_.file, address_.path, ""};
  dataset_->id = {};
}

void Array::serve_from(const Dataset& dataset, Workspace& workspace, const Region& expected,
                       const Request& request, sys::ThreadPool& pool) const try {
  auto lock = lock_library();
  const std::unique_ptr<Reader> reader = reader_for(dataset, stored_selection(expected), workspace);
  lock.unlock();
  reader->read(stored_request(request), pool);
} catch (...) {
  rethrow_about(dataset.address.text() + ":");
}

}  // namespace crunch::h5
