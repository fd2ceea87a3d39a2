#include "crunch/h5/file_set.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "crunch/h5/library.hpp"
#include "crunch/sys/file_names.hpp"
#include "crunch/sys/thread_pool.hpp"

namespace crunch::h5 {
namespace {

/// Whether all of it lies in the file that its address names, so that it may stand for those of other files.
bool is_self_contained(const Array& array) {
  const Dataset& dataset = array.dataset();
  return dataset.file == array.address().file && dataset.storage.placement != Placement::is_virtual &&
         dataset.storage.placement != Placement::external;
}

}  // namespace

Unpacking FileSet::Member::unpacking() const {
  Unpacking own = form->unpacking();
  own.scale = scale;
  own.offset = offset;
  return own;
}

FileSet::FileSet(Address pattern, ReadOptions options, int threads)
    : address_(std::move(pattern)), options_(std::move(options)) {
  constexpr Index most_at_once = 1024;
  std::vector<std::string> files = sys::files_named_by(address_.file);
  members_.reserve(files.size());
  sys::ThreadPool pool(threads);
  // The library opens one file at a time, but all threads can look for twins. They look the further ahead,
  // the longer they have found nothing else.
  for (Index ahead = 1; members_.size() < files.size();) {
    const Index first = std::ssize(members_);
    std::vector<std::optional<Twins::Match>> matches(std::min(ahead, std::ssize(files) - first));
    pool.for_each(std::ssize(matches), [&](Index i) { matches[i] = twins_.find(files[first + i]); });
    ahead = std::min(2 * ahead, most_at_once);
    for (Index i = 0; i < std::ssize(matches); ++i) {
      if (!matches[i]) {
        add_by_opening(std::move(files[first + i]));
        ahead = 1;
        break;
      }
      add_twin(std::move(files[first + i]), *matches[i]);
    }
  }
  address_.path = forms_[0]->address().path;
  address_.slice = forms_[0]->address().slice;
}

void FileSet::add_twin(std::string file, const Twins::Match& match) {
  Member twin = members_[match.tag];
  twin.file = std::move(file);
  twin.device = match.status.device;
  twin.inode = match.status.inode;
  members_.push_back(std::move(twin));
}

void FileSet::add_by_opening(std::string file) {
  constexpr std::size_t most_warnings = 8;
  auto array = std::make_unique<Array>(Address{file, address_.path, address_.slice}, options_);
  if (address_.path.empty()) address_ = {address_.file, array->address().path, array->address().slice};
  require_same_type(*array);
  axes_.add(array->axes(), file);
  const std::vector<std::string> warnings = array->warnings();
  for (const std::string& warning : warnings) {
    if (warnings_.size() < most_warnings)
      warnings_.push_back(warning);
    else
      warnings_.resize(most_warnings + 1, "further files of " + address_.file + " draw warnings too");
  }

  for (const std::string& name : array->files()) {
    if (array->may_grow(name)) growing_files_.insert(name);
  }

  const Dataset& dataset = array->dataset();
  if (warnings.empty()) twins_.add(file, dataset, std::ssize(members_));
  const std::string likeness = is_self_contained(*array) ? array->likeness() : file;
  const Array* form = by_likeness_.try_emplace(likeness, array.get()).first->second;
  members_.push_back({std::move(file), form, dataset.status.device, dataset.status.inode, dataset.offset,
                      array->unpacking().scale, array->unpacking().offset});
  if (form == array.get()) forms_.emplace_back(std::move(array))->close();
}

void FileSet::require_same_type(const Array& array) const {
  if (array.item_offsets()) {
    throw InputError(array.name() + " is variable-length, which a pattern or a list of files can't join");
  }
  if (forms_.empty()) return;
  const Array& first = *forms_[0];
  if (H5Tequal(array.stored_as().memory, first.stored_as().memory) > 0 &&
      array.element().is_complex == first.element().is_complex) {
    return;
  }
  const std::string own = describe_type(array.stored_as().memory);
  const std::string usual = describe_type(first.stored_as().memory);
  throw InputError(
      own == usual
          ? fmt::format("{} spells its type {} otherwise than {}", array.name(), own, first.name())
          : fmt::format("{} has the type {}, but {} has {}", array.name(), own, first.name(), usual));
}

Axes FileSet::axes_of_member(Index member) const {
  const Member& own = members_[member];
  const Array array({own.file, own.form->address().path, own.form->address().slice}, options_);
  if (array.shape() != own.form->shape()) throw InputError(own.name() + " was rewritten during the run");
  return array.axes();
}

std::optional<std::string> FileSet::odd_shape(std::optional<int> free_axis) const {
  const Member& first = members_[0];
  for (const Member& member : members_) {
    if (member.form == first.form) continue;
    Shape shape = member.form->shape();
    if (free_axis && shape.size() == first.form->shape().size())
      shape[*free_axis] = first.form->shape()[*free_axis];
    if (shape == first.form->shape()) continue;
    return fmt::format("{} has the shape {}, but {} has {}", member.name(), to_string(member.form->shape()),
                       first.name(), to_string(first.form->shape()));
  }
  return std::nullopt;
}

void FileSet::serve(Index member, Workspace& workspace, const Region& expected, const Request& request,
                    sys::ThreadPool& pool) const {
  const Member& own = members_[member];
  const Array& form = *own.form;
  if (!is_self_contained(form)) return form.serve_from(form.dataset(), workspace, expected, request, pool);
  Dataset dataset = form.dataset().twin(own.file, {.device = own.device, .inode = own.inode});
  dataset.offset = own.place_in_file;
  // It is made anew for each read, and must find the chunks and the handle of the one before.
  dataset.number = -1 - member;
  form.serve_from(dataset, workspace, expected, request, pool);
}

}  // namespace crunch::h5
