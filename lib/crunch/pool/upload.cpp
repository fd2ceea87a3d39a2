#include "crunch/pool/upload.hpp"

namespace crunch {
namespace {

struct Packing {
  std::vector<Word> lists;
  std::vector<BlockSource> sources;

  /// Adds a block of `header` and the ids of `count` consecutive blocks, from position `first` on.
  void add_list(BlockKind kind, std::initializer_list<Word> header, Index first, Index count) {
    sources.push_back({std::ssize(lists), static_cast<int>(std::ssize(header) + count), kind});
    lists.insert(lists.end(), header);
    for (Index child = first; child < first + count; ++child) {
      lists.push_back(BlockId::of(sources[child].kind, static_cast<Word>(child)).bits);
    }
  }

  void add_item(Word handle, Index first_word, Index words) {
    const Index bytes = words * Index{sizeof(Word)};
    const ItemTree tree(bytes);
    Index below = std::ssize(sources);
    for (Index word = 0; word < words; word += block_words) {
      sources.push_back(
          {first_word + word, static_cast<int>(std::min<Index>(block_words, words - word)), BlockKind::data});
    }
    for (int level = 0; level < tree.depth; below += tree.blocks_on(level++)) {
      for (Index child = 0; child < tree.blocks_on(level); child += block_words) {
        add_list(BlockKind::node, {}, below + child,
                 std::min<Index>(block_words, tree.blocks_on(level) - child));
      }
    }
    add_list(
        BlockKind::head,
        {handle, static_cast<Word>(tree.depth), static_cast<Word>(bytes), static_cast<Word>(bytes >> 32)},
        below, tree.blocks_on(tree.depth));
  }
};

}  // namespace

Upload::Upload(const ExecutionSpace& space, std::span<const Index> offsets, Index row_bytes) {
  const Index row_words = row_bytes / Index{sizeof(Word)};
  Packing packing;
  for (std::size_t item = 0; item + 1 < offsets.size(); ++item) {
    packing.add_item(static_cast<Word>(item), offsets[item] * row_words,
                     (offsets[item + 1] - offsets[item]) * row_words);
  }
  lists = upload(space, "crunch::pool::lists", packing.lists);
  sources = upload(space, "crunch::pool::sources", packing.sources);
  reservation = allocate<Word>(space, "crunch::pool::reservation", 1);
}

}  // namespace crunch
