#pragma once

// What a launch of `Householder` is given, and how a kernel finds its block in that.

#include "crunch/tall/row_blocks.hpp"
#include "crunch/team/detail/batch.hpp"
#include "crunch/team/gpu/linked.hpp"
#include "crunch/team/machine.hpp"

namespace crunch::vendor {
class Slots;
}

namespace crunch::tall {

enum class Task { factor, project, expand };

/// The rows from `begin` to before `end` of a block. The others read as zero, and are not written.
template <class T>
struct Window {
  /// Row `begin`.
  T* data = nullptr;
  Index row_stride = 0;
  Index column_stride = 0;
  int begin = 0;
  int end = 0;

  [[nodiscard]] CRUNCH_INLINE bool has(int row) const { return row >= begin && row < end; }
  CRUNCH_INLINE T& operator()(int row, int column) const {
    return data[(row - begin) * row_stride + column * column_stride];
  }
};

template <class T>
struct Block {
  Window<T> tall;
  Window<T> top;
  T* vectors;
  T* taus;
  /// The head is factored as a block of zeros, whose Q is the identity. Its top is its own rows.
  bool is_head;
};

template <class T>
struct Sweep {
  enum Operand {
    tall_matrix,
    top_matrix,
    reflector_vectors,
    reflector_taus,
    spared_matrix,
    block_number,
    operand_count
  };

  Task task;
  RowBlocks blocks;
  /// Of the tall matrix and of the top.
  int columns;
  /// Of the first matrix. `tall` holds the rows from `first_row` to before `end_row`.
  Window<T> tall;
  Window<T> top;
  Index first_row;
  Index end_row;
  T* vectors;
  T* taus;
  /// Null, or a byte for each matrix. Unless that is zero, its blocks have no rows to read or write.
  const std::uint8_t* spared;
  Batch<operand_count> batch;

  [[nodiscard]] CRUNCH_INLINE int reflectors() const { return static_cast<int>(blocks.columns); }
  [[nodiscard]] CRUNCH_INLINE int pitch() const { return static_cast<int>(blocks.pitch()); }
  [[nodiscard]] CRUNCH_INLINE bool starts_as_identity() const { return top.data == nullptr; }

  [[nodiscard]] CRUNCH_INLINE bool spares(const Offsets<operand_count>& at) const {
    return spared != nullptr && spared[at[spared_matrix]] != 0;
  }

  [[nodiscard]] CRUNCH_INLINE Block<T> block(int item) const {
    const Offsets<operand_count> at = batch(item);
    const Index origin = blocks.first_row(at[block_number]);
    const Index begin = std::max(origin, first_row);
    const bool is_spared = spares(at);
    const Index end = is_spared ? begin : std::min(blocks.first_row(at[block_number] + 1), end_row);
    return {{tall.data + at[tall_matrix] + (begin - first_row) * tall.row_stride, tall.row_stride,
             tall.column_stride, static_cast<int>(begin - origin), static_cast<int>(end - origin)},
            {top.data + at[top_matrix], top.row_stride, top.column_stride, 0, is_spared ? 0 : reflectors()},
            vectors + at[reflector_vectors],
            taus + at[reflector_taus],
            at[block_number] == 0 && !blocks.is_root()};
  }
};

template <class T>
CRUNCH_GPU_CODE void sweep_on_gpu(const ExecutionSpace& space, const Machine& machine, const Sweep<T>& sweep);

template <class T>
void sweep_on_cpu(const ExecutionSpace& space, const Sweep<T>& sweep);

/// What one of the `slots` must hold, for so many `columns` of a product.
template <class T>
[[nodiscard]] Index vendor_slot_bytes(const RowBlocks& blocks, Index columns);

template <class T>
void sweep_by_vendor(const ExecutionSpace& space, const vendor::Slots& slots, const Sweep<T>& sweep);

}  // namespace crunch::tall
