#pragma once

#include <map>
#include <memory>

#include "files/arrays/array.hpp"
#include "files/many_files/common_axes.hpp"
#include "files/reading/same_layout.hpp"

namespace crunch::h5 {

/// What is known of the datasets that a pattern or a list names. None of the files stays open, and each takes
/// about 150 bytes: what they have in common is kept once.
class FileSet {
 public:
  struct Member {
    std::string file;
    /// A closed array of the same likeness.
    const Array* form = nullptr;
    Index device = 0;
    Index inode = 0;
    std::optional<Index> place_in_file{};
    std::shared_ptr<const ChunkIndex> chunk_index{};
    /// Of its packing.
    double scale = 1;
    double offset = 0;
    /// The number by which the common axes know it, or the file that it is a copy of but for its elements.
    Index compared_as = 0;

    [[nodiscard]] std::string name() const {
      return Address{file, form->address().path, form->address().slice}.text();
    }
    [[nodiscard]] Unpacking unpacking() const;
  };

  /// Looks into each file, and puts those of a pattern in the order of their coordinates. Throws InputError,
  /// with its name, for one that can't be read.
  FileSet(Address pattern, ReadOptions options, int threads);

  /// With the path that the first file has.
  [[nodiscard]] const Address& address() const { return address_; }
  [[nodiscard]] const std::vector<Member>& members() const { return members_; }
  [[nodiscard]] const std::vector<std::unique_ptr<Array>>& forms() const { return forms_; }
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

  [[nodiscard]] bool may_grow(const std::string& file) const { return growing_files_.contains(file); }
  [[nodiscard]] const CommonAxes& axes() const { return axes_; }

  /// Opens a member again, for the axes that it has itself.
  [[nodiscard]] Axes axes_of_member(Index member) const;

  /// A sentence about the first file whose shape is not the first one's, apart from its extent along
  /// `free_axis`.
  [[nodiscard]] std::optional<std::string> odd_shape(std::optional<int> free_axis = {}) const;

  /// A sentence about two files whose axes or units contradict each other, if they are joined along this axis
  /// or else stacked. Nothing if they are taken by position.
  [[nodiscard]] std::optional<std::string> contradiction(std::optional<int> joined_axis) const;

  /// Empty unless all files agree on them.
  [[nodiscard]] std::string units() const { return other_units_.empty() ? units_ : ""; }

  /// Serves a `request` within the `expected` region of one member.
  void serve(Index member, Workspace& workspace, const Region& expected, const Request& request,
             sys::ThreadPool& pool) const;

 private:
  void add_twin(std::string file, const SameLayout::Match& match);
  void add_by_opening(std::string file);
  void compare_units(const Array& array);
  void put_in_order(int axis);

  Address address_;
  ReadOptions options_;
  CommonAxes axes_;
  std::vector<Member> members_;
  std::vector<std::unique_ptr<Array>> forms_;
  std::map<std::string, const Array*> by_likeness_;
  SameLayout twins_;
  /// The first that a file has, and that file.
  std::string units_;
  std::string file_of_units_;
  /// Sentences about contradictions, or empty.
  std::string other_units_;
  std::string disorder_;
  std::set<std::string> growing_files_;
  std::vector<std::string> warnings_;
};

}  // namespace crunch::h5
