#include "files/arrays/host_unpacking.hpp"

#include "base/sys/strided_copy.hpp"
#include "base/sys/thread_pool.hpp"
#include "files/hdf5/library.hpp"
#include "files/reading/unwritten.hpp"
#include "files/reading/workspace.hpp"

namespace crunch::h5 {
namespace {

/// What a gap is between the host, which finds it, and the device, which counts and replaces it. NaN won't
/// do, since data may hold NaN that is no gap.
constexpr double gap_in_transit = -0x1.6a2f3c9d4e7b1p+1021;

class UnpackingReader final : public Reader {
 public:
  UnpackingReader(std::unique_ptr<Reader> stored, const Dataset& dataset, const Encoding& encoding,
                  Workspace& workspace)
      : stored_(std::move(stored)), dataset_(dataset), encoding_(encoding), workspace_(workspace) {}

  void read(const Request& request, sys::ThreadPool& pool) override {
    constexpr Index tile_elements = 1 << 16;
    const Partition tiles(whole(request.hyperslab.count), run_tile(request.hyperslab.count, tile_elements));
    pool.for_each(tiles.size(),
                  [&](Index i) { read_tile(request.narrowed(request.hyperslab.part(tiles[i])), pool); });
  }

 private:
  void read_tile(const Request& tile, sys::ThreadPool& pool) const {
    const Element element = encoding_.unpacking.element;
    const Shape& count = tile.hyperslab.count;
    Bytes stored(element_count(count) * element.bytes());
    stored_->read({tile.hyperslab, tile.fresh, stored.data(), sys::byte_strides(count, element.bytes())},
                  pool);
    std::vector<double> numbers = unpack_to_doubles(stored, encoding_.unpacking);
    if (!encoding_.channels.scales.empty()) scale_channels(tile.hyperslab, numbers);
    if (encoding_.unwritten == Unwritten::gaps) make_gaps(tile.hyperslab, numbers);
    const Index bytes = element.parts() * Index{sizeof(double)};
    sys::strided_copy(reinterpret_cast<const std::byte*>(numbers.data()), sys::byte_strides(count, bytes),
                      tile.out, tile.strides, count, bytes);
  }

  void scale_channels(const Hyperslab& hyperslab, std::vector<double>& numbers) const {
    const auto& [scales, axis, offset] = encoding_.channels;
    const Index run = dense_strides(hyperslab.count)[axis];
    for (auto number = numbers.begin(); number != numbers.end();) {
      for (Index channel = 0; channel < hyperslab.count[axis]; ++channel) {
        const double scale = scales[hyperslab.start[axis] + channel * hyperslab.step[axis]];
        for (const auto end = number + run; number != end; ++number) {
          if (*number != gap_in_transit) *number = *number * scale + offset;
        }
      }
    }
  }

  void make_gaps(const Hyperslab& hyperslab, std::vector<double>& numbers) const {
    // An element that is an array has further axes, and is written as a whole.
    const Hyperslab stored = outer_axes(hyperslab, dataset_.storage.shape.size());
    Bytes mask(element_count(stored.count));
    {
      const auto lock = lock_library();
      const Request request{stored, stored, mask.data(), sys::byte_strides(stored.count, 1)};
      mark_unwritten(dataset_, request.narrowed(select(whole(dataset_.storage.shape))), workspace_.opener());
    }
    const std::size_t each = numbers.size() / mask.size();
    for (std::size_t i = 0; i < mask.size(); ++i) {
      if (mask[i] != std::byte{0}) std::fill_n(&numbers[i * each], each, gap_in_transit);
    }
  }

  std::unique_ptr<Reader> stored_;
  const Dataset& dataset_;
  const Encoding& encoding_;
  Workspace& workspace_;
};

}  // namespace

GapMark mark_of_doubles(const double (&parts)[2], GapMark mark) {
  mark.present = true;
  std::memcpy(mark.stored, parts, sizeof parts);
  return mark;
}

Unpacking rest_of_unpacking(bool is_complex, const GapMark& mark) {
  Unpacking rest{.element = {Number::floating, sizeof(double), is_complex}};
  rest.marks[0] = mark_of_doubles({gap_in_transit, gap_in_transit}, mark);
  return rest;
}

std::vector<double> unpack_to_doubles(const Bytes& stored, Unpacking unpacking) {
  for (GapMark& mark : unpacking.marks) mark.replacement = gap_in_transit;
  for (GapMark& mark : unpacking.missing) mark.replacement = gap_in_transit;
  unpacking.valid_min.replacement = unpacking.valid_max.replacement = gap_in_transit;
  std::vector<double> numbers(stored.size() / unpacking.element.width);
  with_number(unpacking.element, [&]<class S>(S) {
    const auto* in = reinterpret_cast<const S*>(stored.data());
    const Unpacker<S> unpack(unpacking);
    for (std::size_t i = 0; i < numbers.size(); i += unpacking.element.parts()) unpack(in + i, &numbers[i]);
  });
  return numbers;
}

std::vector<double> as_complex(const std::vector<double>& reals) {
  std::vector<double> pairs;
  pairs.reserve(2 * reals.size());
  for (const double real : reals) pairs.insert(pairs.end(), {real, real == gap_in_transit ? real : 0});
  return pairs;
}

std::unique_ptr<Reader> with_host_unpacking(std::unique_ptr<Reader> stored, const Dataset& dataset,
                                            const Encoding& encoding, Workspace& workspace) {
  return std::make_unique<UnpackingReader>(std::move(stored), dataset, encoding, workspace);
}

}  // namespace crunch::h5
