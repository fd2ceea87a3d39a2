#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/sys/file_array.hpp"
#include "base/sys/stopwatch.hpp"
#include "files/hdf5/address.hpp"
#include "files/publishing/lock.hpp"
#include "files/publishing/report.hpp"
#include "files/publishing/result_dimensions.hpp"

namespace crunch::output {

struct OutputOptions {
  /// Its path is the result's name.
  h5::Address address;
  bool force = false;
  bool append = false;
  /// Empty to leave the result as it is.
  std::vector<h5::Filter> compression{};
  /// For the report: the command line, and a clock that started with it.
  std::string command{};
  sys::Stopwatch clock{};
  /// Whether the user gave the dataset's path, and not the file alone.
  bool names_path = true;

  /// Where several results go that have names of their own. Empty for the root.
  [[nodiscard]] std::string group() const { return names_path ? address.path : ""; }
};

/// An address to write to, with the default dataset filled in.
[[nodiscard]] h5::Address parse_output(const std::string& text);

/// The file that the elements go into until they are all there.
[[nodiscard]] std::string partial_path(const std::string& output);

/// Throws InputError if the output has no folder, or if its file exists and the options say neither to
/// replace it nor to add to it.
void require_vacant(const OutputOptions& options);

/// Writes and publishes a result, so that its file is at every moment the old one or the whole new one.
///
/// The elements go into OUTPUT.partial, where each dataset is contiguous. If that is all that is asked for,
/// the file is renamed. To compress or append, a second file is made from it, and that is renamed.
class Output {
 public:
  /// Refuses what the options don't allow, and locks out other runs. It changes no file yet.
  Output(OutputOptions options, std::vector<h5::ResultArray> arrays,
         const std::vector<std::string>& input_files);
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;

  /// Removes the partial file, unless it is an earlier run's or `keep_partial` was called.
  ~Output();

  [[nodiscard]] const sys::File& partial() const { return *partial_; }

  /// Throws SystemError if the disk can't hold the result, its copy where one is made, and `more` bytes.
  void require_room(Index more = 0) const;

  /// Lays out a new partial file, and returns each dataset's offset.
  const Shape& create();

  /// Goes on with the partial file that is there.
  void adopt(Shape offsets);

  void keep_partial() { discards_partial_ = false; }

  /// A network file system shows what other machines wrote only to those who open the file after them.
  void reopen_partial();

  /// For results that are made on the host. Several threads may call it at once.
  void write(std::size_t array, const Region& region, const std::byte* values) const;

  /// Has the result published with the dataset NAME_failed, unless there are no `items`.
  void list_failed(Shape items) { failed_ = std::move(items); }

  /// Has it published with NAME_files, unless there are no `files`. Call it before `create` or `adopt`, which
  /// see that the name is free.
  void list_files(std::vector<std::string> files);

  /// Gives the dataset with this number `attributes` that the others don't share.
  void add_attributes(std::size_t array, const h5::Attributes& attributes);

  /// It runs just before the rename, when all inputs have been read. If it throws, nothing is published.
  using LastCheck = std::function<void()>;

  /// Makes the result appear, with `facts` and what every result has as its attributes.
  Report publish(h5::Attributes facts, sys::ThreadPool& pool, const LastCheck& last_check = {});

 private:
  void refuse_inputs(const std::vector<std::string>& input_files) const;
  void refuse_existing();
  void make_way(const std::vector<List>& written);
  [[nodiscard]] std::vector<h5::Dimension> dimensions(const std::vector<List>& written) const;
  [[nodiscard]] std::unique_ptr<sys::File> open_beside(const std::string& path, int flags) const;
  [[nodiscard]] std::string folder() const;
  [[nodiscard]] bool is_appending() const;
  [[nodiscard]] sys::FileArray elements(std::size_t array) const;
  [[nodiscard]] bool needs_copy() const;
  [[nodiscard]] std::vector<List> lists(bool with_failed) const;
  void rewrite_into(const sys::File& copy, sys::ThreadPool& pool) const;
  void annotate(const sys::File& file, const h5::Attributes& facts) const;
  void seal(const sys::File& file, h5::Attributes& facts, const LastCheck& last_check) const;

  OutputOptions options_;
  std::vector<h5::ResultArray> arrays_;
  /// With symbolic links followed, so that the file is replaced and not a link to it.
  std::string path_;
  std::string copy_path_;
  std::optional<Lock> lock_;
  /// The file that is appended to, as it was first seen under the lock.
  std::optional<sys::FileStatus> appended_to_;
  std::vector<std::string> replaced_;
  std::unique_ptr<sys::File> partial_;
  Shape offsets_;
  Shape failed_;
  std::vector<std::string> listed_files_;
  bool discards_partial_ = false;
};

}  // namespace crunch::output
