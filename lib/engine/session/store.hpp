#pragma once

#include <array>
#include <list>

#include "base/sys/file_array.hpp"
#include "engine/job/inputs.hpp"
#include "engine/session/shared_device.hpp"
#include "engine/stream/resident.hpp"

namespace crunch::session {

/// From the nearest to the kernels to the farthest. On a CPU, `device` is the memory, and `host` is not used.
enum class Place { device, host, disk };

class Store;

/// All the elements of one value, dense and in its working type.
class Stored {
 public:
  /// Its elements are yet to be written.
  Stored(Store& store, graph::Value value, Place place);
  /// In memory on the device that another owns too. That doesn't count against the store's room, and stays
  /// where it is.
  Stored(Store& store, graph::Value value, std::shared_ptr<std::byte> borrowed);
  Stored(const Stored&) = delete;
  Stored& operator=(const Stored&) = delete;
  ~Stored();

  [[nodiscard]] const graph::Value& value() const { return value_; }
  [[nodiscard]] Index bytes() const { return element_count(value_.shape) * value_.type.bytes(); }
  [[nodiscard]] Place place() const { return place_; }
  [[nodiscard]] bool is_on_gpu() const { return place_ == Place::device && stream::Device::is_gpu(); }
  [[nodiscard]] bool is_borrowed() const { return is_borrowed_; }

  /// Null on the disk.
  [[nodiscard]] const std::shared_ptr<std::byte>& memory() const { return memory_; }
  /// Null unless it is on the device.
  [[nodiscard]] stream::Resident* resident() { return resident_ ? &*resident_ : nullptr; }

  /// As the stream reads it. Reading needs the host's access, which a GPU's memory doesn't give.
  [[nodiscard]] job::Input as_input() { return {value_, {&source_}}; }

  /// Each takes a dense array on the host, and needs that access too.
  void read(const Region& region, std::byte* out) const;
  void write(const Region& region, const std::byte* in);

  /// Each copies a run of its bytes, wherever it is.
  void copy_out(Index offset, std::byte* host, Index bytes) const;
  void copy_in(Index offset, const std::byte* host, Index bytes);

  /// A copy of it in another place.
  [[nodiscard]] std::shared_ptr<Stored> copied_to(Place place) const;
  void move_to(Place place);

  /// Says that the computation under way needs it.
  void touch();

 private:
  friend class Store;

  [[nodiscard]] sys::FileArray in_file() const;
  void enter(Place place);
  void leave();

  Store& store_;
  graph::Value value_;
  job::DatasetSource source_;
  Place place_ = Place::device;
  bool is_borrowed_ = false;
  std::shared_ptr<std::byte> memory_;
  std::optional<stream::Resident> resident_;
  Index file_offset_ = 0;
  std::list<Stored*>::iterator entry_;
  Index last_use_ = 0;
};

/// Where a session keeps values. They may take half of --memory, on the device and on the host each. When
/// that is full, those that were used longest ago move on, in the end to a file that has no name.
class Store {
 public:
  /// Small values get this much outside --memory.
  static constexpr Index allowance = 8 << 20;

  /// The file is made when it is needed, with a name that begins with `file_prefix`.
  Store(Index memory, int threads, std::string file_prefix)
      : memory_(memory), threads_(threads), file_prefix_(std::move(file_prefix)) {}

  [[nodiscard]] SharedDevice& shared_device() const { return SharedDevice::with_threads(threads_); }
  [[nodiscard]] const std::string& file_prefix() const { return file_prefix_; }

  /// Begins a computation. What it touches stays in its place, unless it `needs_all_memory` for its slabs.
  void begin(bool needs_all_memory = false);

  /// The most that values may take in the device's memory, and what the values there and on the host take.
  [[nodiscard]] Index room() { return room_in(Place::device); }
  [[nodiscard]] Index held_bytes() const { return std::max(shelves_[0].bytes, shelves_[1].bytes); }
  /// The part of --memory that is not for values.
  [[nodiscard]] Index working_memory() const { return needs_all_memory_ ? memory_ : memory_ - memory_ / 2; }

  /// Lets the device keep some idle buffers for the next computation, and frees the rest.
  void recycle_buffers() const;

  /// Moves others away until `bytes` fit in `place`, and says whether they do.
  [[nodiscard]] bool make_room(Place place, Index bytes);

  /// In `nearest`, or else the next place that has room.
  [[nodiscard]] std::shared_ptr<Stored> make(const graph::Value& value, Place nearest = Place::device);
  [[nodiscard]] Place place_for(Index bytes, Place nearest);

 private:
  friend class Stored;

  /// The values of one place, from the one that was used longest ago.
  struct Shelf {
    std::list<Stored*> values;
    Index bytes = 0;
  };

  [[nodiscard]] Shelf& shelf(Place place) { return shelves_[static_cast<int>(place)]; }
  [[nodiscard]] Index room_in(Place place);
  [[nodiscard]] const sys::File& file();

  Index memory_;
  int threads_;
  std::string file_prefix_;
  bool needs_all_memory_ = false;
  std::optional<Index> device_bytes_;
  std::array<Shelf, 3> shelves_;
  std::optional<sys::File> file_;
  Index file_bytes_ = 0;
  /// The number of the computation under way.
  Index now_ = 0;
};

}  // namespace crunch::session
