#include "crunch/pool/detail/upload.hpp"

#include <algorithm>
#include <numeric>

namespace crunch {
namespace {

struct Packing {
  std::vector<Word> lists;
  std::vector<BlockSource> sources;
  Word blocks = 0;

  /// Adds a block of `header` and the ids of `count` consecutive blocks, from `first` on.
  void add_list(BlockKind kind, std::initializer_list<Word> header, Word first, Index count) {
    sources.push_back(
        {std::ssize(lists), BlockId::of(kind, blocks++), static_cast<int>(std::ssize(header) + count)});
    lists.insert(lists.end(), header);
    lists.resize(lists.size() + count);
    std::iota(lists.end() - count, lists.end(), first);
  }

  void add_item(Word handle, Index first_word, Index words) {
    const Index bytes = words * Index{sizeof(Word)};
    const ItemTree tree(bytes);
    BlockId below = BlockId::of(BlockKind::data, blocks);
    for (Index word = 0; word < words; word += BlockSource::max_words) {
      const int run = static_cast<int>(std::min<Index>(BlockSource::max_words, words - word));
      sources.push_back({first_word + word, BlockId::of(BlockKind::data, blocks), run});
      blocks += ceil_div(run, block_words);
    }
    for (int level = 0; level < tree.depth; ++level) {
      const BlockId children = std::exchange(below, BlockId::of(BlockKind::node, blocks));
      for (Word child = 0; child < tree.blocks_on(level); child += block_words) {
        add_list(BlockKind::node, {}, children.bits + child,
                 std::min<Index>(block_words, tree.blocks_on(level) - child));
      }
    }
    add_list(
        BlockKind::head,
        {handle, static_cast<Word>(tree.depth), static_cast<Word>(bytes), static_cast<Word>(bytes >> 32)},
        below.bits, tree.blocks_on(tree.depth));
  }
};

}  // namespace

Upload::Upload(const ExecutionSpace& space, std::span<const Index> offsets, Index row_bytes) {
  const Index row_words = row_bytes / Index{sizeof(Word)};
  const Index items = std::max<Index>(std::ssize(offsets) - 1, 0);
  const Index words = items == 0 ? 0 : (offsets.back() - offsets.front()) * row_words;
  Packing packing;
  packing.lists.reserve(items * (Head::first_id + 2) + words / Head::max_ids);
  packing.sources.reserve(2 * items + 2 * words / BlockSource::max_words);
  for (Index item = 0; item < items; ++item) {
    packing.add_item(static_cast<Word>(item), offsets[item] * row_words,
                     (offsets[item + 1] - offsets[item]) * row_words);
  }
  blocks = packing.blocks;
  lists = upload(space, "crunch::pool::lists", packing.lists);
  sources = upload(space, "crunch::pool::sources", packing.sources);
  reservation = allocate<Word>(space, "crunch::pool::reservation", 1);
}

}  // namespace crunch
