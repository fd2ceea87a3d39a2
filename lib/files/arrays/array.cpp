#include "files/arrays/array.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "files/arrays/catalog.hpp"
#include "files/arrays/host_unpacking.hpp"
#include "files/conventions/auxiliaries.hpp"
#include "files/conventions/named_axes.hpp"
#include "files/conventions/netcdf.hpp"
#include "files/conventions/nexus.hpp"
#include "files/hdf5/library.hpp"
#include "files/hdf5/open.hpp"
#include "files/reading/chunk_reader.hpp"
#include "files/reading/dependencies.hpp"
#include "files/reading/variable_length.hpp"
#include "files/reading/workspace.hpp"

namespace crunch::h5 {

namespace {

class HeldByWriter : public InputError {
 public:
  using InputError::InputError;
};

}  // namespace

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
  look_for_writers(options.ignores_writer);
} catch (const HeldByWriter&) {
  throw;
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
  address_.path = nexus_signal(file, address_.path).value_or(address_.path);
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
  encoding_ = encoding_of(dataset_->id, type_, options.unpack);
  unpacking_ = encoding_.unpacking;
  is_from_matlab_ = h5::is_from_matlab(dataset_->id);

  holds_lists ? open_lists(field, options.pairs) : open_array(file, options);
  files_.push_back(address_.file);
  const Placement placement = dataset_->storage.placement;
  is_self_contained_ = placement != Placement::is_virtual && placement != Placement::external &&
                       !dataset_->has_unwritten && !encoding_.needs_host() &&
                       std::ranges::count(files_, address_.file) == std::ssize(files_);
  for (const int axis : slice_.axes) shape_.push_back(slice_.hyperslab.count[axis]);
  // A slice that picks one part of marked pairs asks for real numbers.
  const bool keeps_pairs = !shape_.empty() && slice_.hyperslab.count.back() == 2 && !type_.element.is_complex;
  if (options.pairs || (keeps_pairs && is_marked_as_pairs(dataset_->id))) take_pairs();
}

void Array::open_array(Id file, const ReadOptions& options) {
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
  files_ = prepare_to_read(*dataset_, intersection(select(whole(stored)), slice_.hyperslab));
  decide_on_unwritten(options.unpack.gaps);
  if (encoding_.unwritten == Unwritten::fill) dataset_->has_unwritten = false;
  if (encoding_.needs_host()) unpacking_ = rest_of_unpacking(type_.element.is_complex, unpacking_.marks[0]);

  NamedAxes named = axes_of(file, address_.path, dataset_->id, whole_shape_, !options.by_position);
  whole_axes_ = std::move(named.axes);
  Auxiliaries auxiliaries = auxiliaries_of(dataset_->id, whole_axes_, warnings_);
  for (const auto& variable : auxiliaries.variables)
    std::ranges::copy(variable.stored.files, std::back_inserter(named.files));
  std::ranges::remove_copy(named.files, std::back_inserter(files_), dataset_->file);
  if (!auxiliaries.variables.empty())
    auxiliaries_ = std::make_shared<const Auxiliaries>(std::move(auxiliaries));
  for (std::string& predicate : warnings_) predicate = name() + " " + predicate;

  decode_bytes_ = chunk_needs(*dataset_, type_).decode_bytes;
  make_readers(slice_.hyperslab, {});
}

void Array::decide_on_unwritten(Gaps gaps) {
  if (!dataset_->has_unwritten || gaps == Gaps::fill) return;
  // The sources of a virtual dataset have fill values of their own.
  const auto is_whole = [](const Piece& piece) { return !piece.source.has_unwritten; };
  if (encoding_.fills_with_gaps && (!dataset_->pieces || std::ranges::all_of(*dataset_->pieces, is_whole)) &&
      (gaps != Gaps::zero || unpacking_.marks[0].present || unpacking_.marks[1].present))
    return;
  encoding_.unwritten =
      gaps != Gaps::by_convention && can_mark_unwritten(*dataset_) ? Unwritten::gaps : Unwritten::refused;
}

/// The caller holds the library's lock.
void Array::require_written(const Dataset& dataset, const Hyperslab& hyperslab, Workspace& workspace) const {
  const Hyperslab stored = intersection(select(whole(dataset.storage.shape)), hyperslab);
  if (!meets_unwritten(dataset, stored, workspace.opener())) return;
  throw InputError(fmt::format(
      "has {} that were never written, as after an aborted run; take a slice without them, or say what "
      "they become with --gaps {}",
      dataset.storage.placement == Placement::chunked ? "chunks" : "parts",
      can_mark_unwritten(dataset) ? "nan, zero or fill" : "fill"));
}

void Array::look_for_writers(bool ignores_writer) {
  for (const std::string& file : std::set(files_.begin(), files_.end())) {
    if (!is_held_by_writer(file)) continue;
    const WriterMark mark = writer_mark(file);
    if (mark.is_swmr) growing_files_.insert(file);
    if (!mark.is_swmr && !ignores_writer) {
      throw HeldByWriter(
          fmt::format("a writer holds {0} open, so what it has not flushed would read as zeros; close it "
                      "there{1}, or read it anyway with --ignore-writer",
                      file, mark.is_binding ? " (after a crash, run h5clear -s on it)" : ""));
    }
    warnings_.push_back(fmt::format("a writer holds {} open{}; it is read as far as that has flushed it",
                                    file, mark.is_binding ? ", or has crashed" : ""));
  }
}

/// The slice picks items. From here on, the dataset passes for the flat array of their elements.
void Array::open_lists(const std::string& field, bool has_pairs) {
  const Hyperslab items = parse_slice(address_.slice, dataset_->storage.shape).hyperslab;
  files_ = prepare_to_read(*dataset_, items);
  auto lists = std::make_unique<ListReader>(dataset_->id, type_, field, items, has_pairs ? 2 : 1);
  item_offsets_ = lists->offsets();
  reader_ = std::move(lists);
  whole_shape_ = has_pairs ? Shape{item_offsets_->back(), 2} : Shape{item_offsets_->back()};
  slice_ = parse_slice("", whole_shape_);
  whole_axes_ = unnamed_axes(whole_shape_);
}

void Array::make_readers(const Hyperslab& wanted, const ReadBudget& budget) {
  const auto lock = lock_library();
  reader_.reset();
  workspace_ = std::make_unique<Workspace>(chunk_needs(*dataset_, type_), type_, budget);
  reader_ = reader_for(*dataset_, wanted, *workspace_);
}

/// The caller holds the library's lock.
std::unique_ptr<Reader> Array::reader_for(const Dataset& dataset, const Hyperslab& wanted,
                                          Workspace& workspace) const {
  const Shape& stored = dataset.storage.shape;
  auto reader = make_reader(dataset, intersection(select(whole(stored)), wanted), workspace);
  if (!padding_.empty()) reader = with_padding(std::move(reader), stored, padding_);
  if (!type_.inner.empty()) reader = with_inner_axes(std::move(reader), type_);
  if (encoding_.needs_host()) reader = with_host_unpacking(std::move(reader), dataset, encoding_, workspace);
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
  const auto& [start, count, step] = slice_.hyperslab;
  Axes axes;
  for (const int i : slice_.axes) {
    axes.push_back(whole_axes_[i].sliced(start[i], count[i], step[i]));
    axes.back().is_rearranged = count[i] != whole_shape_[i];
  }
  if (!auxiliaries_) return axes;
  const auto source = std::make_shared<const AxisOrigin::Source>(
      [part = std::make_shared<const Auxiliaries>(auxiliaries_->sliced(slice_))] { return part; });
  for (int i = 0; i < std::ssize(axes); ++i) {
    axes[i].origins =
        std::make_shared<const std::vector<AxisOrigin>>(1, AxisOrigin{source, i, 0, axes[i].length});
  }
  return axes;
}

Element Array::element() const {
  Element element = unpacking().element;
  element.is_complex = element.is_complex || has_pairs_;
  return element;
}

Type Array::working_type() const {
  return {type_.element.working_type().is_double || encoding_.needs_double, element().is_complex};
}

Type Array::own_type() const {
  const Type stored = element().own_type();
  if (stored.is_floating() || !unpacking_.keeps_numbers()) return working_type();
  return type_.is_boolean ? dtype::boolean : stored;
}

std::string Array::identity() const {
  const Hyperslab& hyperslab = slice_.hyperslab;
  return fmt::format("{}:{} {} {} {} {} {}{}", std::filesystem::weakly_canonical(address_.file).string(),
                     address_.path, to_string(whole_shape_), to_string(hyperslab.start),
                     to_string(hyperslab.count), to_string(hyperslab.step),
                     item_offsets_ ? address_.slice : to_string(shape_),
                     unpacking_.is_plain()
                         ? ""
                         : fmt::format(" {} {} {}", unpacking_.scale, unpacking_.offset, encoding_.rules()));
}

Shape Array::grain() const {
  Shape chunk = item_offsets_ ? Shape{} : dataset_->storage.chunk;
  if (!chunk.empty()) chunk.insert(chunk.end(), type_.inner.begin(), type_.inner.end());
  Shape grain;
  for (const int axis : slice_.axes) {
    grain.push_back(chunk.empty() ? 1 : ceil_div(chunk[axis], slice_.hyperslab.step[axis]));
  }
  return grain;
}

Hyperslab Array::stored_hyperslab(const Region& region) const {
  Region stored = whole(slice_.hyperslab.count);
  for (std::size_t i = 0; i < slice_.axes.size(); ++i) {
    stored.start[slice_.axes[i]] = region.start[i];
    stored.count[slice_.axes[i]] = region.count[i];
  }
  return slice_.hyperslab.part(stored);
}

Request Array::stored_request(const Request& request) const {
  // The axes that the array lacks have one element, or are that of the pairs.
  Shape strides(whole_shape_.size(), unpacking_.element.bytes());
  for (std::size_t i = 0; i < slice_.axes.size(); ++i) strides[slice_.axes[i]] = request.strides[i];
  return {stored_hyperslab({request.hyperslab.start, request.hyperslab.count}),
          stored_hyperslab({request.fresh.start, request.fresh.count}), request.out, strides};
}

void Array::prepare(const Region& expected, const ReadBudget& budget) try {
  if (item_offsets_) return;
  make_readers(stored_hyperslab(expected), budget);
  if (encoding_.unwritten != Unwritten::refused) return;
  const auto lock = lock_library();
  require_written(*dataset_, stored_hyperslab(expected), *workspace_);
} catch (...) {
  rethrow_about(name());
}

void Array::serve(const Request& request, sys::ThreadPool& pool) const try {
  if (encoding_.unwritten == Unwritten::refused) {
    const auto lock = lock_library();
    require_written(*dataset_, stored_request(request).hyperslab, *workspace_);
  }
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
                             encoding_.needs_double}));
  for (const Filter& filter : storage.filters)
    text += std::to_string(filter.id) + to_string(Shape(filter.parameters.begin(), filter.parameters.end()));
  text.append(reinterpret_cast<const char*>(padding_.data()), padding_.size());
  return text + encoding_.rules() + spelling_of(type_.memory) + spelling_of(dataset_->file_type);
}

void Array::close() {
  reader_.reset();
  workspace_.reset();
  whole_axes_ = unnamed_axes(whole_shape_);
  auxiliaries_.reset();
  dataset_->address = {address_.file, address_.path, ""};
  dataset_->id = {};
}

void Array::serve_from(const Dataset& dataset, Workspace& workspace, const Region& expected,
                       const Request& request, sys::ThreadPool& pool) const try {
  auto lock = lock_library();
  if (encoding_.unwritten == Unwritten::refused)
    require_written(dataset, stored_request(request).hyperslab, workspace);
  const std::unique_ptr<Reader> reader = reader_for(dataset, stored_hyperslab(expected), workspace);
  lock.unlock();
  reader->read(stored_request(request), pool);
} catch (...) {
  rethrow_about(dataset.address.text() + ":");
}

}  // namespace crunch::h5
