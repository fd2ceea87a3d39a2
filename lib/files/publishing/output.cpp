#include "files/publishing/output.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/sys/parse.hpp"
#include "crunch/core/error.hpp"
#include "files/publishing/appending.hpp"
#include "files/publishing/replacing.hpp"
#include "files/writing/name_collisions.hpp"

namespace crunch::output {
namespace {

namespace fs = std::filesystem;

/// Follows symbolic links, also to a file that is not there yet.
std::string resolve(const std::string& output) {
  constexpr int most_links = 40;
  fs::path path = output;
  std::error_code error;
  for (int links = 0; fs::is_symlink(path, error); ++links) {
    if (links == most_links) throw InputError(fmt::format("cannot write {}: its links form a loop", output));
    path = path.parent_path() / fs::read_symlink(path);
  }
  return path;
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

void require_vacant(const OutputOptions& options) {
  const std::string& file = options.address.file;
  if (!sys::status_of(fs::absolute(resolve(file)).parent_path()))
    throw InputError(fmt::format("cannot write {}: its folder does not exist", file));
  if (options.force || options.append || !sys::status_of(file)) return;
  throw InputError(fmt::format("{} exists; use --force to replace it, or --append to add to it", file));
}

Output::Output(OutputOptions options, std::vector<h5::ResultArray> arrays,
               const std::vector<std::string>& input_files)
    : options_(std::move(options)),
      arrays_(std::move(arrays)),
      path_(resolve(options_.address.file)),
      copy_path_(path_ + ".partial-copy") {
  if (arrays_[0].is_variable_length && !options_.compression.empty()) {
    throw InputError("HDF5 cannot compress variable-length data; leave out --compress");
  }
  std::set<std::string> paths;
  const auto claim_once = [&](const std::string& path) {
    if (!paths.insert(path).second)
      throw InputError(fmt::format("two results need the name {}; rename one", path));
  };
  for (const h5::ResultArray& array : arrays_) claim_once(array.path);
  for (const h5::Dimension& dimension : dimensions({})) claim_once(dimension.path);
  refuse_inputs(input_files);
  refuse_existing();
  lock_.emplace(path_);
  // Another run may have published between the first look and the lock.
  appended_to_.reset();
  partial_ = open_beside(partial_path(path_), 0);
  discards_partial_ = partial_->status().bytes == 0;
  unlink(copy_path_.c_str());
}

Output::~Output() {
  if (discards_partial_ && lock_->is_held()) unlink(partial_->path().c_str());
}

/// A file that will take the place of another is open to the same people from its first byte on.
std::unique_ptr<sys::File> Output::open_beside(const std::string& path, int flags) const {
  const auto old = sys::status_of(path_);
  auto file = std::make_unique<sys::File>(path, O_RDWR | O_CREAT | O_NOFOLLOW | flags, old ? 0600 : 0666);
  if (old) file->take_access_from(path_, old->permissions | 0600);
  return file;
}

void Output::reopen_partial() {
  lock_->require_held();
  partial_ = std::make_unique<sys::File>(partial_->path(), O_RDWR | O_NOFOLLOW);
}

void Output::refuse_inputs(const std::vector<std::string>& input_files) const {
  for (const std::string& written : {path_, partial_path(path_), copy_path_, Lock::path_for(path_)}) {
    const auto status = sys::status_of(written);
    if (!status) continue;
    if (!status->is_regular) throw InputError(fmt::format("{} exists and is not a regular file", written));
    if (written == path_ && options_.append) continue;
    for (const std::string& input : input_files) {
      if (!sys::is_same_file(written, input)) continue;
      throw InputError(fmt::format("the output {} is the input {}; choose another{}", written, input,
                                   written == path_ ? ", or use --append to add to it" : ""));
    }
  }
}

void Output::refuse_existing() {
  const std::string& file = options_.address.file;
  replaced_.clear();
  if (!is_appending()) {
    if (options_.force && options_.names_path) require_only_results_in(options_.address);
    return require_vacant(options_);
  }
  if (!appended_to_) appended_to_ = sys::status_of(path_);
  require_undisturbed(file, appended_to_.value_or(sys::FileStatus{}));
  // With --force, a NAME_failed of the user's is in the way only once an item has failed.
  make_way(lists(!failed_.empty() || (arrays_[0].may_fail && !options_.force)));
  if (options_.force || replaced_.empty()) return;
  throw InputError(fmt::format("{}:{} exists; add --force to replace it", file, replaced_[0]));
}

/// Finds what the result replaces in the file that it is appended to.
void Output::make_way(const std::vector<List>& written) {
  const std::string& file = options_.address.file;
  std::map<std::string, Claim> claims;
  for (const h5::ResultArray& array : arrays_) {
    const std::string suffix = array.path.substr(array.result.size());
    Claim& claim = claims.try_emplace(array.result, Claim{array.result}).first->second;
    (suffix.empty() || suffix == "_real" || suffix == "_imag" ? claim.named : claim.companions)
        .push_back(array.path);
  }
  for (const List& list : written) claims.at(list.result).companions.push_back(list.path);
  const auto find_replaced = [&] {
    replaced_.clear();
    for (const auto& [name, claim] : claims)
      std::ranges::copy(datasets_to_replace(file, claim), std::back_inserter(replaced_));
    std::ranges::copy(h5::dimensions_left_by(file, replaced_), std::back_inserter(replaced_));
  };
  // The names of the dimensions depend on those that the earlier result leaves free.
  find_replaced();
  for (const h5::Dimension& dimension : dimensions(written)) {
    if (!dimension.result.empty()) claims.at(dimension.result).companions.push_back(dimension.path);
  }
  find_replaced();
}

std::vector<h5::Dimension> Output::dimensions(const std::vector<List>& written) const {
  return dimensions_of(arrays_, written, [&](const std::string& path, const Axis& axis) {
    return appended_to_ ? namesake_in(options_.address.file, replaced_, path, axis) : Namesake::none;
  });
}

std::string Output::folder() const { return fs::absolute(path_).parent_path(); }

bool Output::is_appending() const { return options_.append && sys::status_of(path_); }

bool Output::needs_copy() const {
  return !options_.compression.empty() || is_appending() || arrays_[0].is_variable_length;
}

std::vector<List> Output::lists(bool with_failed) const {
  const h5::ResultArray& first = arrays_[0];
  std::vector<List> lists;
  if (first.offsets && !first.is_variable_length) {
    lists.push_back({first.result, first.result + h5::offsets_suffix, first.offsets.get()});
  }
  if (with_failed) lists.push_back({first.result, first.result + h5::failed_suffix, &failed_});
  if (!listed_files_.empty())
    lists.push_back({first.result, first.result + h5::files_suffix, nullptr, &listed_files_});
  return lists;
}

void Output::list_files(std::vector<std::string> files) {
  const std::string path = arrays_[0].result + h5::files_suffix;
  if (!files.empty() && std::ranges::count(arrays_, path, &h5::ResultArray::path) > 0) {
    throw InputError(fmt::format("the list of files needs the name {}; rename that result", path));
  }
  listed_files_ = std::move(files);
}

void Output::add_attributes(std::size_t array, const h5::Attributes& attributes) {
  arrays_[array].attributes.insert(attributes.begin(), attributes.end());
}

void Output::require_room(Index more) const {
  Index bytes = 0;
  for (const h5::ResultArray& array : arrays_) bytes += array.stored_bytes();
  bytes = bytes * (needs_copy() ? 2 : 1) + more;
  if (is_appending()) bytes += sys::status_of(path_).value_or(sys::FileStatus{}).bytes;
  const Index room = static_cast<Index>(fs::space(folder()).available) + partial_->status().allocated_bytes;
  if (bytes > room) {
    throw SystemError(fmt::format("writing {} takes {} of disk space, but only {} is free",
                                  options_.address.file, size_text(bytes), size_text(room)));
  }
}

const Shape& Output::create() {
  refuse_existing();
  require_room();
  lock_->require_held();
  discards_partial_ = true;
  if (partial_->status().bytes > 0) {
    // A run that has lost its lock may still have the old file open, and must not write into ours.
    unlink(partial_->path().c_str());
    partial_ = open_beside(partial_path(path_), O_EXCL);
  }
  h5::ResultFile file(partial_->path(), h5::ResultFile::Mode::create);
  for (const h5::ResultArray& array : arrays_) offsets_.push_back(file.add(array));
  file.close();
  return offsets_;
}

void Output::adopt(Shape offsets) {
  refuse_existing();
  discards_partial_ = true;
  offsets_ = std::move(offsets);
}

sys::FileArray Output::elements(std::size_t array) const {
  return {*partial_, offsets_[array], arrays_[array].shape, arrays_[array].element_bytes()};
}

void Output::write(std::size_t array, const Region& region, const std::byte* values) const {
  const sys::FileArray target = elements(array);
  target.write(region, values);
  if (const auto range = target.settled(region)) partial_->start_write_back(range->offset, range->bytes);
}

}  // namespace crunch::output
