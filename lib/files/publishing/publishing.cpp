// The last steps of an Output: the copy that compressing and appending need, the report, and the rename.

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "base/sys/stop.hpp"
#include "crunch/core/error.hpp"
#include "files/publishing/appending.hpp"
#include "files/publishing/journal.hpp"
#include "files/publishing/output.hpp"

namespace crunch::output {
namespace {

using Mode = h5::ResultFile::Mode;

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

void Output::rewrite_into(const sys::File& copy, sys::ThreadPool& pool) const {
  if (appended_to_) {
    const sys::File old(path_, O_RDONLY);
    copy.copy_from(old, 0, 0, old.status().bytes);
  }
  h5::ResultFile file(copy.path(), appended_to_ ? Mode::extend : Mode::create);
  file.remove(replaced_);
  for (std::size_t i = 0; i < arrays_.size(); ++i) {
    const h5::ResultArray& array = arrays_[i];
    if (array.is_variable_length) {
      file.add_lists(array, elements(i));
    } else if (!options_.compression.empty() && array.stored_bytes() > 0 && !array.shape.empty()) {
      file.add_compressed(array, options_.compression, elements(i), pool);
    } else {
      copy.copy_from(*partial_, offsets_[i], file.add(array), array.stored_bytes());
    }
  }
  file.close();
}

void Output::annotate(const sys::File& file, const h5::Attributes& facts) const {
  h5::ResultFile result(file.path(), Mode::extend);
  for (const h5::ResultArray& array : arrays_) {
    h5::Attributes all = array.attributes;
    all[h5::result_attribute] = array.result;
    all.insert(facts.begin(), facts.end());
    result.annotate(array.path, all);
  }
  const std::vector<List> written = lists(!failed_.empty());
  for (const List& list : written) {
    list.texts != nullptr ? result.add_texts(list.path, *list.texts)
                          : result.add_integers(list.path, *list.integers);
    result.annotate(list.path, {{h5::result_attribute, list.result}});
  }
  // Several results may share a dimension, which then has the counts of none.
  const Report report = report_on(path_, arrays_, facts);
  result.add_dimensions(dimensions(written), report.results.size() == 1 ? report.facts : facts);
  result.close();
}

/// Adds the report to `file`, and renames it to the output.
void Output::seal(const sys::File& file, h5::Attributes& facts, const LastCheck& last_check) const {
  file.sync();
  sys::throw_if_stopped();
  lock_->require_held();
  facts.emplace("h5crunch_version", std::string(CRUNCH_VERSION));
  facts["h5crunch_format"] = result_format;
  facts[h5::result_attribute] = arrays_[0].result;
  facts["command"] = options_.command;
  if (facts.contains("seconds_startup")) facts["pace"] = pace_of(facts);
  facts["seconds_total"] = options_.clock.seconds();
  // By these times, --resume tells our own changes of a file from those of others.
  const Index modified = file.status().modified_nanoseconds;
  if (appended_to_) facts[append_times_attribute] = Shape{appended_to_->modified_nanoseconds, modified};

  if (&file == partial_.get()) Journal::remove_from(file);
  annotate(file, facts);
  if (appended_to_) file.set_modified(modified);
  if (const auto old = sys::status_of(path_)) file.take_access_from(path_, old->permissions);
  file.sync();
  if (appended_to_) require_undisturbed(options_.address.file, *appended_to_);
  if (last_check) last_check();
  lock_->require_held();
  if (std::rename(file.path().c_str(), path_.c_str()) != 0) {
    throw SystemError(fmt::format("cannot rename {} to {}: {}", file.path(), path_, std::strerror(errno)));
  }
}

Report Output::publish(h5::Attributes facts, sys::ThreadPool& pool, const LastCheck& last_check) {
  lock_->require_held();
  // A program that knows nothing of our lock may have made the file meanwhile.
  refuse_existing();
  if (!needs_copy()) {
    seal(*partial_, facts, last_check);
    discards_partial_ = false;
  } else {
    try {
      const auto copy = open_beside(copy_path_, O_EXCL);
      const sys::Stopwatch rewriting;
      rewrite_into(*copy, pool);
      copy->sync();
      facts[options_.compression.empty() ? "seconds_copy" : "seconds_compress"] = rewriting.seconds();
      seal(*copy, facts, last_check);
    } catch (...) {
      if (lock_->is_held()) unlink(copy_path_.c_str());
      throw;
    }
  }
  // This makes the rename itself last. A folder may be one that we can write to but not read.
  if (access(folder().c_str(), R_OK) == 0) sys::File(folder(), O_RDONLY).sync();
  Report report = report_on(options_.address.file, arrays_, std::move(facts));
  report.files = listed_files_;
  return report;
}

}  // namespace crunch::output
