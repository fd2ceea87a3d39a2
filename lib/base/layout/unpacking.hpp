#pragma once

#include <algorithm>
#include <cstddef>

#include "base/layout/element.hpp"

namespace crunch {

/// A stored value that means "nothing was recorded here", or beyond which all values mean that.
struct GapMark {
  bool present = false;
  bool replaced = false;
  double replacement = 0;
  /// The element as stored, so that 64-bit integers compare exactly.
  std::byte stored[16]{};
};

/// How a dataset's stored elements become its values. Gaps are found before the scale and offset apply.
struct Unpacking {
  static constexpr int most_missing = 16;

  Element element{};
  double scale = 1;
  double offset = 0;
  /// The `_FillValue` attribute or netCDF's default for it, and the dataset's own fill value.
  GapMark marks[2]{};
  /// The values of the `missing_value` attribute.
  GapMark missing[most_missing]{};
  /// The least and the greatest real element that is not a gap.
  GapMark valid_min{};
  GapMark valid_max{};

  /// Whether the stored numbers are the values. Some may still be counted as gaps.
  [[nodiscard]] bool keeps_numbers() const {
    return scale == 1 && offset == 0 && !has_mark([](const GapMark& mark) { return mark.replaced; });
  }

  [[nodiscard]] bool is_plain() const {
    return scale == 1 && offset == 0 && !has_mark([](const GapMark&) { return true; });
  }

  template <class Test>
  [[nodiscard]] bool has_mark(const Test& test) const {
    const auto passes = [&](const GapMark& mark) { return mark.present && test(mark); };
    return std::ranges::any_of(marks, passes) || std::ranges::any_of(missing, passes) || passes(valid_min) ||
           passes(valid_max);
  }
};

/// Applies an Unpacking to elements whose numbers have the type `S`, on the host or on the device.
template <class S>
class Unpacker {
 public:
  explicit Unpacker(const Unpacking& unpacking)
      : is_complex_(unpacking.element.is_complex), scale_(unpacking.scale), offset_(unpacking.offset) {
    for (const GapMark& mark : unpacking.marks) add(mark, Relation::equal);
    for (const GapMark& mark : unpacking.missing) add(mark, Relation::equal);
    add(unpacking.valid_min, Relation::below);
    add(unpacking.valid_max, Relation::above);
  }

  /// Writes the parts of one element to `out`, and returns whether it is a gap.
  template <class R>
  CRUNCH_INLINE bool operator()(const S* in, R* out) const {
    bool gap = false;
    double re = static_cast<double>(value_of(in[0])) * scale_ + offset_;
    double im = is_complex_ ? static_cast<double>(value_of(in[1])) * scale_ : 0;
    for (int i = 0; i < rule_count_; ++i) {
      const Rule& rule = rules_[i];
      if (!applies(rule, in)) continue;
      gap = true;
      if (rule.replaces) re = im = rule.replacement;
    }
    out[0] = static_cast<R>(re);
    if (is_complex_) out[1] = static_cast<R>(im);
    return gap;
  }

 private:
  enum class Relation : char { equal, below, above };

  /// An element that stands in this relation to the mark is a gap.
  struct Rule {
    double replacement;
    S mark[2];
    Relation relation;
    bool replaces;
  };

  void add(const GapMark& mark, Relation relation) {
    if (!mark.present) return;
    Rule& rule = rules_[rule_count_++];
    rule = {mark.replacement, {}, relation, mark.replaced};
    std::memcpy(rule.mark, mark.stored, sizeof rule.mark);
  }

  CRUNCH_INLINE bool applies(const Rule& rule, const S* in) const {
    if (rule.relation == Relation::below) return value_of(in[0]) < value_of(rule.mark[0]);
    if (rule.relation == Relation::above) return value_of(in[0]) > value_of(rule.mark[0]);
    return same(in[0], rule.mark[0]) && (!is_complex_ || same(in[1], rule.mark[1]));
  }

  /// NaN is a common mark, and equals nothing.
  static CRUNCH_INLINE bool same(S a, S b) {
    const auto x = value_of(a);
    const auto y = value_of(b);
    return x == y || (x != x && y != y);
  }

  bool is_complex_;
  double scale_;
  double offset_;
  int rule_count_ = 0;
  Rule rules_[Unpacking::most_missing + 4]{};
};

}  // namespace crunch
