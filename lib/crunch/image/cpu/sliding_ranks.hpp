#pragma once

// Any rank among many elements, in a time that grows only with the rows of the footprint. The words of a box
// are sorted once, and each then stands for one bit: its place in that order. A footprint is a set of such
// bits. A step along a row clears one and sets another, and the result lies near the one before.

#include <algorithm>
#include <numeric>
#include <span>

#include "crunch/image/detail/methods.hpp"

namespace crunch::detail {

/// A set of places, and a finger that stays near the last one that was asked for.
class PlaceSet {
 public:
  PlaceSet(std::uint64_t* words, int places) : words_(words) { std::fill_n(words, ceil_div(places, 64), 0); }

  void insert(unsigned place) {
    words_[place / 64] |= std::uint64_t{1} << place % 64;
    below_ += place / 64 < finger_ ? 1 : 0;
  }

  void erase(unsigned place) {
    words_[place / 64] &= ~(std::uint64_t{1} << place % 64);
    below_ -= place / 64 < finger_ ? 1 : 0;
  }

  [[nodiscard]] unsigned ranked(int rank) {
    while (below_ > rank) below_ -= std::popcount(words_[--finger_]);
    while (below_ + std::popcount(words_[finger_]) <= rank) below_ += std::popcount(words_[finger_++]);
    std::uint64_t word = words_[finger_];
    for (int i = below_; i < rank; ++i) word &= word - 1;
    return finger_ * 64 + std::countr_zero(word);
  }

 private:
  std::uint64_t* words_;
  unsigned finger_ = 0;
  /// The members in the words before the finger.
  int below_ = 0;
};

template <class Key>
struct SlidingRanks {
  using Coding = Keys<Key>;
  static constexpr int depth = 1;

  struct Entry {
    Key key;
    int index;
  };
  static_assert(2 * sizeof(Entry) + 1 <= sliding_bytes(sizeof(Key)));

  /// The words that lie a step apart are a line, which no footprint leaves.
  static void compute(const TilePass& pass, const Term* terms, Key* words, int box_words, std::byte* work) {
    const Index step = pass.step.value();
    const auto length = static_cast<int>(box_words / step);
    auto* const entries = reinterpret_cast<Entry*>(work);
    // Once the sort is done with these, their indices lead back from each word to its place.
    Entry* const places = entries + length;
    for (Index line = 0; line < step; ++line) {
      for (int i = 0; i < length; ++i) entries[i] = {words[line + i * step], i};
      sort(entries, places, length);
      for (int place = 0; place < length; ++place) places[entries[place].index].index = place;
      PlaceSet footprint(reinterpret_cast<std::uint64_t*>(places + length), length);
      slide(pass, terms, places, footprint,
            [&](int i, unsigned place) { words[pass.to + line + i * step] = entries[place].key; });
    }
  }

  template <class Put>
  static void slide(const TilePass pass, const Term* terms, const Entry* places, PlaceSet footprint,
                    const Put& put) {
    const auto first_of = [&](int t) { return places + pass.step.divide(terms[t].offset).quotient; };
    for (int t = 0; t < pass.singles; ++t) footprint.insert(first_of(t)->index);
    put(0, footprint.ranked(pass.rank));
    const int outputs = pass.count / pass.step.value();
    for (int i = 1; i < outputs; ++i) {
      // All leave first, since a row may gain the word that the next one loses.
      for (int t = 0; t < pass.singles; t += terms[t].second) footprint.erase(first_of(t)[i - 1].index);
      for (int t = 0; t < pass.singles; t += terms[t].second)
        footprint.insert(first_of(t)[i - 1 + terms[t].second].index);
      put(i, footprint.ranked(pass.rank));
    }
  }

  /// By one byte after another, the lowest first. An even number of passes ends where it began.
  static void sort(Entry* from, Entry* to, int count) {
    for (int shift = 0; shift < Coding::bits; shift += 8, std::swap(from, to)) {
      const auto digit = [&](const Entry& entry) { return (entry.key ^ ~Coding::largest) >> shift & 0xff; };
      int starts[256]{};
      for (const Entry& entry : std::span(from, count)) ++starts[digit(entry)];
      std::exclusive_scan(starts, starts + 256, starts, 0);
      for (const Entry& entry : std::span(from, count)) to[starts[digit(entry)]++] = entry;
    }
  }
};

}  // namespace crunch::detail
