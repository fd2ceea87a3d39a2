#pragma once

#include <memory>
#include <string>
#include <vector>

#include "crunch/core/offsets.hpp"
#include "crunch/h5/address.hpp"
#include "crunch/h5/conventions.hpp"
#include "crunch/h5/meaning.hpp"
#include "crunch/h5/reader.hpp"

namespace crunch::h5 {

/// Throws InputError, with `subject` in front, for a shape of more than 2^48 elements.
void require_within_limit(const Shape& shape, const std::string& subject);

struct ReadOptions {
  /// A member of a compound type, or empty.
  std::string field{};
  /// The last axis holds a real and an imaginary part.
  bool pairs = false;
  UnpackOptions unpack{};
  /// In place of `field`: a way through nested compounds and arrays of them, from the outermost member on.
  std::vector<std::string> member_path{};
};

/// The array of numbers that an address names. Every error says which, and why it can't be read.
class Array {
 public:
  explicit Array(Address address, const ReadOptions& options = {});
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
  ~Array();

  /// With the path that a bare file name stood for.
  [[nodiscard]] const Address& address() const { return address_; }
  [[nodiscard]] std::string name() const { return address_.text(); }

  /// After the slice, and without an axis of pairs.
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] Element element() const;
  /// That of the stored type, widened to that of the attributes which unpack it.
  [[nodiscard]] Type working_type() const;

  /// Whole sentences about what may make the values other than the user expects.
  [[nodiscard]] std::vector<std::string> warnings() const;
  /// The text that follows "NAME has N gaps".
  [[nodiscard]] std::string what_becomes_of_gaps() const { return meaning_.what_becomes_of_gaps(); }

  /// For a variable-length dataset, which is read as the flat array of all its items; otherwise null.
  [[nodiscard]] const ItemOffsets& item_offsets() const { return item_offsets_; }

  /// It counts an axis of pairs as two real elements.
  [[nodiscard]] const Unpacking& unpacking() const { return meaning_.unpacking; }
  [[nodiscard]] bool is_from_matlab() const { return h5::is_from_matlab(dataset_->id); }
  [[nodiscard]] const std::vector<std::string>& files() const { return files_; }

  /// The same for all spellings of one address.
  [[nodiscard]] std::string identity() const;

  /// The extents of a chunk along the axes of `shape()`; ones if there are no chunks.
  [[nodiscard]] Shape grain() const;

  /// The least `ReadBudget::decode_bytes` that holds. Zero if there are no chunks.
  [[nodiscard]] Index decode_bytes() const { return decode_bytes_; }

  /// Says that the reads to come will take each element of `region` once, but for the `overlap` of
  /// neighbouring reads along each axis, and what they may use.
  void expect(const Region& region, const ReadBudget& budget, const Shape& overlap = {});

  /// Fills `out` densely with `element()`s. Several threads may call it at once.
  void read(const Region& region, std::byte* out, sys::ThreadPool& pool) const;

  /// The values of a small region, unpacked on the host.
  [[nodiscard]] std::vector<c128> values(const Region& region) const;

 private:
  void find(Id file);
  void open(Id file, const ReadOptions& options);
  void open_array(const ReadOptions& options);
  void open_lists(const std::string& field, bool has_pairs);
  void take_pairs();
  void make_readers(const Selection& wanted, const ReadBudget& budget);
  [[nodiscard]] Selection stored_selection(const Region& region) const;

  Address address_;
  std::unique_ptr<Dataset> dataset_;
  StoredType type_;
  Meaning meaning_;
  std::vector<std::string> files_;
  /// What the slice applies to: with the records that netCDF doesn't store, and with the axes of array
  /// elements.
  Shape whole_shape_;
  Slice slice_;
  Shape shape_;
  ItemOffsets item_offsets_;
  bool has_pairs_ = false;
  Index decode_bytes_ = 0;
  /// What `expect` was told.
  Shape expected_start_;
  Shape overlap_;
  std::unique_ptr<Workspace> workspace_;
  std::unique_ptr<Reader> reader_;
};

}  // namespace crunch::h5
