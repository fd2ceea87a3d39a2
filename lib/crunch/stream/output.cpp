#include "crunch/stream/output.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "crunch/core/error.hpp"
#include "crunch/core/parse.hpp"
#include "crunch/stream/journal.hpp"
#include "crunch/stream/report.hpp"
#include "crunch/sys/stop.hpp"

namespace crunch::stream {
namespace {

namespace fs = std::filesystem;
using Mode = h5::ResultFile::Mode;

std::string resolve(const std::string& output) {
  std::error_code error;
  const fs::path path =
      fs::is_symlink(output, error) ? fs::weakly_canonical(output, error) : fs::path(output);
  return path.empty() ? output : path.string();
}

std::string folder_of(const std::string& path) { return fs::absolute(path).parent_path(); }

/// The stage that took longest.
std::string pace_of(const h5::Attributes& facts) {
  std::pair<double, std::string> longest;
  for (const auto& [name, value] : facts) {
    if (name.starts_with("seconds_")) {
      longest = std::max(longest, {std::get<double>(value), name.substr(name.find('_') + 1)});
    }
  }
  return longest.second;
}

}  // namespace

h5::Address parse_output(const std::string& text) {
  h5::Address address = h5::parse_address(text);
  if (!address.slice.empty()) throw InputError(fmt::format("the output {} cannot be a slice", text));
  if (address.path == "/") {
    throw InputError(fmt::format("the output {} names no dataset after its slash", text));
  }
  if (address.path.empty()) address.path = h5::default_dataset;
  return address;
}

std::string partial_path(const std::string& output) { return resolve(output) + ".partial"; }

Output::Output(OutputOptions options, std::vector<h5::ResultArray> arrays,
               const std::vector<std::string>& input_files)
    : options_(std::move(options)),
      arrays_(std::move(arrays)),
      path_(resolve(options_.address.file)),
      copy_path_(path_ + ".partial-copy") {
  if (arrays_[0].is_variable_length && options_.compress > 0) {
    throw InputError("HDF5 cannot compress variable-length data; leave out --compress");
  }
  refuse_inputs(input_files);
  refuse_existing();
  lock();
}

Output::~Output() {
  if (discards_partial_) unlink(partial_->path().c_str());
}

void Output::refuse_inputs(const std::vector<std::string>& input_files) const {
  for (const std::string& written : {path_, partial_path(path_), copy_path_}) {
    const auto status = sys::status_of(written);
    if (!status) continue;
    if (!status->is_regular) throw InputError(fmt::format("{} exists and is not a regular file", written));
    if (written == path_ && options_.append) continue;
    for (const std::string& input : input_files) {
      if (!status->is_same_file(sys::status_of(input).value_or(sys::FileStatus{}))) continue;
      throw InputError(fmt::format("the output {} is the input {}; choose another{}", written, input,
                                   written == path_ ? ", or use --append to add to it" : ""));
    }
  }
}

void Output::refuse_existing() {
  const std::string& file = options_.address.file;
  replaced_.clear();
  if (is_appending()) {
    auto written = arrays_;
    if (has_offsets_dataset()) written.push_back({options_.address.path + h5::offsets_suffix, {}, {}});
    if (arrays_[0].may_fail) written.push_back({options_.address.path + h5::failed_suffix, {}, {}});
    replaced_ = h5::datasets_in_the_way(file, options_.address.path, written);
    if (options_.force || replaced_.empty()) return;
    throw InputError(fmt::format("{}:{} exists; add --force to replace it", file, replaced_[0]));
  }
  if (sys::status_of(path_) && !options_.force) {
    throw InputError(fmt::format("{} exists; use --force to replace it, or --append to add to it", file));
  }
}

bool Output::is_appending() const { return options_.append && sys::status_of(path_); }

bool Output::needs_copy() const {
  return options_.compress > 0 || is_appending() || arrays_[0].is_variable_length;
}

bool Output::has_offsets_dataset() const { return arrays_[0].offsets && !arrays_[0].is_variable_length; }

void Output::lock() {
  if (!sys::status_of(folder_of(path_))) {
    throw InputError(fmt::format("cannot write {}: its folder does not exist", options_.address.file));
  }
  partial_ = std::make_unique<sys::File>(partial_path(path_), O_RDWR | O_CREAT | O_NOFOLLOW);
  // The file that we locked may be one that another run has just published.
  if (!partial_->try_lock() ||
      !partial_->status().is_same_file(sys::status_of(partial_->path()).value_or(sys::FileStatus{}))) {
    throw InputError(fmt::format("another run is writing {}; wait for it, or choose another output", path_));
  }
  discards_partial_ = partial_->status().bytes == 0;
  unlink(copy_path_.c_str());
}

void Output::require_room() const {
  Index bytes = 0;
  for (const h5::ResultArray& array : arrays_) bytes += array.stored_bytes();
  if (needs_copy()) bytes *= 2;
  if (is_appending()) bytes += sys::status_of(path_).value_or(sys::FileStatus{}).bytes;
  const Index room =
      static_cast<Index>(fs::space(folder_of(path_)).available) + partial_->status().allocated_bytes;
  if (bytes > room) {
    throw SystemError(fmt::format("writing {} takes {} of disk space, but only {} is free",
                                  options_.address.file, size_text(bytes), size_text(room)));
  }
}

const Shape& Output::create() {
  // Another run may have published between the first look and the lock.
  refuse_existing();
  require_room();
  discards_partial_ = true;
  h5::ResultFile file(partial_->path(), Mode::create);
  for (const h5::ResultArray& array : arrays_) offsets_.push_back(file.add(array));
  file.close();
  return offsets_;
}

void Output::adopt(Shape offsets) {
  discards_partial_ = true;
  offsets_ = std::move(offsets);
}

sys::FileArray Output::elements(std::size_t array) const {
  return {*partial_, offsets_[array], arrays_[array].shape, arrays_[array].type.bytes()};
}

void Output::write(std::size_t array, const Region& region, const std::byte* values) const {
  const sys::FileArray target = elements(array);
  target.write(region, values);
  if (const auto range = target.settled(region)) partial_->start_write_back(range->offset, range->bytes);
}

void Output::rewrite_into(const sys::File& copy, sys::ThreadPool& pool) const {
  if (is_appending()) {
    const sys::File old(path_, O_RDONLY);
    copy.copy_from(old, 0, 0, old.status().bytes);
  }
  h5::ResultFile file(copy.path(), is_appending() ? Mode::extend : Mode::create);
  for (const std::string& path : replaced_) file.remove(path);
  for (std::size_t i = 0; i < arrays_.size(); ++i) {
    const h5::ResultArray& array = arrays_[i];
    if (array.is_variable_length) {
      file.add_lists(array, elements(i));
    } else if (options_.compress > 0 && array.stored_bytes() > 0 && !array.shape.empty()) {
      file.add_compressed(array, options_.compress, elements(i), pool);
    } else {
      copy.copy_from(*partial_, offsets_[i], file.add(array), array.stored_bytes());
    }
  }
  file.close();
}

void Output::add_companions(h5::ResultFile& file) const {
  const std::string& name = options_.address.path;
  const auto add_list = [&](const char* suffix, const Shape& integers) {
    file.add_integers(name + suffix, integers);
    file.annotate(name + suffix, {{h5::result_attribute, name}});
  };
  if (has_offsets_dataset()) add_list(h5::offsets_suffix, *arrays_[0].offsets);
  if (!failed_.empty()) add_list(h5::failed_suffix, failed_);
  for (const h5::ResultArray& scale : arrays_) {
    const auto axis = scale.scaled_axis();
    for (const h5::ResultArray& array : arrays_) {
      // The empty shard of a single item has lost the length of its first axis.
      if (!axis || array.scaled_axis() || array.shape.at(*axis) != scale.shape.at(0)) continue;
      file.attach_scale(array.path, *axis, scale.path, scale.path.substr(name.size() + 1));
    }
  }
}

/// Adds the report to `file`, and renames it to the output.
void Output::seal(const sys::File& file, h5::Attributes& facts) const {
  file.sync();
  sys::throw_if_stopped();
  facts["h5crunch_version"] = CRUNCH_VERSION;
  facts["h5crunch_format"] = result_format;
  facts[h5::result_attribute] = options_.address.path;
  facts["command"] = options_.command;
  if (facts.contains("seconds_startup")) facts["pace"] = pace_of(facts);
  facts["seconds_total"] = options_.clock.seconds();

  if (&file == partial_.get()) Journal::remove_from(file);
  h5::ResultFile result(file.path(), Mode::extend);
  for (const h5::ResultArray& array : arrays_) {
    result.annotate(array.path, facts);
    result.annotate(array.path, array.attributes);
  }
  add_companions(result);
  result.close();
  if (const auto old = sys::status_of(path_)) file.set_permissions(old->permissions);
  file.sync();
  if (std::rename(file.path().c_str(), path_.c_str()) != 0) {
    throw SystemError(fmt::format("cannot rename {} to {}: {}", file.path(), path_, std::strerror(errno)));
  }
}

h5::Attributes Output::publish(h5::Attributes facts, sys::ThreadPool& pool) {
  // A program that knows nothing of our lock may have made the file meanwhile.
  refuse_existing();
  if (!needs_copy()) {
    seal(*partial_, facts);
    discards_partial_ = false;
  } else {
    try {
      const sys::File copy(copy_path_, O_RDWR | O_CREAT | O_EXCL);
      const sys::Stopwatch rewriting;
      rewrite_into(copy, pool);
      copy.sync();
      facts[options_.compress > 0 ? "seconds_compress" : "seconds_copy"] = rewriting.seconds();
      seal(copy, facts);
    } catch (...) {
      unlink(copy_path_.c_str());
      throw;
    }
  }
  // This makes the rename itself last. A folder may be one that we can write to but not read.
  if (access(folder_of(path_).c_str(), R_OK) == 0) sys::File(folder_of(path_), O_RDONLY).sync();
  return facts;
}

}  // namespace crunch::stream
