#include "engine/language/alignment.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace crunch::language {
namespace {

/// Whether `name` is what a second axis is called that would have been called `other`, such as `channel_2`.
bool is_second_of(const std::string& name, const std::string& other) {
  return name.starts_with(other + "_") &&
         name.find_first_not_of("_0123456789", other.size()) == std::string::npos;
}

bool have_one_name(const Axis& a, const Axis& b) {
  return a.name == b.name || is_second_of(a.name, b.name) || is_second_of(b.name, a.name);
}

bool is_among_axes(const Axis& axis, const Axes& axes) {
  return std::ranges::any_of(
      axes, [&](const Axis& other) { return other.name == axis.name && other.length == axis.length; });
}

/// The coordinates that a transform makes depend on a sample rate, which the program need not have given.
bool has_stored_coordinates(const Axis& axis) { return axis.type && !axis.is_made && !axis.is_rearranged; }

/// Whether it is one axis among others of length 1, as `w[None, :]` is. The program has then placed it.
bool is_placed(const Axes& axes) {
  const auto is_new = [](const Axis& axis) { return axis.length == 1 && !axis.is_named(); };
  return axes.size() > 1 && std::ranges::count_if(axes, is_new) == std::ssize(axes) - 1;
}

std::string names_of(const Axes& axes) {
  std::string names;
  for (const Axis& axis : axes) {
    names += names.empty() ? "" : ", ";
    names += axis.merged ? names_of(*axis.merged) : axis.is_named() ? axis.name : std::to_string(axis.length);
  }
  return "(" + names + ")";
}

/// The axes of two operands.
struct Meeting {
  Builder& builder;
  Axes first;
  Axes second;
  /// Whether the program has chosen the order of the axes.
  bool is_transposed;

  void require_aligned(const AxisPair& pair) const {
    const Axis& a = first[pair.first];
    const Axis& b = second[pair.second];
    if (a.length < 2 || a.length != b.length) return;
    if (a.merged && b.merged) return require_merged_alike(*a.merged, *b.merged);
    if (!a.is_named() || !b.is_named()) return;
    const bool is_renamed = !have_one_name(a, b);
    const bool is_crossed = is_renamed && (is_among_axes(a, second) || is_among_axes(b, first));
    if (is_crossed && pair.compares_names && !is_transposed && !is_placed(first) && !is_placed(second))
      refuse_crossed(a, b);
    if (!has_stored_coordinates(a) || !has_stored_coordinates(b) || agree(a, b)) return;
    const bool is_reversed = a.has_coordinates_of(b.sliced(b.length - 1, b.length, -1));
    if (is_renamed && is_transposed && (is_crossed || !is_reversed)) return;
    if (is_crossed) refuse_crossed(a, b);
    const std::string both = a.name == b.name ? a.name : a.name + " and " + b.name;
    if (is_reversed) {
      throw Misaligned(
          fmt::format("the coordinates of {} run in opposite directions in the two operands; reverse "
                      "the second with flip(..., '{}')",
                      both, b.name));
    }
    throw Misaligned(
        fmt::format("the operands have different coordinates along {}; to pair their elements by "
                    "place all the same, wrap one in array(), or give --by-position",
                    both));
  }

  [[nodiscard]] bool agree(const Axis& a, const Axis& b) const {
    if (a.type == b.type || builder.agreeing.contains({a.type, b.type})) return true;
    return a.has_coordinates_of(b) && builder.agreeing.emplace(a.type, b.type).second;
  }

  void require_merged_alike(const Axes& a, const Axes& b) const {
    const Meeting parts{builder, a, b, is_transposed};
    if (a.size() != b.size()) return;
    for (int i = 0; i < std::ssize(a); ++i) {
      // Once merged, parts of different lengths can meet, which they never could as axes.
      if (a[i].length != b[i].length && a[i].is_named() && a[i].name != b[i].name && is_among_axes(a[i], b) &&
          !is_transposed)
        parts.refuse_crossed(a[i], b[i]);
      parts.require_aligned({i, i});
    }
  }

  [[noreturn]] void refuse_crossed(const Axis& a, const Axis& b) const {
    const char* const way_out = first.size() == second.size()
                                    ? "transpose one of them"
                                    : "reduce with keepdims=True, or place the axis as in w[:, None]";
    throw Misaligned(
        fmt::format("the axis {} of {} would be paired with the axis {} of {}; {}, or wrap one in "
                    "array() if that is meant",
                    a.name, names_of(first), b.name, names_of(second), way_out));
  }
};

/// From the last axes, leaving out the `skipped` last ones of each.
std::vector<AxisPair> broadcast_pairs(const Array& a, const Array& b, int skipped) {
  std::vector<AxisPair> pairs;
  for (int back = std::min(a.rank(), b.rank()); back > skipped; --back)
    pairs.push_back({a.rank() - back, b.rank() - back});
  return pairs;
}

}  // namespace

void require_aligned(const Array& a, const Array& b, const std::vector<AxisPair>& pairs) {
  const Arrangement most = std::max(a.arrangement, b.arrangement);
  if (most == Arrangement::bare || pairs.empty()) return;
  // For `y = x.T`, the transpose is no reason why `y - mean(y, axis=1)` should pair different axes.
  const bool is_transposed =
      most == Arrangement::transposed && (a.rank() == b.rank() || a.arrangement != b.arrangement);
  const Meeting meeting{*a.builder, a.builder->axes_of(a), a.builder->axes_of(b), is_transposed};
  for (const AxisPair& pair : pairs) meeting.require_aligned(pair);
}

void require_aligned(const std::vector<Array>& operands) {
  for (auto a = operands.begin(); a != operands.end(); ++a) {
    for (auto b = a + 1; b != operands.end(); ++b) require_aligned(*a, *b, broadcast_pairs(*a, *b, 0));
  }
}

void require_aligned_parts(const std::vector<Array>& parts, int axis) {
  const auto model = std::ranges::find_if(parts, [](const Array& part) {
    return part.arrangement != Arrangement::bare &&
           std::ranges::any_of(part.builder->axes_of(part), &Axis::is_named);
  });
  if (model == parts.end()) return;
  std::vector<AxisPair> pairs = broadcast_pairs(*model, *model, 0);
  pairs.erase(pairs.begin() + axis);
  for (auto part = model + 1; part != parts.end(); ++part) require_aligned(*model, *part, pairs);
}

void require_aligned_matrices(const Array& a, int inner, const Array& b) {
  std::vector<AxisPair> pairs = broadcast_pairs(a, b, 2);
  pairs.push_back({a.rank() + inner, std::max(b.rank() - 2, 0), false});
  require_aligned(a, b, pairs);
}

}  // namespace crunch::language
