#pragma once

// An item in the pool is a tree of blocks: a head, below it `depth` levels of nodes, then the data.

#include "crunch/team/detail/instructions/read_only.hpp"

namespace crunch {

using Word = std::uint32_t;

inline constexpr int block_words = 128;
inline constexpr int block_bytes = block_words * sizeof(Word);
/// A node is a block of ids: this many bits of a data block's number choose one.
inline constexpr int node_bits = 7;

enum class BlockKind : Word { data, node, head };

/// A block's kind, and its index: in the pool, or while on the host, in its upload.
struct BlockId {
  static constexpr int index_bits = 30;

  Word bits;

  [[nodiscard]] CRUNCH_INLINE static BlockId of(BlockKind kind, Word index) {
    return {static_cast<Word>(kind) << index_bits | index};
  }
  [[nodiscard]] CRUNCH_INLINE BlockKind kind() const { return static_cast<BlockKind>(bits >> index_bits); }
  [[nodiscard]] CRUNCH_INLINE Word index() const { return bits & ((Word{1} << index_bits) - 1); }
};

/// The words of a head. Its ids fill the rest of the block.
struct Head {
  enum Field { handle, depth, bytes_low, bytes_high, first_id };
  static constexpr int max_ids = block_words - first_id;
};

/// The blocks of an item of some size.
struct ItemTree {
  Index data_blocks;
  int depth = 0;

  CRUNCH_INLINE explicit ItemTree(Index bytes) : data_blocks(ceil_div(bytes, block_bytes)) {
    while (blocks_on(depth) > Head::max_ids) ++depth;
  }

  /// Level 0 is the data, and the head lists level `depth`. This is `data_blocks / 128^level`, rounded up.
  [[nodiscard]] CRUNCH_INLINE Index blocks_on(int level) const {
    return (data_blocks + (Index{1} << node_bits * level) - 1) >> node_bits * level;
  }

  [[nodiscard]] CRUNCH_INLINE Index blocks() const {
    Index blocks = 1;
    for (int level = 0; level <= depth; ++level) blocks += blocks_on(level);
    return blocks;
  }
};

/// A kernel's view of one item, which must not be uploaded or released while the kernel runs.
class PooledItem {
 public:
  CRUNCH_INLINE PooledItem(const Word* blocks, BlockId head) : blocks_(blocks), head_(block(head)) {}

  [[nodiscard]] CRUNCH_INLINE Word field(Head::Field field) const { return read_only(head_ + field); }
  [[nodiscard]] CRUNCH_INLINE Index bytes() const {
    return Index{field(Head::bytes_high)} << 32 | field(Head::bytes_low);
  }

  /// Block `number` of a level of the tree. Written in base 128, the number is the path to it: its last
  /// `depth - level` digits each choose an id in a node, and what stands before them one in the head.
  [[nodiscard]] CRUNCH_INLINE BlockId id(int level, Word number) const {
    int shift = node_bits * (static_cast<int>(field(Head::depth)) - level);
    BlockId id{read_only(head_ + Head::first_id + (number >> shift))};
    while (shift > 0) {
      shift -= node_bits;
      id = {read_only(block(id) + (number >> shift) % block_words)};
    }
    return id;
  }

  /// Element `index` of an item that is an array of `T`. No element straddles two blocks.
  template <class T>
  [[nodiscard]] CRUNCH_INLINE const T* address(Index index) const {
    constexpr unsigned per_block = block_bytes / sizeof(T);
    const auto place = static_cast<std::uint64_t>(index);
    return reinterpret_cast<const T*>(block(id(0, static_cast<Word>(place / per_block)))) + place % per_block;
  }

  /// The same without a loop, for an item that has no nodes.
  template <class T>
  [[nodiscard]] CRUNCH_INLINE const T* shallow_address(unsigned index) const {
    constexpr unsigned per_block = block_bytes / sizeof(T);
    return reinterpret_cast<const T*>(block({read_only(head_ + Head::first_id + index / per_block)})) +
           index % per_block;
  }

 private:
  [[nodiscard]] CRUNCH_INLINE const Word* block(BlockId id) const {
    return blocks_ + Index{id.index()} * block_words;
  }

  const Word* blocks_;
  const Word* head_;
};

/// A kernel's view of the pool.
struct PoolView {
  const Word* blocks;
  /// From a handle, modulo the ring's size, to its head.
  const Word* heads;
  Word ring_mask;

  [[nodiscard]] CRUNCH_INLINE BlockId head(Word handle) const {
    return {read_only(heads + (handle & ring_mask))};
  }
  [[nodiscard]] CRUNCH_INLINE PooledItem item(Word handle) const { return {blocks, head(handle)}; }
};

}  // namespace crunch
