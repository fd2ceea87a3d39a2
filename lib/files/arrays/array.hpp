#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "files/arrays/readable.hpp"
#include "files/conventions/dataset_attributes.hpp"
#include "files/hdf5/address.hpp"

namespace crunch::h5 {

/// Throws InputError, with `subject` in front, for a shape of more than 2^48 elements.
void require_within_limit(const Shape& shape, const std::string& subject);

struct ReadOptions {
  /// A member of a compound type, or empty.
  std::string field{};
  /// The last axis holds a real and an imaginary part.
  bool pairs = false;
  UnpackOptions unpack{};
  /// Takes axes and files as they come, whatever their names, coordinates and units say.
  bool by_position = false;
  /// Reads a file that a writer without SWMR has open.
  bool ignores_writer = false;
  /// In place of `field`: a way through nested compounds and arrays of them, from the outermost member on.
  std::vector<std::string> member_path{};
};

/// One dataset, or a slice of it.
class Array final : public Readable {
 public:
  explicit Array(Address address, const ReadOptions& options = {});
  ~Array() override;

  [[nodiscard]] const Address& address() const override { return address_; }
  [[nodiscard]] const Shape& shape() const override { return shape_; }
  [[nodiscard]] Axes axes() const override;
  [[nodiscard]] Element element() const override;
  [[nodiscard]] Type working_type() const override;
  [[nodiscard]] Type own_type() const override;
  [[nodiscard]] const Unpacking& unpacking() const override { return unpacking_; }
  [[nodiscard]] std::string units() const override { return encoding_.units; }
  [[nodiscard]] ItemOffsets item_offsets() const override { return item_offsets_; }
  [[nodiscard]] bool is_from_matlab() const override { return is_from_matlab_; }
  [[nodiscard]] std::vector<std::string> warnings() const override { return warnings_; }
  [[nodiscard]] std::string what_becomes_of_gaps() const override { return encoding_.what_becomes_of_gaps(); }
  [[nodiscard]] std::vector<std::string> files() const override { return files_; }
  [[nodiscard]] bool may_grow(const std::string& file) const override {
    return growing_files_.contains(file);
  }
  [[nodiscard]] std::string identity() const override;
  [[nodiscard]] Shape grain() const override;
  [[nodiscard]] Index decode_bytes() const override { return decode_bytes_; }

  // The rest is for an array that stands for the like datasets of many files.

  [[nodiscard]] const Dataset& dataset() const { return *dataset_; }
  [[nodiscard]] const StoredType& stored_as() const { return type_; }

  /// Equal for arrays that are read alike, but for their files, the place of their elements there, and their
  /// scale and offset.
  [[nodiscard]] std::string likeness() const;

  /// Whether all that it needs lies in the file that its address names, and one rule unpacks all its
  /// elements. It may then stand for arrays of the same likeness.
  [[nodiscard]] bool is_self_contained() const { return is_self_contained_; }

  /// Lets go of the file. Only `serve_from` reads after that, and its axes have no names.
  void close();

  /// Serves a `request` within the `expected` region from a `dataset` of this likeness.
  void serve_from(const Dataset& dataset, Workspace& workspace, const Region& expected,
                  const Request& request, sys::ThreadPool& pool) const;

 private:
  void find(Id file);
  void open(Id file, const ReadOptions& options);
  void open_array(Id file, const ReadOptions& options);
  void decide_on_unwritten(Gaps gaps);
  void look_for_writers(bool ignores_writer);
  void require_written(const Dataset& dataset, const Hyperslab& hyperslab, Workspace& workspace) const;
  void open_lists(const std::string& field, bool has_pairs);
  void take_pairs();
  void make_readers(const Hyperslab& wanted, const ReadBudget& budget);
  [[nodiscard]] std::unique_ptr<Reader> reader_for(const Dataset& dataset, const Hyperslab& wanted,
                                                   Workspace& workspace) const;
  [[nodiscard]] Hyperslab stored_hyperslab(const Region& region) const;
  [[nodiscard]] Request stored_request(const Request& request) const;

  void prepare(const Region& expected, const ReadBudget& budget) override;
  void serve(const Request& request, sys::ThreadPool& pool) const override;

  Address address_;
  std::unique_ptr<Dataset> dataset_;
  StoredType type_;
  Encoding encoding_;
  /// What is left of that for the device.
  Unpacking unpacking_;
  std::vector<std::string> warnings_;
  std::vector<std::string> files_;
  std::set<std::string> growing_files_;
  /// What the slice applies to: with the records that netCDF doesn't store, and with the axes of array
  /// elements.
  Shape whole_shape_;
  Axes whole_axes_;
  /// Null if there are none.
  std::shared_ptr<const Auxiliaries> auxiliaries_;
  /// The element that those records hold. Empty if there are none.
  Bytes padding_;
  Slice slice_;
  Shape shape_;
  ItemOffsets item_offsets_;
  bool has_pairs_ = false;
  bool is_self_contained_ = false;
  bool is_from_matlab_ = false;
  Index decode_bytes_ = 0;
  std::unique_ptr<Workspace> workspace_;
  std::unique_ptr<Reader> reader_;
};

}  // namespace crunch::h5
