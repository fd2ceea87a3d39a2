#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "crunch/graph/value.hpp"
#include "crunch/job/dataset_source.hpp"

namespace crunch::job {

struct InputOptions {
  /// Its `field` and `pairs` are for the first input alone.
  h5::ReadOptions read{};
  /// The address of the first input's imaginary part, or empty.
  std::string imag{};
  /// The address of the offsets that cut the first input into ragged items, or empty.
  std::string offsets{};
  /// Overrides each input's own precision.
  std::optional<bool> is_double{};
};

/// The datasets of one value.
struct Input {
  graph::Value value;
  /// One, or a real and an imaginary part.
  std::vector<DatasetSource*> datasets;

  [[nodiscard]] stream::Parts parts() const { return {datasets.begin(), datasets.end()}; }

  /// The values of a small region, unpacked on the host.
  [[nodiscard]] std::vector<c128> values(const Region& region) const;
};

/// Everything that a job reads.
class Inputs {
 public:
  explicit Inputs(InputOptions options) : options_(std::move(options)) {}

  /// The graph's inputs are opened with this, in their order.
  graph::Value open(const std::string& address);

  /// An array that a node holds itself, such as a window.
  Input open_table(const std::string& address);

  [[nodiscard]] const std::vector<Input>& streamed() const { return streamed_; }
  [[nodiscard]] std::vector<std::string> warnings() const;
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] std::vector<std::string> files() const;

  /// Whether one of them is the dataset `path` of `file`, or a part of it.
  [[nodiscard]] bool reads(const std::string& file, const std::string& path) const;

  /// How they are read, their addresses and shapes, and their files' sizes and modification times now.
  [[nodiscard]] std::string identity() const;

 private:
  DatasetSource& open_dense(const std::string& address, const h5::ReadOptions& options);
  [[nodiscard]] Input input_of(std::vector<DatasetSource*> datasets) const;

  InputOptions options_;
  std::deque<DatasetSource> datasets_;
  std::vector<Input> streamed_;
};

}  // namespace crunch::job
