#include "engine/job/inputs.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/sys/file.hpp"
#include "base/sys/file_names.hpp"
#include "base/sys/parse.hpp"
#include "files/many_files/joined_files.hpp"
#include "files/publishing/digest.hpp"

namespace crunch::job {
namespace {

void require_parts(const h5::Readable& real, const h5::Readable& imag) {
  for (const h5::Readable* part : {&real, &imag}) {
    if (part->element().is_complex) {
      throw InputError(fmt::format("{} is complex, but --imag joins two real datasets", part->name()));
    }
  }
  if (real.item_offsets() != imag.item_offsets() &&
      (!real.item_offsets() || !imag.item_offsets() || *real.item_offsets() != *imag.item_offsets())) {
    throw InputError(fmt::format("the items of {} and {} differ in length", real.name(), imag.name()));
  }
  if (real.shape() != imag.shape()) {
    throw InputError(fmt::format("{} has the shape {}, but its imaginary part {} has {}", real.name(),
                                 to_string(real.shape()), imag.name(), to_string(imag.shape())));
  }
}

std::string with_way_out(const std::string& contradiction) {
  return contradiction + " (--by-position takes files as they come, and so does --raw)";
}

void require_same_axes(const h5::Readable& real, const h5::Readable& imag) {
  h5::CommonAxes common;
  for (const h5::Readable* part : {&real, &imag}) common.add(part->axes(), part->name());
  if (const auto contradiction = common.contradiction(std::nullopt))
    throw InputError(with_way_out(*contradiction));
}

int concat_axis(const h5::FileSet& files, const std::string& word) try {
  const h5::Array& first = *files.forms()[0];
  Axes axes;
  for (std::size_t i = 0; i < files.axes().size(); ++i) axes.push_back(files.axes().axis(i, true));
  const Index rank = std::ssize(first.shape());
  const Index axis = parse_axis(word, axes, first.name());
  if (axis < -rank || axis >= rank) {
    throw InputError(
        fmt::format("{} has no axis {}; its shape is {}", first.name(), axis, to_string(first.shape())));
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
} catch (const InputError& error) {
  throw InputError(std::string("--concat: ") + error.what());
}

graph::Value require_even(graph::Value value) {
  if (value.unevenness.empty()) return value;
  throw InputError(value.unevenness + "; --concat joins files along an axis in which they differ");
}

ItemOffsets read_offsets(const h5::Readable& source, const h5::Readable& values) {
  if (values.item_offsets())
    throw InputError(values.name() + " is variable-length already; leave out --offsets");
  if (values.shape().empty())
    throw InputError(values.name() + " is a single value, which --offsets cannot cut");
  const Shape& shape = source.shape();
  if (shape.size() != 1 || shape[0] < 1 || shape[0] > Index{1} << 31 || source.element().is_complex) {
    throw InputError(
        fmt::format("the offsets {} have the shape {}; n items need n + 1 row numbers, up to 2^31",
                    source.name(), to_string(shape)));
  }
  Shape offsets;
  const Partition tiles(whole(shape), {1 << 16});
  for (Index i = 0; i < tiles.size(); ++i) {
    for (const c128 value : source.values(tiles[i])) {
      const auto refuse = [&](const std::string& cause) {
        throw InputError(
            fmt::format("offset {} of {} is {}, which {}", offsets.size(), source.name(), value.re, cause));
      };
      if (value.re != std::floor(value.re)) refuse("is not a whole number");
      if (value.re < 0) refuse("is negative");
      if (value.re > static_cast<double>(values.shape()[0]))
        refuse(fmt::format("is past the end of the {} rows of {}", values.shape()[0], values.name()));
      if (!offsets.empty() && static_cast<Index>(value.re) < offsets.back())
        refuse(fmt::format("falls from {}", offsets.back()));
      offsets.push_back(static_cast<Index>(value.re));
    }
  }
  return std::make_shared<const Shape>(std::move(offsets));
}

}  // namespace

std::vector<c128> Input::values(const Region& region) const {
  auto values = datasets[0]->array().values(region);
  if (datasets.size() == 2) {
    const auto imag = datasets[1]->array().values(region);
    for (std::size_t i = 0; i < values.size(); ++i) values[i].im = imag[i].re;
  }
  return values;
}

DatasetSource* Inputs::keep(std::unique_ptr<h5::Readable> array) {
  for (const std::string& file : array->files()) {
    const sys::FileStatus status = sys::status_of(file).value_or(sys::FileStatus{});
    versions_.push_back({status.inode, status.bytes, status.modified_nanoseconds});
  }
  return &datasets_.emplace_back(std::move(array));
}

h5::ReadOptions Inputs::whole_elements() const {
  h5::ReadOptions options = options_.read;
  options.field = "";
  options.pairs = false;
  return options;
}

void Inputs::add_dataset(Input& input, const std::string& address, const h5::ReadOptions& options) {
  const h5::Address parsed = h5::parse_address(address);
  if (!sys::names_many_files(parsed.file))
    return input.datasets.push_back(keep(std::make_unique<h5::Array>(parsed, options)));
  const auto files =
      sets_.emplace_back(std::make_shared<const h5::FileSet>(parsed, options, options_.threads));
  add_files(input, files,
            options_.concat.empty() ? std::nullopt : std::optional(concat_axis(*files, options_.concat)));
}

void Inputs::add_files(Input& input, const std::shared_ptr<const h5::FileSet>& files,
                       std::optional<int> axis) {
  const std::optional<std::string> contradiction = files->contradiction(axis);
  if (contradiction && axis) throw InputError(with_way_out(*contradiction));
  if (contradiction) input.value.unevenness = with_way_out(*contradiction);
  if (const auto odd = files->odd_shape(axis)) {
    if (axis) throw InputError(fmt::format("{}; only their axis {} may differ", *odd, *axis));
    input.value.unevenness = *odd;
  }
  if (!axis) input.stacks.push_back(files);
  input.datasets.push_back(keep(std::make_unique<h5::JoinedFiles>(files, axis)));
}

void Inputs::add_dense(Input& input, const std::string& address, const h5::ReadOptions& options) {
  add_dataset(input, address, options);
  const h5::Readable& array = input.datasets.back()->array();
  if (array.item_offsets())
    throw InputError(array.name() + " is variable-length, which only the first input may be");
}

void Inputs::describe(Input& input) const {
  const h5::Readable& first = input.datasets[0]->array();
  const h5::Readable& last = input.datasets.back()->array();
  if (&first != &last) require_parts(first, last);
  if (&first != &last && !options_.read.by_position) require_same_axes(first, last);
  const Type type = promoted(first.working_type(), last.working_type());
  graph::Value& value = input.value;
  value.name = first.name();
  value.shape = first.shape();
  value.axes = first.axes();
  for (Axis& axis : value.axes) axis.is_rearranged |= options_.read.by_position;
  value.units = first.units();
  value.type = {options_.is_double.value_or(type.is_double), type.is_complex || &first != &last};
  value.offsets = first.item_offsets();
  value.is_variable_length = value.offsets != nullptr;
  value.is_from_matlab = first.is_from_matlab() && !options_.is_row_major;
  value.is_stack_of_files = input.stacks.size() == input.datasets.size();
}

Input Inputs::described(const std::string& address) {
  const h5::ReadOptions plain = whole_elements();
  const bool is_first = streamed_.empty();
  Input input{};
  is_first ? add_dataset(input, address, options_.read) : add_dense(input, address, plain);
  if (is_first && !options_.imag.empty()) add_dataset(input, options_.imag, plain);
  describe(input);
  if (is_first && !options_.offsets.empty()) {
    Input table{};
    add_dense(table, options_.offsets,
              {.unpack = {.raw = true}, .by_position = true, .ignores_writer = plain.ignores_writer});
    // Each file would count its rows from zero.
    if (sys::names_many_files(table.datasets[0]->array().address().file)) {
      throw InputError("--offsets takes one dataset, and no pattern or list");
    }
    input.value.offsets = read_offsets(table.datasets[0]->array(), input.datasets[0]->array());
  }
  return input;
}

graph::Value Inputs::add_to_program(Input input) {
  const Type own = input.datasets[0]->array().own_type();
  if (input.datasets.size() == 1 && !own.is_floating()) input.value.type = own;
  return streamed_.emplace_back(std::move(input)).value;
}

graph::Value Inputs::open(const std::string& address) {
  return require_even(streamed_.emplace_back(described(address)).value);
}

graph::Value Inputs::open_loosely(const std::string& address) { return add_to_program(described(address)); }

graph::Value Inputs::open_joined(std::size_t input, int axis) {
  Input joined{};
  for (const auto& files : streamed_[input].stacks) add_files(joined, files, axis);
  describe(joined);
  joined_stacks_.insert(streamed_[input].datasets.begin(), streamed_[input].datasets.end());
  return add_to_program(joined);
}

Input Inputs::open_table(const std::string& address) {
  Input table{};
  add_dense(table, address, {.by_position = true, .ignores_writer = options_.read.ignores_writer});
  describe(table);
  table.value = require_even(table.value);
  return table;
}

void Inputs::answer_for(const Inputs& other) {
  for (const DatasetSource& dataset : other.datasets_) {
    datasets_.push_back(dataset);
    if (other.joined_stacks_.contains(&dataset)) joined_stacks_.insert(&datasets_.back());
  }
  versions_.insert(versions_.end(), other.versions_.begin(), other.versions_.end());
  sets_.insert(sets_.end(), other.sets_.begin(), other.sets_.end());
  // A job is the same whether it opens its inputs itself, or takes them over from a session.
  if (other.way_of_reading() != way_of_reading())
    other_ways_ += fmt::format("\n{} {}", datasets_.size(), other.way_of_reading());
}

std::vector<std::string> Inputs::warnings() const {
  std::vector<std::string> all;
  for (const DatasetSource& dataset : datasets_) {
    if (joined_stacks_.contains(&dataset)) continue;
    for (const std::string& warning : dataset.array().warnings()) {
      if (std::ranges::count(all, warning) == 0) all.push_back(warning);
    }
  }
  return all;
}

std::vector<std::string> Inputs::names() const {
  std::vector<std::string> names;
  for (const DatasetSource& dataset : datasets_) {
    const std::string name = dataset.array().name();
    // A program opens a pattern again when it joins the files.
    if (sets_.empty() || std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return names;
}

std::vector<std::string> Inputs::files() const {
  std::vector<std::string> files;
  for (const DatasetSource& dataset : datasets_)
    std::ranges::move(dataset.array().files(), std::back_inserter(files));
  return files;
}

std::vector<std::string> Inputs::listed_files() const {
  std::vector<std::string> files;
  for (const auto& set : sets_) {
    for (const h5::FileSet::Member& member : set->members()) files.push_back(member.file);
  }
  return files;
}

bool Inputs::reads(const std::string& file, const std::string& path) const {
  const auto is_file = [&](const std::string& other) { return sys::is_same_file(other, file); };
  return std::ranges::any_of(datasets_, [&](const DatasetSource& dataset) {
    const h5::Address& address = dataset.array().address();
    if (address.path != path) return false;
    return sys::names_many_files(address.file) ? std::ranges::any_of(dataset.array().files(), is_file)
                                               : is_file(address.file);
  });
}

std::string Inputs::way_of_reading() const {
  const h5::ReadOptions& how = options_.read;
  return fmt::format("{} {} {} {} {}", how.field, how.pairs,
                     to_string({options_.imag.empty(), options_.offsets.empty()}), how.unpack.raw,
                     static_cast<int>(how.unpack.gaps));
}

std::string Inputs::identity() const {
  std::string text = way_of_reading();
  for (const DatasetSource& dataset : datasets_) text += "\n" + dataset.array().identity();
  for (const Version& version : versions_)
    text += fmt::format("\n{} {}", version.bytes, version.modified_nanoseconds);
  text += other_ways_;
  return sets_.empty() ? text : output::digest_text(text);
}

std::optional<std::string> Inputs::changed_file() const {
  auto version = versions_.begin();
  for (const DatasetSource& dataset : datasets_) {
    for (const std::string& file : dataset.array().files()) {
      const auto [inode, bytes, modified] = *version++;
      const sys::FileStatus now = sys::status_of(file).value_or(sys::FileStatus{});
      const bool is_sound = dataset.array().may_grow(file)
                                ? now.bytes >= bytes
                                : now.bytes == bytes && now.modified_nanoseconds == modified;
      if (!is_sound || now.inode != inode) return file;
    }
  }
  return std::nullopt;
}

}  // namespace crunch::job
