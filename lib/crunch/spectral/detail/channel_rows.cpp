#include "crunch/spectral/detail/channel_rows.hpp"

#include <bit>

#include "crunch/core/error.hpp"
#include "crunch/team/detail/batch.hpp"
#include "crunch/team/detail/instructions/async_copy.hpp"
#include "crunch/team/launch.hpp"

namespace crunch {
namespace {

/// A team takes a stretch of some neighbouring channels through scratch.
template <class T>
class RowKernel {
 public:
  static constexpr int max_lanes = 256;
  static constexpr int registers = 32;

  RowKernel(const Strided<const T>& x, T* rows, const Batch<2>& channels)
      : samples_(x.data),
        rows_(rows),
        stride_(x.strides.back()),
        length_(x.shape.back()),
        channels_(channels),
        width_(std::min(channels.extents[0].value(), warp_lanes)),
        groups_(ceil_div(channels.count, width_.value())),
        row_lanes_(std::max<int>(warp_lanes, max_lanes / std::bit_ceil<unsigned>(width_.value()))),
        stretch_(tile_size / width_.value() / warp_lanes * warp_lanes),
        pitch_(stretch_ + ceil_div(banks, width_.value())) {}

  [[nodiscard]] Launch launch(const Machine& machine) const {
    return {groups_.value() * ceil_div(length_, stretch_), max_lanes,
            width_.value() * pitch_ * int{sizeof(T)}, machine.lane_order};
  }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const Division place = groups_.divide(lanes.team().rank);
    const int first_channel = place.remainder * width_.value();
    const int count = std::min(width_.value(), channels_.count - first_channel);
    const Index first = Index{place.quotient} * stretch_;
    const auto size = static_cast<int>(std::min(Index{stretch_}, length_ - first));
    T* const tile = scratch[Slot<T>{}];
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      const auto [own, channel] = width_.divide(lane.rank);
      const int step = width_.divide(max_lanes).quotient;
      if (channel >= count || own >= step) return;
      const T* from = samples_ + channels_(first_channel + channel)[0] + (first + own) * stride_;
      for (int i = own; i < size; i += step, from += step * stride_)
        copy_async(tile + channel * pitch_ + i, from);
      await_copies();
    });
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      const auto [first_own, own] = row_lanes_.divide(lane.rank);
      for (int channel = first_own; channel < count; channel += row_lanes_.divide(max_lanes).quotient) {
        T* const to = rows_ + channels_(first_channel + channel)[1] + first;
        for (int i = own; i < size; i += row_lanes_.value()) to[i] = tile[channel * pitch_ + i];
      }
    });
  }

 private:
  static constexpr int tile_size = 32768 / sizeof(T);
  static constexpr int banks = 128 / sizeof(T);

  const T* samples_;
  T* rows_;
  Index stride_;
  Index length_;
  Batch<2> channels_;
  /// The channels of a team, and the teams that cover all channels.
  Divisor width_;
  Divisor groups_;
  /// The lanes that write one row together.
  Divisor row_lanes_;
  int stretch_;
  /// Padded, so that the lanes of a warp that reads meet different banks.
  int pitch_;
};

/// On a CPU the cache is the scratch: a lone lane copies a stretch of each channel in turn.
template <class T>
struct CachedRowKernel {
  static constexpr int max_lanes = 1;
  static constexpr int registers = 32;
  static constexpr int tile_size = 32768 / sizeof(T);

  const T* samples;
  T* rows;
  Index stride;
  Index length;
  Batch<2> channels;

  [[nodiscard]] Index stretch() const { return std::max(128, tile_size / channels.count); }
  [[nodiscard]] Launch launch() const { return {ceil_div(length, stretch())}; }

  void operator()(const Lanes& lanes, Scratch /*unused*/) const {
    const Index first = lanes.team().rank * stretch();
    const Index size = std::min(stretch(), length - first);
    for (int channel = 0; channel < channels.count; ++channel) {
      const auto [in, out] = channels(channel);
      const T* const from = samples + in + first * stride;
      T* const to = rows + out + first;
      for (Index i = 0; i < size; ++i) to[i] = from[i * stride];
    }
  }
};

}  // namespace

template <class T>
Strided<const T> ChannelRows<T>::operator()(const ExecutionSpace& space, Strided<const T> x, Index first,
                                            Index count) const {
  x.data += first * step_ * x.strides.back();
  x.shape.back() = samples_in(count);
  if (!copies_ || x.strides.back() == 1) return x;
  require_reserved(std::cmp_less_equal(element_count(x.shape), rows_.size()));
  const Strided<T> rows = dense(rows_.data(), x.shape);
  BatchAxes<2> axes(batch_shape(x.shape, 1), {x.strides, rows.strides});
  for (const Batch<2>& channels : axes.follow(x.strides).batches()) {
    if constexpr (!on_gpu) {
      if (machine_.is_cpu) {
        const CachedRowKernel<T> kernel{x.data, rows.data, x.strides.back(), x.shape.back(), channels};
        launch_teams("crunch::spectral::rows", space, kernel.launch(), kernel);
        continue;
      }
    }
    const RowKernel<T> kernel(x, rows.data, channels);
    launch_teams("crunch::spectral::rows", space, kernel.launch(machine_), kernel);
  }
  return rows.as_const();
}

template class ChannelRows<f32>;
template class ChannelRows<f64>;
template class ChannelRows<c64>;
template class ChannelRows<c128>;

}  // namespace crunch
