#pragma once

#include "crunch/blas/detail/matmul_tensor_plan.hpp"
#include "crunch/core/packet.hpp"
#include "crunch/team/detail/instructions/tensor_cores.hpp"

namespace crunch::detail::matmul {

/// The way of one factor through scratch. Its *lines* are the rows of A or the columns of B. It keeps the
/// orientation that it has in memory, so that it can be copied in runs.
template <class T>
class StagedFactor {
 public:
  /// A lane keeps its place along the runs, and steps across them.
  struct Cursor {
    const T* from;
    int to;
    int run;
    int along;
  };

  /// `factor` is lines by terms.
  StagedFactor(const Strided<const T>& factor, int lines, const TensorPlan& plan, bool is_conjugated)
      : has_runs_of_terms_(std::abs(factor.strides.back()) <= std::abs(factor.strides.end()[-2])),
        is_conjugated_(is_conjugated),
        chunk_stride_(plan.chunk * factor.strides.back()) {
    const Strided<const T> runs = has_runs_of_terms_ ? factor : factor.transposed();
    const auto is_whole = [](Index elements) { return elements % Packet<T>::size == 0; };
    const bool is_aligned = runs.strides.back() == 1 && is_whole(runs.shape.back()) &&
                            std::all_of(runs.strides.begin(), runs.strides.end() - 1, is_whole) &&
                            reinterpret_cast<std::uintptr_t>(factor.data) % sizeof(Packet<T>) == 0;
    width_ = is_aligned ? Packet<T>::size : 1;
    strides_ = {runs.strides.end()[-2], runs.strides.back()};
    copies_in_run_ = Divisor((has_runs_of_terms_ ? plan.chunk : lines) / width_);
    // These put the elements of a fragment into different banks.
    pitch_ = has_runs_of_terms_ ? plan.chunk | 4 : lines | 32 / int{sizeof(T)};
    elements_ = pitch_ * (has_runs_of_terms_ ? lines : plan.chunk);
    line_step_ = has_runs_of_terms_ ? pitch_ : 1;
    term_step_ = has_runs_of_terms_ ? 1 : pitch_;
    runs_at_once_ = plan.lanes() / copies_in_run_.value();
    from_step_ = runs_at_once_ * strides_[0];
    to_step_ = runs_at_once_ * pitch_;
  }

  /// Of scratch, for one chunk.
  [[nodiscard]] CRUNCH_INLINE int elements() const { return elements_; }
  [[nodiscard]] CRUNCH_INLINE int place(int line, int term) const {
    return line * line_step_ + term * term_step_;
  }

  [[nodiscard]] CRUNCH_INLINE T value(T element) const {
    if constexpr (is_complex<T>) element.im = negated_if(is_conjugated_, element.im);
    return element;
  }

  [[nodiscard]] CRUNCH_INLINE Cursor cursor(const Worker& lane, const T* corner) const {
    constexpr int idle = 1 << 30;
    const auto [run, copy] = copies_in_run_.divide(lane.rank);
    const int along = copy * width_;
    return {corner + run * strides_[0] + along * strides_[1], run * pitch_ + along, run,
            run < runs_at_once_ ? along : idle};
  }

  /// Starts copying the next chunk, which has so many `terms`, and fills its last fragment with zeros. Lines
  /// beyond the tile keep whatever scratch held, and their sums are never stored.
  CRUNCH_INLINE void fetch(const Worker& lane, Cursor& cursor, int lines, int terms, T* staged) const {
    if (cursor.along < (has_runs_of_terms_ ? terms : lines)) {
      const int runs = has_runs_of_terms_ ? lines : terms;
      Packet<T>::size > 1 && width_ > 1 ? copy<Packet<T>>(cursor, runs, staged)
                                        : copy<T>(cursor, runs, staged);
    }
    cursor.from += chunk_stride_;
    if (terms % 4 == 0) return;
    for_each_index(lane, lines, [&](int line) CRUNCH_INLINED {
      for (int term = terms; term % 4 != 0; ++term) staged[place(line, term)] = T{};
    });
  }

 private:
  template <class Unit>
  CRUNCH_INLINE void copy(const Cursor& cursor, int runs, T* staged) const {
    const T* from = cursor.from;
    T* to = staged + cursor.to;
    const auto copy_next = [&]() CRUNCH_INLINED {
      copy_async(reinterpret_cast<Unit*>(to), reinterpret_cast<const Unit*>(from));
      from += from_step_;
      to += to_step_;
    };
    int left = runs - cursor.run;
    CRUNCH_ROLLED
    for (; left > 3 * runs_at_once_; left -= 4 * runs_at_once_)
      copy_next(), copy_next(), copy_next(), copy_next();
    CRUNCH_ROLLED
    for (; left > 0; left -= runs_at_once_) copy_next();
  }

  bool has_runs_of_terms_;
  bool is_conjugated_;
  Index chunk_stride_;
  /// The elements that one copy moves.
  int width_;
  /// From run to run, and along one.
  std::array<Index, 2> strides_;
  Divisor copies_in_run_;
  /// In scratch.
  int pitch_;
  int elements_;
  int line_step_;
  int term_step_;
  /// From a lane's copy to its next.
  int runs_at_once_;
  Index from_step_;
  int to_step_;
};

}  // namespace crunch::detail::matmul
