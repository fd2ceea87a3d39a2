#pragma once

// A few whole columns of a block, in the registers of a crew within one warp. A reflector then costs one load
// of its vector and one sum over the crew, with no scratch and no barrier.

#include <cstring>

#include "crunch/core/packet.hpp"
#include "crunch/tall/detail/reflection.hpp"
#include "crunch/tall/detail/sweep.hpp"
#include "crunch/team/detail/instructions/async_copy.hpp"
#include "crunch/team/lanes.hpp"

namespace crunch::tall {

/// The rows that a lane holds.
inline constexpr int lane_rows = RowBlocks::gpu_height / warp_lanes;
inline constexpr int most_team_lanes = 256;

/// The warps of a panel read the same vectors, and each has a share of them fetched ahead. No prefetch
/// instruction fills the first cache, but an asynchronous copy does. So a lane copies one word of a sector,
/// which nobody reads.
struct IntoFirstCache {
  /// In scratch, with a word for each sector of a vector.
  std::uint32_t* unread;
  /// Among the lanes that read the same vectors. It is idle where the crews of a warp read different ones.
  Worker lane;

  template <class T>
  CRUNCH_INLINE void request(const T* vector, int length) const {
    constexpr int step = sector_bytes / sizeof(T);
    if (!CRUNCH_ON_DEVICE || !lane.active) return;
    await_copies();
    CRUNCH_ROLLED
    for (int sector = lane.rank; sector * step < length; sector += lane.count)
      copy_async(unread + sector, reinterpret_cast<const std::uint32_t*>(vector + sector * step));
  }
};

template <class T, int Width>
class HeldColumns {
 public:
  struct Share {
    T y[Width][lane_rows];
  };
  using Registers = Private<Share, most_team_lanes>;

  /// For the crew of `lane`, whose `size` is a power of two. All crews of a warp must make the same calls. On
  /// the host, the first lane plays its whole crew.
  CRUNCH_INLINE HeldColumns(Registers& registers, int lane, int size, const Sweep<T>& sweep,
                            const Block<T>& block, int first)
      : registers_(registers),
        lane_(lane),
        size_(size),
        pitch_(sweep.pitch()),
        vectors_(block.vectors),
        taus_(block.taus),
        first_(first),
        count_(std::min(sweep.columns - first, int{Width})) {}

  CRUNCH_INLINE void load(const Window<T>& from) const {
    for_each_packet(
        from, [&](T& held, const T* element) CRUNCH_INLINED { held = element != nullptr ? *element : T{}; },
        [&](Share& own, int c, int s, const Elements* elements) CRUNCH_INLINED {
          const Elements loaded = elements != nullptr ? *elements : Elements{};
          CRUNCH_UNROLL
          for (int e = 0; e < packet; ++e) own.y[c + e][s] = loaded.values[e];
        });
  }

  CRUNCH_INLINE void store(const Window<T>& to) const {
    for_each_packet(
        to,
        [&](const T& held, T* element) CRUNCH_INLINED {
          if (element != nullptr) *element = held;
        },
        [&](const Share& own, int c, int s, Elements* elements) CRUNCH_INLINED {
          Elements stored;
          CRUNCH_UNROLL
          for (int e = 0; e < packet; ++e) stored.values[e] = own.y[c + e][s];
          if (elements != nullptr) *elements = stored;
        });
  }

  /// Between launches, the columns wait where their vectors will be.
  CRUNCH_INLINE void suspend() const {
    for_each_waiting([](const T& held, T& waiting) CRUNCH_INLINED { waiting = held; });
  }

  CRUNCH_INLINE void resume() const {
    load(Window<T>{});
    for_each_waiting([](T& held, const T& waiting) CRUNCH_INLINED { held = waiting; });
  }

  CRUNCH_INLINE void set_to_identity() const {
    each([&](Share& own, int rank) CRUNCH_INLINED {
      CRUNCH_UNROLL
      for (int c = 0; c < Width; ++c) {
        CRUNCH_UNROLL
        for (int s = 0; s < lane_rows; ++s) own.y[c][s] = scalar_cast<T>(R(row(rank, s) == first_ + c));
      }
    });
  }

  /// Multiplies the columns by the stored reflectors from `begin` to before `end`, or by the adjoint of that
  /// product.
  CRUNCH_INLINE void reflect(int begin, int end, bool is_adjoint, const IntoFirstCache& ahead) const {
    const int step = is_adjoint ? 1 : -1;
    int j = is_adjoint ? begin : end - 1;
    CRUNCH_ROLLED
    for (int left = end - begin; left > 0; --left, j += step) {
      const T tau = taus_[j];
      Vectors v;
      each([&](Share& /*own*/, int rank) CRUNCH_INLINED {
        CRUNCH_UNROLL
        for (int s = 0; s < lane_rows; s += packet) {
          const Elements loaded = row(rank, s) < pitch_ ? vector_packet(j, row(rank, s)) : Elements{};
          CRUNCH_UNROLL
          for (int e = 0; e < packet; ++e) v[rank][s + e] = loaded.values[e];
        }
      });
      if (left > 2) ahead.request(vectors_ + (j + 2 * step) * pitch_, pitch_);
      reflect_from(0, v, is_adjoint ? conj(tau) : tau);
    }
    await_copies();
  }

  /// After all earlier reflectors: makes and stores those of these columns, which become those of R.
  CRUNCH_INLINE void factor() const {
    CRUNCH_UNROLL
    for (int c = 0; c < Width; ++c) {
      if (c >= count_) break;
      Vectors v;
      const T tau = make_reflector(c, v);
      if (c + 1 < Width) reflect_from(c + 1, v, conj(tau));
    }
  }

 private:
  using R = Real<T>;
  using Elements = Packet<T>;
  static constexpr int packet = Elements::size;

  /// Each lane's part of one vector.
  struct Vectors {
    T parts[CRUNCH_ON_DEVICE ? 1 : warp_lanes][lane_rows];
    CRUNCH_INLINE T* operator[](int rank) { return parts[CRUNCH_ON_DEVICE ? 0 : rank]; }
  };

  struct Products {
    T of[Width]{};

    CRUNCH_INLINE Products operator+(Products other) const {
      CRUNCH_UNROLL
      for (int c = 0; c < Width; ++c) other.of[c] = of[c] + other.of[c];
      return other;
    }
  };

  /// Neighbouring lanes hold neighbouring packets of a column.
  [[nodiscard]] CRUNCH_INLINE int row(int rank, int s) const {
    return (s / packet * size_ + rank) * packet + s % packet;
  }

  [[nodiscard]] CRUNCH_INLINE Elements& vector_packet(int j, int first_row) const {
    return *reinterpret_cast<Elements*>(vectors_ + j * pitch_ + first_row);
  }

  template <class Body>
  CRUNCH_INLINE void each(const Body& body) const {
    if constexpr (CRUNCH_ON_DEVICE) {
      body(registers_[Worker{}], lane_ & (size_ - 1));
    } else {
      for (int rank = 0; rank < size_; ++rank) body(registers_[Worker{lane_ + rank}], rank);
    }
  }

  /// Of `part(own, rank)` over the crew, for each of its lanes.
  template <class V, class Part>
  [[nodiscard]] CRUNCH_INLINE V sum(const Part& part) const {
#ifdef __CUDA_ARCH__
    V total = part(registers_[Worker{}], lane_ & (size_ - 1));
    CRUNCH_ROLLED
    for (int half = size_ / 2; half > 0; half /= 2) {
      std::uint32_t words[sizeof(V) / 4];
      memcpy(words, &total, sizeof(V));
      CRUNCH_UNROLL
      for (std::uint32_t& word : words) word = __shfl_xor_sync(~0U, word, half);
      V other;
      memcpy(&other, words, sizeof(V));
      total = total + other;
    }
    return total;
#else
    V parts[warp_lanes];
    each([&](Share& own, int rank) { parts[rank] = part(own, rank); });
    for (int half = size_ / 2; half > 0; half /= 2) {
      for (int rank = 0; rank < half; ++rank) parts[rank] = parts[rank] + parts[rank + half];
    }
    return parts[0];
#endif
  }

  [[nodiscard]] CRUNCH_INLINE static bool any_in_warp(bool says) {
#ifdef __CUDA_ARCH__
    return __any_sync(~0U, says);
#else
    return says;
#endif
  }

  /// Calls `by_packet` for each packet along a row if the window's rows are whole packets, and else
  /// `by_element`. The pointers are null outside the window.
  template <class ByElement, class ByPacket>
  CRUNCH_INLINE void for_each_packet(const Window<T>& window, const ByElement& by_element,
                                     const ByPacket& by_packet) const {
    const bool has_packets =
        packet == 1 || (window.column_stride == 1 && window.row_stride % packet == 0 &&
                        count_ % packet == 0 && reinterpret_cast<std::uintptr_t>(window.data) % 16 == 0);
    each([&](Share& own, int rank) CRUNCH_INLINED {
      const auto place = [&](int s, int c) CRUNCH_INLINED {
        return window.has(row(rank, s)) && c < count_ ? &window(row(rank, s), first_ + c) : nullptr;
      };
      if (has_packets) {
        CRUNCH_UNROLL
        for (int s = 0; s < lane_rows; ++s) {
          CRUNCH_UNROLL
          for (int c = 0; c < Width; c += packet)
            by_packet(own, c, s, reinterpret_cast<Elements*>(place(s, c)));
        }
      } else {
        CRUNCH_UNROLL
        for (int s = 0; s < lane_rows; ++s) {
          CRUNCH_UNROLL
          for (int c = 0; c < Width; ++c) by_element(own.y[c][s], place(s, c));
        }
      }
    });
  }

  template <class Body>
  CRUNCH_INLINE void for_each_waiting(const Body& body) const {
    each([&](Share& own, int rank) CRUNCH_INLINED {
      CRUNCH_UNROLL
      for (int c = 0; c < Width; ++c) {
        CRUNCH_UNROLL
        for (int s = 0; s < lane_rows; ++s) {
          if (c < count_ && row(rank, s) < pitch_)
            body(own.y[c][s], vectors_[(first_ + c) * pitch_ + row(rank, s)]);
        }
      }
    });
  }

  /// `y -= τ v (vᴴ y)`, for the held columns from `first` on.
  CRUNCH_INLINE void reflect_from(int first, Vectors& v, const T& tau) const {
    const Products products = sum<Products>([&](const Share& own, int rank) CRUNCH_INLINED {
      Products part;
      CRUNCH_UNROLL
      for (int c = 0; c < Width; ++c) {
        CRUNCH_UNROLL
        for (int s = 0; s < lane_rows; ++s) {
          if (c >= first) part.of[c] = mul_add(conj(v[rank][s]), own.y[c][s], part.of[c]);
        }
      }
      return part;
    });
    each([&](Share& own, int rank) CRUNCH_INLINED {
      CRUNCH_UNROLL
      for (int c = 0; c < Width; ++c) {
        const T amount = tau * products.of[c];
        CRUNCH_UNROLL
        for (int s = 0; s < lane_rows; ++s) {
          if (c >= first) own.y[c][s] = mul_sub(amount, v[rank][s], own.y[c][s]);
        }
      }
    });
  }

  /// Copies the tail of column `c` into `v`, times `factor`, and measures it.
  [[nodiscard]] CRUNCH_INLINE ColumnSums<T> take_tail(int c, R factor, Vectors& v) const {
    return sum<ColumnSums<T>>([&](const Share& own, int rank) CRUNCH_INLINED {
      ColumnSums<T> part;
      CRUNCH_UNROLL
      for (int s = 0; s < lane_rows; ++s) {
        const T x = own.y[c][s] * factor;
        if (row(rank, s) == first_ + c) part.pivot = x;
        v[rank][s] = row(rank, s) > first_ + c ? x : T{};
        part.add_to_tail(v[rank][s]);
      }
      return part;
    });
  }

  /// Returns its τ.
  [[nodiscard]] CRUNCH_INLINE T make_reflector(int c, Vectors& v) const {
    const int j = first_ + c;
    ColumnSums<T> sums = take_tail(c, 1, v);
    const bool has_tail = sums.magnitudes != 0;
    R unit = 1;
    if (any_in_warp(sums.is_extreme())) {
      unit = sums.unit();
      sums = take_tail(c, 1 / unit, v);
    }
    const Reflection<T> reflection(sums, has_tail);
    each([&](Share& own, int rank) CRUNCH_INLINED {
      Elements stored;
      CRUNCH_UNROLL
      for (int s = 0; s < lane_rows; ++s) {
        const int i = row(rank, s);
        if (i >= j) own.y[c][s] = scalar_cast<T>(i == j ? reflection.beta * unit : 0);
        stored.values[s % packet] = v[rank][s] =
            i == j ? scalar_cast<T>(R{1}) : v[rank][s] * reflection.scale;
        if (s % packet == packet - 1 && i < pitch_) vector_packet(j, i + 1 - packet) = stored;
      }
      if (rank == 0) taus_[j] = reflection.tau;
    });
    return reflection.tau;
  }

  Registers& registers_;
  int lane_;
  int size_;
  int pitch_;
  T* vectors_;
  T* taus_;
  int first_;
  int count_;
};

}  // namespace crunch::tall
