#include "files/many_files/joined_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/sys/strided_copy.hpp"
#include "base/sys/thread_pool.hpp"
#include "files/arrays/host_unpacking.hpp"
#include "files/hdf5/library.hpp"
#include "files/reading/workspace.hpp"

namespace crunch::h5 {
namespace {

/// The integer or boolean type that holds the values of all the files, if there is one.
std::optional<Type> exact_type_of(const FileSet& set) {
  Type type = dtype::boolean;
  for (const auto& form : set.forms()) type = promoted(type, form->own_type());
  const auto is_packed = [](const FileSet::Member& member) {
    return member.scale != 1 || member.offset != 0;
  };
  if (type.is_floating() || std::ranges::any_of(set.members(), is_packed)) return std::nullopt;
  return type;
}

Bytes widened_integers(const Bytes& stored, const Element& from, const Element& to) {
  const Index count = std::ssize(stored) / from.bytes();
  Bytes wide(count * to.bytes());
  with_number(from, [&]<class S>(S) {
    with_number(to, [&]<class T>(T) {
      if constexpr (std::is_integral_v<S> && std::is_integral_v<T>)
        std::copy_n(reinterpret_cast<const S*>(stored.data()), count, reinterpret_cast<T*>(wide.data()));
    });
  });
  return wide;
}

/// Their gaps stay as they are, and so can only be counted by their values.
Unpacking rest_for_integers(const FileSet& set, Type type) {
  Unpacking rest{.element = element_of(type)};
  std::set<Bytes> staying;
  for (const auto& form : set.forms()) {
    const GapMark& own = form->unpacking().marks[1];
    if (!own.present || staying.size() == Unpacking::most_missing) continue;
    const Bytes fill =
        widened_integers({own.stored, own.stored + form->element().bytes()}, form->element(), rest.element);
    if (!staying.insert(fill).second) continue;
    GapMark& mark = rest.missing[staying.size() - 1];
    mark.present = true;
    std::ranges::copy(fill, mark.stored);
  }
  return rest;
}

/// What is left for the device to do with elements that were converted here.
Unpacking rest_for(const FileSet& set) {
  if (const auto type = exact_type_of(set)) return rest_for_integers(set, *type);
  const bool is_complex =
      std::ranges::any_of(set.forms(), [](const auto& form) { return form->unpacking().element.is_complex; });
  Unpacking rest = rest_of_unpacking(is_complex, set.forms()[0]->unpacking().marks[0]);
  // Gaps that stay as they are can only be counted by their values.
  std::set<std::pair<double, double>> staying;
  for (const FileSet::Member& member : set.members()) {
    const GapMark& own = member.form->unpacking().marks[1];
    if (!own.present || own.replaced || staying.size() == Unpacking::most_missing) continue;
    double parts[2]{};
    with_number(member.form->unpacking().element, [&]<class S>(S) {
      S stored[2]{};
      std::memcpy(stored, own.stored, sizeof stored);
      Unpacker<S>(member.unpacking())(stored, parts);
    });
    if (!std::isnan(parts[0] + parts[1]) && staying.emplace(parts[0], parts[1]).second) {
      rest.missing[staying.size() - 1] = mark_of_doubles(parts, own);
    }
  }
  return rest;
}

bool is_unpacked_alike(const FileSet& set) {
  const FileSet::Member& first = set.members()[0];
  const std::string rules = Encoding{first.form->unpacking()}.rules();
  return std::ranges::all_of(set.forms(),
                             [&](const auto& form) {
                               return Encoding{form->unpacking()}.rules() == rules &&
                                      form->element() == first.form->element();
                             }) &&
         std::ranges::all_of(set.members(), [&](const FileSet::Member& member) {
           return member.scale == first.scale && member.offset == first.offset;
         });
}

}  // namespace

JoinedFiles::JoinedFiles(std::shared_ptr<const FileSet> files, std::optional<int> axis)
    : set_(std::move(files)),
      is_stacked_(!axis),
      axis_(axis.value_or(0)),
      shape_(first().shape()),
      converts_here_(!is_unpacked_alike(*set_)),
      unpacking_(converts_here_ ? rest_for(*set_) : first().unpacking()) {
  element_ = unpacking_.element;
  element_.is_complex =
      std::ranges::any_of(set_->forms(), [](const auto& form) { return form->element().is_complex; });
  if (is_stacked_) shape_.insert(shape_.begin(), 0);
  for (const FileSet::Member& member : set_->members()) {
    shape_[axis_] = starts_.emplace_back(starts_.back() + (is_stacked_ ? 1 : member.form->shape()[axis_]));
    require_within_limit({shape_[axis_]}, "the joined axis");
  }
  require_within_limit(shape_, name());
  std::map<std::string, std::size_t> known;
  for (const auto& form : set_->forms()) {
    const auto [type, is_new] = known.try_emplace(spelling_of(form->stored_as().memory), types_.size());
    if (is_new) types_.push_back(&form->stored_as());
    type_of_form_[form.get()] = type->second;
    needs_.include(chunk_needs(form->dataset(), form->stored_as()));
  }
  expect(whole(shape_), {});
}

JoinedFiles::~JoinedFiles() = default;

Axes JoinedFiles::axes() const {
  Axes axes;
  if (is_stacked_) axes.push_back({"file", shape_[0]});
  for (int i = 0; i < std::ssize(first().shape()); ++i)
    axes.push_back(!is_stacked_ && i == axis_ ? joined_axis() : set_->axes().axis(i, false));
  // The first file's auxiliary variables would pass for those of all.
  if (set_->axes().contradiction(is_stacked_ ? std::nullopt : std::optional(axis_))) {
    for (Axis& axis : axes) axis.origins = nullptr;
  }
  return axes;
}

Axis JoinedFiles::joined_axis() const {
  Axis joined = set_->axes().axis(axis_, true);
  joined.length = shape_[axis_];
  const auto of_member = [set = set_, i = axis_](Index member) { return set->axes_of_member(member)[i]; };
  if (joined.origins) {
    std::vector<AxisOrigin> origins;
    for (Index member = 0; member + 1 < std::ssize(starts_); ++member) {
      const auto source =
          std::make_shared<const AxisOrigin::Source>([=] { return auxiliaries_along(of_member(member)); });
      origins.push_back({source, axis_, 0, starts_[member + 1] - starts_[member]});
    }
    joined.origins = std::make_shared<const std::vector<AxisOrigin>>(std::move(origins));
  }
  // The units are those of the file that comes first now.
  joined.type = joined.type ? type_for_both(of_member(0).type, joined.type) : nullptr;
  if (!joined.type) return joined;
  joined.cells =
      joined_cells(starts_, joined.type, [of_member, set = set_, type = joined.type](Index member) {
        Axis own = of_member(member);
        if (!type_for_both(type, own.type))
          throw InputError(set->members()[member].name() + " was rewritten during the run");
        return own;
      });
  return joined;
}

Type JoinedFiles::working_type() const {
  Type type = first().working_type();
  for (const auto& form : set_->forms()) type.is_double |= form->working_type().is_double;
  type.is_complex = element().is_complex;
  return type;
}

Type JoinedFiles::own_type() const { return exact_type_of(*set_).value_or(working_type()); }

std::string JoinedFiles::what_becomes_of_gaps() const {
  std::string text;
  for (const auto& form : set_->forms()) {
    const std::string own = form->what_becomes_of_gaps();
    if (text.find(own) == std::string::npos) text += own;
  }
  return text;
}

std::vector<std::string> JoinedFiles::files() const {
  std::vector<std::string> files;
  for (const FileSet::Member& member : set_->members()) files.push_back(member.file);
  for (const auto& form : set_->forms()) {
    std::ranges::remove_copy(form->files(), std::back_inserter(files), form->address().file);
  }
  return files;
}

std::string JoinedFiles::identity() const {
  std::string text =
      fmt::format("{} {} {} {}", first().identity(), address().slice, axis_, to_string(shape_));
  std::filesystem::path folder = ".";
  for (const FileSet::Member& member : set_->members()) {
    const std::filesystem::path path = member.file;
    if (path.parent_path() != folder) {
      folder = path.parent_path();
      text += "\n" + std::filesystem::weakly_canonical(folder.empty() ? "." : folder).string();
    }
    text += "/" + path.filename().string();
  }
  return text;
}

Shape JoinedFiles::grain() const {
  Shape grain = first().grain();
  if (is_stacked_) grain.insert(grain.begin(), 1);
  return grain;
}

Hyperslab JoinedFiles::place_of(Index member) const {
  Hyperslab place = select(whole(shape_));
  place.start[axis_] = starts_[member];
  place.count[axis_] = starts_[member + 1] - starts_[member];
  return place;
}

Hyperslab JoinedFiles::in_member(Index member, Hyperslab hyperslab) const {
  if (element_count(hyperslab.count) == 0)
    hyperslab = select(whole(Shape(shape_.size(), 0)));
  else
    hyperslab.start[axis_] -= starts_[member];
  if (!is_stacked_) return hyperslab;
  for (Shape* numbers : {&hyperslab.start, &hyperslab.count, &hyperslab.step})
    numbers->erase(numbers->begin());
  return hyperslab;
}

void JoinedFiles::prepare(const Region& expected, const ReadBudget& budget) {
  const auto lock = lock_library();
  expected_ = select(expected);
  const ReadBudget each{budget.decode_bytes / std::ssize(types_), budget.cache_bytes / std::ssize(types_),
                        budget.spill_path};
  workspaces_.clear();
  for (const StoredType* type : types_)
    workspaces_.push_back(std::make_unique<Workspace>(needs_, *type, each));
}

void JoinedFiles::serve(const Request& request, sys::ThreadPool& pool) const {
  constexpr Index tasks_per_thread = 4;
  const auto member_at = [&](Index place) {
    return std::ranges::upper_bound(starts_, place) - starts_.begin() - 1;
  };
  const Index begin = member_at(request.hyperslab.start[axis_]);
  const Index end = member_at(request.hyperslab.start[axis_] + request.hyperslab.count[axis_] - 1) + 1;
  const Index per_task = ceil_div(end - begin, tasks_per_thread * pool.threads());
  pool.for_each(ceil_div(end - begin, per_task), [&](Index task) {
    const Index from = begin + task * per_task;
    for (Index member = from; member < std::min(end, from + per_task); ++member)
      serve_member(member, request, pool);
  });
}

void JoinedFiles::serve_member(Index member, const Request& request, sys::ThreadPool& pool) const {
  constexpr Index tile_elements = 1 << 16;
  if (starts_[member] == starts_[member + 1]) return;
  const Request share = request.narrowed(place_of(member));
  // An element that is an array can only be read into a dense buffer.
  if (!converts_here_ && set_->members()[member].form->stored_as().inner.empty())
    return serve_stored(member, share, pool);
  const Partition tiles(whole(share.hyperslab.count), run_tile(share.hyperslab.count, tile_elements));
  pool.for_each(tiles.size(),
                [&](Index i) { serve_tile(member, share.narrowed(share.hyperslab.part(tiles[i])), pool); });
}

void JoinedFiles::serve_stored(Index member, const Request& share, sys::ThreadPool& pool) const {
  const Hyperslab expected = in_member(member, intersection(expected_, place_of(member)));
  const Shape strides(share.strides.begin() + (is_stacked_ ? 1 : 0), share.strides.end());
  set_->serve(member, *workspaces_[type_of_form_.at(set_->members()[member].form)],
              {expected.start, expected.count},
              {in_member(member, share.hyperslab), in_member(member, share.fresh), share.out, strides}, pool);
}

void JoinedFiles::serve_tile(Index member, const Request& tile, sys::ThreadPool& pool) const {
  const Shape& count = tile.hyperslab.count;
  const FileSet::Member& own = set_->members()[member];
  const Index stored_bytes = own.form->element().bytes();
  Bytes stored(element_count(count) * stored_bytes);
  serve_stored(member, {tile.hyperslab, tile.fresh, stored.data(), sys::byte_strides(count, stored_bytes)},
               pool);
  const auto deliver = [&](const void* elements) {
    sys::strided_copy(static_cast<const std::byte*>(elements), sys::byte_strides(count, element_.bytes()),
                      tile.out, tile.strides, count, element_.bytes());
  };
  if (!converts_here_) return deliver(stored.data());
  if (element_.number != Number::floating)
    return deliver(widened_integers(stored, own.form->element(), element_).data());
  std::vector<double> numbers = unpack_to_doubles(stored, own.unpacking());
  if (element_.is_complex && !own.form->element().is_complex) numbers = as_complex(numbers);
  deliver(numbers.data());
}

}  // namespace crunch::h5
