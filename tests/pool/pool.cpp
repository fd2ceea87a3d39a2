#include "crunch/pool/detail/pool.hpp"

#include <doctest/doctest.h>

#include <deque>
#include <map>
#include <numeric>

#include "crunch/team/detail/batch.hpp"
#include "crunch/team/detail/elementwise.hpp"
#include "team/samples.hpp"

namespace crunch::test {
namespace {

/// Copies an item out, followed by the handle and the size that its head records.
struct ReadBack {
  PoolView pool;
  Word handle;
  Index words;
  Word* out;

  CRUNCH_INLINE void operator()(const Offsets<1>& at) const {
    const PooledItem item = pool.item(handle);
    const Word trailer = at[0] == words ? item.field(Head::handle) : static_cast<Word>(item.bytes());
    out[at[0]] = at[0] < words ? *item.address<Word>(at[0]) : trailer;
  }
};

/// On a host back end the two are one.
std::array<ExecutionSpace, 2> two_instances() {
#ifdef KOKKOS_ENABLE_CUDA
  const auto instances = Kokkos::Experimental::partition_space(ExecutionSpace(), 1, 1);
  return {instances[0], instances[1]};
#else
  return {};
#endif
}

/// Drives a pool, and beside it a map from handle to contents.
class PoolAndModel {
 public:
  PoolAndModel(Index blocks, const Machine& machine, Word first_count)
      : capacity_(blocks), pool_(spaces_[0], blocks, machine, first_count), next_handle_(first_count) {}

  bool admit(Random& random, const Shape& word_counts) {
    std::vector<Index> offsets(word_counts.size() + 1, 3);
    std::inclusive_scan(word_counts.begin(), word_counts.end(), offsets.begin() + 1, std::plus{}, Index{3});
    std::vector<Word> payload(offsets.back());
    for (Word& word : payload) word = static_cast<Word>(random.between(0, UINT32_MAX));
    const ExecutionSpace& space = spaces_[random.between(0, 1)];
    const auto& [items, values] = in_flight_.emplace_back(Upload(space, offsets, sizeof(Word)),
                                                          upload(space, "test::payload", payload));

    const bool fits = items.blocks <= capacity_ - used_blocks();
    REQUIRE(pool_.admit(space, items, values.data(), next_handle_) == fits);
    for (std::size_t i = 0; fits && i < word_counts.size(); ++i) {
      model_[next_handle_++] = {payload.begin() + offsets[i], payload.begin() + offsets[i + 1]};
    }
    return fits;
  }

  /// Checks the contents of about a `share` of the items, and releases them.
  void release(Random& random, double share) {
    for (const ExecutionSpace& space : spaces_) space.fence();
    in_flight_.clear();
    std::vector<BlockPool::Held> held;
    std::erase_if(model_, [&](const auto& entry) {
      // An old item must leave before its handle comes round again.
      if (random.unit() >= share && next_handle_ - entry.first < pool_.handle_count() / 4) return false;
      check_contents(entry.first, entry.second);
      held.push_back({entry.first, std::ssize(entry.second) * Index{sizeof(Word)}});
      return true;
    });
    pool_.release(spaces_[random.between(0, 1)], held);
    REQUIRE(pool_.free_blocks() == capacity_ - used_blocks());
  }

  void check_all_free() const {
    std::vector<Word> ids = pool_.free_ids(spaces_[0]);
    std::sort(ids.begin(), ids.end());
    std::vector<Word> all(capacity_);
    std::iota(all.begin(), all.end(), 0);
    CHECK(ids == all);
  }

 private:
  [[nodiscard]] Index used_blocks() const {
    Index used = 0;
    for (const auto& entry : model_) {
      Index level = ceil_div(std::ssize(entry.second), 128);
      for (used += 1 + level; level > 124; used += level) level = ceil_div(level, 128);
    }
    return used;
  }

  void check_contents(Word handle, std::vector<Word> expected) const {
    const Index words = std::ssize(expected);
    expected.insert(expected.end(), {handle, static_cast<Word>(4 * words)});
    const auto out = allocate<Word>(spaces_[0], "test::read_back", words + 2);
    launch_elementwise("test::read_back", spaces_[0], coordinates<1>({words + 2}),
                       ReadBack{pool_.view(), handle, words, out.data()});
    REQUIRE(download(spaces_[0], out.data(), words + 2) == expected);
  }

  std::array<ExecutionSpace, 2> spaces_ = two_instances();
  Index capacity_;
  BlockPool pool_;
  Word next_handle_;
  std::map<Word, std::vector<Word>> model_;
  std::deque<std::pair<Upload, Buffer<Word>>> in_flight_;
};

}  // namespace

TEST_CASE("the pool agrees with its model while it fills up and its ring and counters wrap") {
  for (const Machine& machine : machines()) {
    Random random(15);
    PoolAndModel pool(700, machine, UINT32_MAX - 50);
    int refusals = 0;
    for (int round = 0; round < 40; ++round) {
      for (int upload = 0; upload < 3; ++upload) {
        Shape word_counts(random.between(0, 5));
        for (Index& words : word_counts) words = random.log_between(1, 40000) - 1;
        refusals += pool.admit(random, word_counts) ? 0 : 1;
      }
      pool.release(random, 0.25);
    }
    CHECK(refusals > 0);
    pool.release(random, 1);
    pool.check_all_free();
  }
}

TEST_CASE("items at the edges of each depth of nodes come back whole, and leave every block free") {
  for (const Machine& machine : machines()) {
    Random random(16);
    PoolAndModel pool(17000, machine, 0);
    constexpr Index direct = Index{Head::max_ids} * block_words;
    CHECK(pool.admit(random, {0, 1, 128, 129, direct, direct + 1, 3 * 128 * 128 + 5}));
    CHECK(pool.admit(random, {direct * block_words + 1}));
    pool.release(random, 1);
    pool.check_all_free();
  }
}

TEST_CASE("a pool takes an upload that fills it exactly, and then no other") {
  Random random(17);
  PoolAndModel pool(8, this_machine(), 5);
  CHECK(pool.admit(random, {7 * block_words}));
  CHECK_FALSE(pool.admit(random, {0}));
  pool.release(random, 1);
  pool.check_all_free();
}

}  // namespace crunch::test
