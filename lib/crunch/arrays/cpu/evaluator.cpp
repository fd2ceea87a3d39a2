#include "crunch/arrays/cpu/evaluator.hpp"

#include "crunch/arrays/cpu/copy_run.hpp"
#include "crunch/arrays/detail/kernels.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail::arrays {
namespace {

/// Copies `count` elements of `array` from `first` on into `packed`, or back. It divides only where the
/// second axis ends, since the first may be very short.
template <class T, bool Gathers>
void move_elements(const MapArray& array, int first, int count, void* packed) {
  const Batch<1>& places = array.places;
  const int row = places.extents[0].value();
  const Index step = places.strides[0][0];
  T* next = static_cast<T*>(packed);
  while (count > 0) {
    auto [rows_before, column] = places.extents[0].divide(first);
    T* start = reinterpret_cast<T*>(array.data) + places(first - column)[0];
    int rows = places.extents[1].value() - places.extents[1].divide(rows_before).remainder;
    for (; rows > 0 && count > 0; --rows, start += places.strides[1][0], column = 0) {
      const int run = std::min(count, row - column);
      T* const strided = start + column * step;
      Gathers ? copy_run(strided, step, next, 1, run) : copy_run(next, 1, strided, step, run);
      next += run;
      first += run;
      count -= run;
    }
  }
}

/// Null unless these elements are whole granules without a gap.
std::byte* contiguous(const MapArray& array, int first, int count) {
  const Divisor& row = array.places.extents[0];
  if (array.places.strides[0][0] != 1 || count % loop_granule != 0) return nullptr;
  if (row.divide(first).remainder + count > row.value()) return nullptr;
  return array.data + array.places(first)[0] * array.bytes;
}

/// The elements in the array itself, or else in `buffer`.
const std::byte* chunk_of(const MapArray& array, int first, int count, std::byte* buffer) {
  if (const std::byte* const run = contiguous(array, first, count)) return run;
  with_raw(array.bytes, [&]<class T>(T) {
    move_elements<T, true>(array, first, count, buffer);
    std::fill(reinterpret_cast<T*>(buffer) + count,
              reinterpret_cast<T*>(buffer) + round_up(count, loop_granule), T{});
  });
  return buffer;
}

struct MapChunks {
  static constexpr int max_lanes = 1;
  static constexpr int registers = 1;
  static constexpr int team_elements = 1 << 14;

  const Map& map;
  const Evaluator& evaluator;

  void operator()(const Lanes& lanes, Scratch scratch) const {
    const int first = lanes.team().rank * team_elements;
    evaluator.prepare(scratch[Slot<std::byte>{}]);
    evaluator.run(scratch[Slot<std::byte>{}], first, std::min(team_elements, map.count - first),
                  map.arrays.back(), first);
  }
};

}  // namespace

Evaluator::Evaluator(const Map& map)
    : map_(map),
      buffers_(map.program->slots + static_cast<int>(map.program->constants.size())),
      chunk_bytes_(buffers_ <= 4    ? 4096
                   : buffers_ <= 12 ? 2048
                                    : 1024),
      chunk_(chunk_bytes_ / map.program->widest_bytes) {
  const auto buffer_of = [&](int source) {
    return source < Source::none ? map.program->slots + Source::constant(source) : std::max(source, 0);
  };
  for (const auto& [code, a, b, condition, kept] : map.program->instructions) {
    calls_.push_back({loop_of(code), buffer_of(a), buffer_of(b), buffer_of(condition), kept});
  }
}

void Evaluator::prepare(std::byte* scratch) const {
  const int words = chunk_bytes_ / int{sizeof(Words)};
  auto* next = reinterpret_cast<Words*>(scratch) + Index{map_.program->slots} * words;
  for (const Words constant : map_.program->constants) next = std::fill_n(next, words, constant);
}

void Evaluator::run(std::byte* scratch, int first, int count, const MapArray& to, int to_first) const {
  const auto buffer = [&](int number) { return scratch + Index{number} * chunk_bytes_; };
  // A Source is a byte.
  std::array<const std::byte*, 256> values;
  for (int number = 0; number < buffers_; ++number) values[number] = buffer(number);
  for (int done = 0; done < count; done += chunk_) {
    const int size = std::min(chunk_, count - done);
    for (std::size_t k = 0; k < map_.program->loads.size(); ++k) {
      const int slot = map_.program->loads[k].slot;
      if (slot != Source::none) values[slot] = chunk_of(map_.arrays[k], first + done, size, buffer(slot));
    }
    std::byte* const direct = contiguous(to, to_first + done, size);
    for (const Call& call : calls_) {
      std::byte* const result = &call == &calls_.back() && direct != nullptr ? direct : buffer(call.result);
      call.loop(values[call.a], values[call.b], values[call.condition], result, ceil_div(size, loop_granule));
    }
    if (direct != nullptr) continue;
    with_raw(to.bytes, [&]<class T>(T) {
      move_elements<T, false>(to, to_first + done, size, buffer(calls_.back().result));
    });
  }
}

void launch_on_cpu(const ExecutionSpace& space, const Map& map) {
  const Evaluator evaluator(map);
  launch_teams("crunch::map::vectorised", space,
               {ceil_div(map.count, MapChunks::team_elements), 1, evaluator.scratch_bytes()},
               MapChunks{map, evaluator});
}

}  // namespace crunch::detail::arrays
