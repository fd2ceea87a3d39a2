#pragma once

#include <string>
#include <vector>

#include "base/axes/axis.hpp"
#include "base/layout/offsets.hpp"
#include "files/conventions/encoding.hpp"
#include "files/reading/reader.hpp"

namespace crunch::h5 {

/// The array of numbers that an address names: one dataset, or those of many files. Every error says which,
/// and why it can't be read.
class Readable {
 public:
  Readable() = default;
  Readable(const Readable&) = delete;
  Readable& operator=(const Readable&) = delete;
  virtual ~Readable() = default;

  /// With the path that a bare file name stood for.
  [[nodiscard]] virtual const Address& address() const = 0;
  [[nodiscard]] std::string name() const { return address().text(); }

  /// After the slice, and without an axis of pairs.
  [[nodiscard]] virtual const Shape& shape() const = 0;
  /// One for each axis of that shape.
  [[nodiscard]] virtual Axes axes() const = 0;
  [[nodiscard]] virtual Element element() const = 0;
  /// That of the stored type, widened to that of the attributes which unpack it.
  [[nodiscard]] virtual Type working_type() const = 0;
  /// What a program takes it in. Booleans and integers stay such, unless they are packed or their gaps are
  /// replaced. All else has its working type.
  [[nodiscard]] virtual Type own_type() const = 0;
  /// It counts an axis of pairs as two real elements.
  [[nodiscard]] virtual const Unpacking& unpacking() const = 0;
  /// For a variable-length dataset, which is read as the flat array of all its items; otherwise null.
  [[nodiscard]] virtual ItemOffsets item_offsets() const { return nullptr; }
  /// Of its values. Empty if they are not known.
  [[nodiscard]] virtual std::string units() const = 0;
  [[nodiscard]] virtual bool is_from_matlab() const = 0;

  /// Whole sentences about what may make the values other than the user expects.
  [[nodiscard]] virtual std::vector<std::string> warnings() const = 0;
  /// The text that follows "NAME has N gaps".
  [[nodiscard]] virtual std::string what_becomes_of_gaps() const = 0;

  /// Every file that holds some of it.
  [[nodiscard]] virtual std::vector<std::string> files() const = 0;
  /// Whether one of those had a SWMR writer when it was opened. Such a writer only adds to it.
  [[nodiscard]] virtual bool may_grow(const std::string& file) const = 0;
  /// The same for all spellings of one address.
  [[nodiscard]] virtual std::string identity() const = 0;

  /// The extents of a chunk along the axes of `shape()`; ones if there are no chunks.
  [[nodiscard]] virtual Shape grain() const = 0;
  /// The least `ReadBudget::decode_bytes` that holds. Zero if there are no chunks.
  [[nodiscard]] virtual Index decode_bytes() const = 0;

  /// Says that the reads to come will take each element of `region` once, but for the `overlap` of
  /// neighbouring reads along each axis, and what they may use.
  void expect(const Region& region, const ReadBudget& budget, const Shape& overlap = {});

  /// Fills `out` densely with `element()`s. Several threads may call it at once.
  void read(const Region& region, std::byte* out, sys::ThreadPool& pool) const;

  /// The values of a small region, unpacked on the host.
  [[nodiscard]] std::vector<c128> values(const Region& region) const;

 private:
  virtual void prepare(const Region& expected, const ReadBudget& budget) = 0;
  /// The request is not empty, has no steps, and is in the coordinates of `shape()`.
  virtual void serve(const Request& request, sys::ThreadPool& pool) const = 0;

  /// What `expect` was told.
  Shape expected_start_;
  Shape overlap_;
};

}  // namespace crunch::h5
