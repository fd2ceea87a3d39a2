#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "crunch/h5/source.hpp"

namespace crunch::stream {

struct InputOptions {
  /// Its `field` and `pairs` are for the first input alone.
  h5::SourceOptions source{};
  /// The address of the first input's imaginary part, or empty.
  std::string imag{};
  /// The address of the offsets that cut the first input into ragged items, or empty.
  std::string offsets{};
  /// Overrides the precision of the widest operand.
  std::optional<bool> is_double{};
};

/// An operand that is streamed.
struct Input {
  /// One, or a real and an imaginary part.
  std::vector<h5::Source*> sources;
  /// If it is ragged: where along its first axis each item begins.
  ItemOffsets offsets{};

  [[nodiscard]] std::string name() const { return sources[0]->name(); }
  [[nodiscard]] const Shape& shape() const { return sources[0]->shape(); }
  [[nodiscard]] bool is_complex() const { return sources.size() == 2 || sources[0]->element().is_complex; }

  /// The values of a small region, unpacked on the host.
  [[nodiscard]] std::vector<c128> values(const Region& region) const;
};

/// Everything that a job reads. An operation opens its inputs here, so that the stream knows them all.
class Inputs {
 public:
  explicit Inputs(InputOptions options) : options_(std::move(options)) {}

  Input open(const std::string& address);

  /// An array that the operation reads itself, such as a window. It has no say in the precision.
  Input open_table(const std::string& address);

  /// The precision that the widest operand or the user asks for; complex if any operand is.
  [[nodiscard]] Type working_type() const;

  /// For something about the inputs that the user should know. It is shown once, however many ranks run.
  void warn(std::string message) { warnings_.push_back(std::move(message)); }

  [[nodiscard]] const std::vector<Input>& streamed() const { return streamed_; }
  /// Those of the sources too, each once.
  [[nodiscard]] std::vector<std::string> warnings() const;
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] std::vector<std::string> files() const;

  /// How they are read, their addresses and shapes, and their files' sizes and modification times now.
  [[nodiscard]] std::string identity() const;

 private:
  h5::Source& open_dense(const std::string& address, const h5::SourceOptions& options);

  InputOptions options_;
  std::deque<h5::Source> sources_;
  std::vector<Input> streamed_;
  std::vector<std::string> warnings_;
};

}  // namespace crunch::stream
