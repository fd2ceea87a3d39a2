#include "engine/session/store.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstring>
#include <random>

#include "base/sys/failure.hpp"
#include "base/sys/strided_copy.hpp"

namespace crunch::session {
namespace {

constexpr Index page_bytes = 4096;

/// A stored value, as if it were a dataset.
class StoredArray final : public h5::Readable {
 public:
  StoredArray(const Stored& stored, const graph::Value& value)
      : stored_(stored), address_{value.name, "", ""} {
    unpacking_.element = element_of(value.type);
  }

  [[nodiscard]] const h5::Address& address() const override { return address_; }
  [[nodiscard]] const Shape& shape() const override { return stored_.value().shape; }
  [[nodiscard]] Axes axes() const override { return stored_.value().axes; }
  [[nodiscard]] Element element() const override { return unpacking_.element; }
  [[nodiscard]] Type working_type() const override { return stored_.value().type; }
  [[nodiscard]] Type own_type() const override { return working_type(); }
  [[nodiscard]] const Unpacking& unpacking() const override { return unpacking_; }
  [[nodiscard]] std::string units() const override { return stored_.value().units; }
  [[nodiscard]] bool is_from_matlab() const override { return false; }
  [[nodiscard]] std::vector<std::string> warnings() const override { return {}; }
  [[nodiscard]] std::string what_becomes_of_gaps() const override { return ""; }
  [[nodiscard]] std::vector<std::string> files() const override { return {}; }
  [[nodiscard]] bool may_grow(const std::string& /*file*/) const override { return false; }
  [[nodiscard]] std::string identity() const override { return ""; }
  [[nodiscard]] Shape grain() const override { return Shape(shape().size(), 1); }
  [[nodiscard]] Index decode_bytes() const override { return 0; }

 private:
  void prepare(const Region& /*expected*/, const h5::ReadBudget& /*budget*/) override {}

  void serve(const h5::Request& request, sys::ThreadPool& /*pool*/) const override {
    stored_.read({request.hyperslab.start, request.hyperslab.count}, request.out);
  }

  const Stored& stored_;
  h5::Address address_;
  Unpacking unpacking_;
};

Place after(Place place) {
  return place == Place::device && stream::Device::is_gpu() ? Place::host : Place::disk;
}

}  // namespace

Stored::Stored(Store& store, graph::Value value, Place place)
    : store_(store), value_(std::move(value)), source_(std::make_unique<StoredArray>(*this, value_)) {
  if (place == Place::device) {
    std::ignore = store.shared_device();
    memory_ = stream::Device::allocate_lasting(bytes());
  } else if (place == Place::host) {
    const std::shared_ptr<std::byte[]> array(new std::byte[bytes()]);
    memory_ = {array, array.get()};
  } else {
    file_offset_ = store.file_bytes_;
    store.file().resize(file_offset_ + round_up(bytes(), page_bytes));
    store.file_bytes_ += round_up(bytes(), page_bytes);
  }
  enter(place);
}

Stored::Stored(Store& store, graph::Value value, std::shared_ptr<std::byte> borrowed)
    : store_(store),
      value_(std::move(value)),
      source_(std::make_unique<StoredArray>(*this, value_)),
      is_borrowed_(true),
      memory_(std::move(borrowed)),
      resident_(std::in_place, whole(value_.shape), value_.type, memory_) {}

Stored::~Stored() try {
  if (is_borrowed_) {
    // Its owner may use it again at once, on a stream of its own.
    if (SharedDevice* const shared = SharedDevice::running()) shared->drop_after_kernels(memory_);
    return;
  }
  leave();
  if (place_ == Place::disk) store_.file().discard(file_offset_, round_up(bytes(), page_bytes));
} catch (const std::exception& error) {
  sys::warn(error.what());
  return;
}

void Stored::enter(Place place) {
  place_ = place;
  if (place == Place::device) resident_.emplace(whole(value_.shape), value_.type, memory_);
  Store::Shelf& shelf = store_.shelf(place);
  entry_ = shelf.values.insert(shelf.values.end(), this);
  shelf.bytes += bytes();
  last_use_ = store_.now_;
}

void Stored::leave() {
  Store::Shelf& shelf = store_.shelf(place_);
  shelf.values.erase(entry_);
  shelf.bytes -= bytes();
  resident_.reset();
}

void Stored::touch() {
  if (is_borrowed_) return;
  std::list<Stored*>& values = store_.shelf(place_).values;
  values.splice(values.end(), values, entry_);
  last_use_ = store_.now_;
}

sys::FileArray Stored::in_file() const {
  return {store_.file(), file_offset_, value_.shape, value_.type.bytes()};
}

void Stored::read(const Region& region, std::byte* out) const {
  if (is_on_gpu()) throw std::logic_error("the host can't read " + value_.name);
  if (place_ == Place::disk) return in_file().read(select(region), out);
  const Index width = value_.type.bytes();
  const Shape strides = sys::byte_strides(value_.shape, width);
  sys::strided_copy(memory_.get() + offset_of(region.start, strides), strides, out,
                    sys::byte_strides(region.count, width), region.count, width);
}

void Stored::write(const Region& region, const std::byte* in) {
  if (region.size() == 0) return;
  if (place_ == Place::disk) return in_file().write(region, in, whole(value_.shape));
  const Index width = value_.type.bytes();
  const Shape strides = sys::byte_strides(value_.shape, width);
  sys::strided_copy(in, sys::byte_strides(region.count, width),
                    memory_.get() + offset_of(region.start, strides), strides, region.count, width);
}

void Stored::copy_out(Index offset, std::byte* host, Index bytes) const {
  if (bytes == 0) return;
  if (is_on_gpu()) return store_.shared_device().device().copy_out(host, memory_.get() + offset, bytes);
  if (place_ == Place::disk) return store_.file().read(file_offset_ + offset, host, bytes);
  std::memcpy(host, memory_.get() + offset, bytes);
}

void Stored::copy_in(Index offset, const std::byte* host, Index bytes) {
  if (bytes == 0) return;
  if (is_on_gpu()) return store_.shared_device().device().copy_in(memory_.get() + offset, host, bytes);
  if (place_ == Place::disk) return store_.file().write(file_offset_ + offset, host, bytes);
  std::memcpy(memory_.get() + offset, host, bytes);
}

std::shared_ptr<Stored> Stored::copied_to(Place place) const {
  constexpr Index piece_bytes = 8 << 20;
  auto copy = std::make_shared<Stored>(store_, value_, place);
  if (is_on_gpu() && copy->is_on_gpu()) {
    copy->resident_->store(store_.shared_device().device(), whole(value_.shape), memory_.get());
  } else if (memory_ && !is_on_gpu()) {
    copy->copy_in(0, memory_.get(), bytes());
  } else if (copy->memory_ && !copy->is_on_gpu()) {
    copy_out(0, copy->memory_.get(), bytes());
  } else {
    std::vector<std::byte> piece(std::min(bytes(), piece_bytes));
    for (Index done = 0; done < bytes(); done += piece_bytes) {
      copy_out(done, piece.data(), std::min(piece_bytes, bytes() - done));
      copy->copy_in(done, piece.data(), std::min(piece_bytes, bytes() - done));
    }
  }
  return copy;
}

void Stored::move_to(Place place) {
  const std::shared_ptr<Stored> copy = copied_to(place);
  const Index last_use = last_use_;
  leave();
  copy->leave();
  std::swap(memory_, copy->memory_);
  std::swap(file_offset_, copy->file_offset_);
  // After the swaps `copy` owns the old memory, and frees it when it is destroyed.
  copy->enter(place_);
  enter(place);
  last_use_ = last_use;
}

void Store::begin(bool needs_all_memory) {
  ++now_;
  needs_all_memory_ = needs_all_memory;
  if (!needs_all_memory) return;
  std::ignore = make_room(Place::device, 0);
  std::ignore = make_room(Place::host, 0);
}

void Store::recycle_buffers() const {
  // Other libraries in the process need the GPU's memory too.
  stream::Device::recycle_buffers(
      std::min<Index>(working_memory() / 4, stream::Device::is_gpu() ? 4L << 30 : 256 << 20));
}

Index Store::room_in(Place place) {
  if (needs_all_memory_) return allowance;
  if (place == Place::host) return memory_ / 2 + allowance;
  if (!device_bytes_) {
    std::ignore = shared_device();
    device_bytes_ = stream::Device::free_bytes();
  }
  return std::min(memory_, *device_bytes_) / 2 + allowance;
}

bool Store::make_room(Place place, Index bytes) {
  if (place == Place::disk) return true;
  const Index room = room_in(place);
  Shelf& own = shelf(place);
  while (bytes <= room && own.bytes + bytes > room && own.values.front()->last_use_ < now_) {
    Stored& oldest = *own.values.front();
    oldest.move_to(place_for(oldest.bytes(), after(place)));
  }
  return own.bytes + bytes <= room;
}

Place Store::place_for(Index bytes, Place nearest) {
  Place place = nearest == Place::host && !stream::Device::is_gpu() ? Place::device : nearest;
  while (!make_room(place, bytes)) place = after(place);
  return place;
}

std::shared_ptr<Stored> Store::make(const graph::Value& value, Place nearest) {
  return std::make_shared<Stored>(*this, value,
                                  place_for(element_count(value.shape) * value.type.bytes(), nearest));
}

const sys::File& Store::file() {
  if (file_) return *file_;
  const std::string path = fmt::format("{}kept-{}-{:08x}", file_prefix_, getpid(), std::random_device()());
  unlink(file_.emplace(path, O_RDWR | O_CREAT | O_EXCL, 0600).path().c_str());
  return *file_;
}

}  // namespace crunch::session
