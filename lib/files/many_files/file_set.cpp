#include "files/many_files/file_set.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/sys/file_names.hpp"
#include "base/sys/thread_pool.hpp"
#include "files/hdf5/library.hpp"

namespace crunch::h5 {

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
    std::vector<std::optional<SameLayout::Match>> matches(std::min(ahead, std::ssize(files) - first));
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
  if (const auto axis = axes_.axis_to_sort(); axis && !options_.by_position) put_in_order(*axis);
}

void FileSet::add_twin(std::string file, const SameLayout::Match& match) {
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
  if (array->item_offsets()) {
    throw InputError(array->name() + " is variable-length, which a pattern or a list of files can't join");
  }
  compare_units(*array);
  const Index compared_as = axes_.add(array->axes(), file);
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
  if (warnings.empty() && array->is_self_contained()) twins_.add(file, dataset, std::ssize(members_));
  const std::string likeness = array->is_self_contained() ? array->likeness() : file;
  const Array* form = by_likeness_.try_emplace(likeness, array.get()).first->second;
  members_.push_back({std::move(file), form, dataset.status.device, dataset.status.inode, dataset.offset,
                      dataset.index, array->unpacking().scale, array->unpacking().offset, compared_as});
  if (form == array.get()) forms_.emplace_back(std::move(array))->close();
}

void FileSet::compare_units(const Array& array) {
  const std::string own = array.units();
  if (units_.empty()) {
    units_ = own;
    file_of_units_ = array.address().file;
  }
  if (own.empty() || !other_units_.empty() || are_same_units(own, units_)) return;
  other_units_ =
      fmt::format("{} has the units {}, but {} has {}", array.address().file, own, file_of_units_, units_);
}

/// A list keeps its order, which is the user's, but its files must not overlap either.
void FileSet::put_in_order(int axis) {
  const auto span = [&](const Member& member) { return axes_.span_of(axis, member.compared_as); };
  const auto falls = [&](const Member& member) {
    return span(member) && span(member)->last < span(member)->first;
  };
  const auto rises = [&](const Member& member) {
    return span(member) && span(member)->last > span(member)->first;
  };
  const auto falling = std::ranges::find_if(members_, falls);
  const auto rising = std::ranges::find_if(members_, rises);
  const std::string name =
      axes_.axis(axis, true).is_named() ? axes_.axis(axis, true).name : std::to_string(axis);
  if (falling != members_.end() && rising != members_.end()) {
    disorder_ =
        fmt::format("the coordinates along {} rise in {}, but fall in {}", name, rising->file, falling->file);
    return;
  }
  const long double sign = falling == members_.end() ? 1 : -1;
  std::vector<Member> sorted = members_;
  // Empty files have no place, and come first.
  std::ranges::stable_sort(sorted, {}, [&](const Member& member) {
    return span(member) ? std::optional(sign * span(member)->first) : std::nullopt;
  });
  const auto overlapping = std::ranges::adjacent_find(sorted, [&](const Member& a, const Member& b) {
    return span(a) && sign * span(a)->last >= sign * span(b)->first;
  });
  if (overlapping != sorted.end()) {
    disorder_ = fmt::format("{} and {} overlap in their coordinates along {}", overlapping[0].file,
                            overlapping[1].file, name);
  } else if (!address_.file.starts_with('@')) {
    members_ = std::move(sorted);
  }
}

std::optional<std::string> FileSet::contradiction(std::optional<int> joined_axis) const {
  if (options_.by_position) return std::nullopt;
  if (!other_units_.empty()) return other_units_;
  if (auto sentence = axes_.contradiction(joined_axis)) return sentence;
  return disorder_.empty() ? std::nullopt : std::optional(disorder_);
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
  if (!form.is_self_contained()) return form.serve_from(form.dataset(), workspace, expected, request, pool);
  Dataset dataset = form.dataset().twin(own.file, {.device = own.device, .inode = own.inode});
  dataset.offset = own.place_in_file;
  dataset.index = own.chunk_index;
  // It is made anew for each read, and must find the chunks and the handle of the one before.
  dataset.number = -1 - member;
  form.serve_from(dataset, workspace, expected, request, pool);
}

}  // namespace crunch::h5
