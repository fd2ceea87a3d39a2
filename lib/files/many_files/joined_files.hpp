#pragma once

#include "files/many_files/file_set.hpp"
#include "files/reading/chunk_reader.hpp"

namespace crunch::h5 {

/// The datasets of many files as one array. A file is opened when a read needs it.
///
/// If all files have one type and are unpacked alike, their elements are read as they are stored. Integers of
/// several types are widened here, to the one that holds them all. Otherwise each file's elements are
/// unpacked here, to double precision, which is what the device computes in before it rounds.
class JoinedFiles final : public Readable {
 public:
  /// Joins them along one of their axes, or else along a new first one. Their shapes must allow that.
  JoinedFiles(std::shared_ptr<const FileSet> files, std::optional<int> axis);
  ~JoinedFiles() override;

  [[nodiscard]] const Address& address() const override { return set_->address(); }
  [[nodiscard]] const Shape& shape() const override { return shape_; }
  [[nodiscard]] Axes axes() const override;
  [[nodiscard]] Element element() const override { return element_; }
  [[nodiscard]] Type working_type() const override;
  [[nodiscard]] Type own_type() const override;
  [[nodiscard]] const Unpacking& unpacking() const override { return unpacking_; }
  [[nodiscard]] std::string units() const override { return set_->units(); }
  [[nodiscard]] bool is_from_matlab() const override { return first().is_from_matlab(); }
  [[nodiscard]] std::vector<std::string> warnings() const override { return set_->warnings(); }
  [[nodiscard]] std::string what_becomes_of_gaps() const override;
  [[nodiscard]] std::vector<std::string> files() const override;
  [[nodiscard]] bool may_grow(const std::string& file) const override { return set_->may_grow(file); }
  [[nodiscard]] std::string identity() const override;
  [[nodiscard]] Shape grain() const override;
  [[nodiscard]] Index decode_bytes() const override { return needs_.decode_bytes * std::ssize(types_); }

 private:
  [[nodiscard]] const Array& first() const { return *set_->forms()[0]; }
  [[nodiscard]] Axis joined_axis() const;
  /// The elements that a member gives.
  [[nodiscard]] Hyperslab place_of(Index member) const;
  /// The same elements, as that member counts them.
  [[nodiscard]] Hyperslab in_member(Index member, Hyperslab hyperslab) const;

  void prepare(const Region& expected, const ReadBudget& budget) override;
  void serve(const Request& request, sys::ThreadPool& pool) const override;
  void serve_member(Index member, const Request& request, sys::ThreadPool& pool) const;
  void serve_stored(Index member, const Request& share, sys::ThreadPool& pool) const;
  void serve_tile(Index member, const Request& tile, sys::ThreadPool& pool) const;

  std::shared_ptr<const FileSet> set_;
  bool is_stacked_;
  int axis_;
  /// Where along that axis each member begins, and where the last ends.
  Shape starts_{0};
  Shape shape_;
  bool converts_here_ = false;
  Unpacking unpacking_;
  Element element_;
  ChunkNeeds needs_;
  Hyperslab expected_;
  /// Each stored type that the files have, with its workspace, and which of them each form has.
  std::vector<const StoredType*> types_;
  std::vector<std::unique_ptr<Workspace>> workspaces_;
  std::map<const Array*, std::size_t> type_of_form_;
};

}  // namespace crunch::h5
