#pragma once

#include <deque>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/graph/value.hpp"
#include "engine/job/dataset_source.hpp"
#include "files/many_files/file_set.hpp"

namespace crunch::job {

struct InputOptions {
  /// Its `field` and `pairs` are for the first input alone.
  h5::ReadOptions read{};
  /// The address of the first input's imaginary part, or empty.
  std::string imag{};
  /// The address of the offsets that cut the first input into ragged items, or empty.
  std::string offsets{};
  /// Overrides the precision of each input that is taken as floating.
  std::optional<bool> is_double{};
  /// The axis along which the files of a pattern or a list are joined. Empty for a new first one.
  std::string concat{};
  /// Takes the matrices of MATLAB as they are stored.
  bool is_row_major = false;
  int threads = 1;
};

/// The datasets of one value.
struct Input {
  graph::Value value;
  /// One, or a real and an imaginary part.
  std::vector<DatasetSource*> datasets;
  /// For each of them: its files, if they form its first axis.
  std::vector<std::shared_ptr<const h5::FileSet>> stacks{};

  [[nodiscard]] stream::Parts parts() const { return {datasets.begin(), datasets.end()}; }

  /// The values of a small region, unpacked on the host.
  [[nodiscard]] std::vector<c128> values(const Region& region) const;
};

/// Everything that a job reads.
class Inputs {
 public:
  explicit Inputs(InputOptions options) : options_(std::move(options)) {}

  /// The graph's inputs are opened with this, in their order. Each has its working type.
  graph::Value open(const std::string& address);

  /// The same, for a program. Booleans and integers keep their types. Files that differ in shape are no error
  /// yet, since it may join them.
  graph::Value open_loosely(const std::string& address);

  /// A further input: the files that form the first axis of an earlier one, joined along one of their axes.
  graph::Value open_joined(std::size_t input, int axis);

  /// An array that a node holds itself, such as a window.
  Input open_table(const std::string& address);

  /// Makes an array that was opened elsewhere the next of the graph's inputs. It must outlive this.
  void stream(Input input) { streamed_.push_back(std::move(input)); }

  /// From now on, the names, files, warnings and identity below also cover what `other` has opened.
  void answer_for(const Inputs& other);

  [[nodiscard]] const std::vector<Input>& streamed() const { return streamed_; }
  [[nodiscard]] std::vector<std::string> warnings() const;
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] std::vector<std::string> files() const;
  /// The files that patterns and lists stood for, in their order.
  [[nodiscard]] std::vector<std::string> listed_files() const;

  /// Whether one of them is the dataset `path` of `file`, or a part of it.
  [[nodiscard]] bool reads(const std::string& file, const std::string& path) const;

  /// How they are read, their addresses and shapes, and their files' sizes and modification times.
  [[nodiscard]] std::string identity() const;

  /// A file that has changed since it was opened. One that a SWMR writer held may have grown.
  [[nodiscard]] std::optional<std::string> changed_file() const;

 private:
  /// The options that change what is read, as text.
  [[nodiscard]] std::string way_of_reading() const;

  /// A file as it was when it was opened.
  struct Version {
    Index inode;
    Index bytes;
    Index modified_nanoseconds;
  };

  /// How the inputs after the first are read.
  [[nodiscard]] h5::ReadOptions whole_elements() const;
  [[nodiscard]] DatasetSource* keep(std::unique_ptr<h5::Readable> array);

  /// Each adds a dataset to `input`.
  void add_dataset(Input& input, const std::string& address, const h5::ReadOptions& options);
  void add_dense(Input& input, const std::string& address, const h5::ReadOptions& options);
  void add_files(Input& input, const std::shared_ptr<const h5::FileSet>& files, std::optional<int> axis);

  [[nodiscard]] Input described(const std::string& address);

  /// Makes it the next of the graph's inputs, with the type that a program takes it in.
  graph::Value add_to_program(Input input);

  /// Fills in its value, from its datasets.
  void describe(Input& input) const;

  InputOptions options_;
  std::deque<DatasetSource> datasets_;
  /// One for each of their `files()`.
  std::vector<Version> versions_;
  std::vector<Input> streamed_;
  std::vector<std::shared_ptr<const h5::FileSet>> sets_;
  /// What these would warn of, the joined files do, as far as it is true of them.
  std::set<const DatasetSource*> joined_stacks_;
  /// The `way_of_reading` of the inputs that it answers for, where that differs from its own.
  std::string other_ways_;
};

}  // namespace crunch::job
