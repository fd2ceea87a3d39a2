// Operands are multiplied from the left. Each pair is one batched matrix product: the labels that are needed
// later and that both have are its batch, those of only one are its rows or columns, and the rest are summed.

#include <fmt/core.h>

#include <algorithm>

#include "base/sys/parse.hpp"
#include "engine/language/alignment.hpp"
#include "engine/language/array_manipulation.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/matrix_product.hpp"
#include "engine/language/reductions.hpp"

namespace crunch::language {
namespace {

/// An array with a label for each axis. The axes of an ellipsis have the labels 1, 2, ..., from the last.
struct Labelled {
  Array array;
  std::string labels;
};

bool has_label(const std::string& labels, char label) { return labels.find(label) != std::string::npos; }

template <class Test>
std::string labels_where(std::string labels, const Test& test) {
  std::erase_if(labels, [&](char label) { return !test(label); });
  return labels;
}

std::string spelt_out(std::string labels, Index ellipsis_axes) {
  const std::size_t dots = labels.find("...");
  if (dots != std::string::npos) labels.erase(dots, 3);
  if (!std::ranges::all_of(labels, [](unsigned char label) { return std::isalpha(label) != 0; })) {
    throw InputError("the subscripts of einsum are letters, with at most one ... for each operand");
  }
  for (char label = 1; dots != std::string::npos && label <= ellipsis_axes; ++label)
    labels.insert(dots, 1, label);
  return labels;
}

/// Takes the diagonal along repeated labels, and sums over those that are not `needed`.
Labelled simplified(Labelled term, const std::string& needed) {
  for (Index axis = 0; axis < std::ssize(term.labels); ++axis) {
    const char label = term.labels[axis];
    const auto twin = static_cast<Index>(term.labels.rfind(label));
    if (twin == axis) continue;
    if (term.array.extent(axis) != term.array.extent(twin))
      throw InputError(fmt::format("the axes of '{}' differ in length", label));
    term.array = diagonal(term.array, 0, axis, twin);
    term.labels.erase(twin, 1).erase(axis--, 1).push_back(label);
  }
  Over over;
  for (int axis = 0; axis < std::ssize(term.labels); ++axis) {
    if (!has_label(needed, term.labels[axis])) over.axes.push_back(axis);
  }
  const Type type = arithmetic_type(*term.array.builder, term.array.type);
  return {over.axes.empty() ? term.array : converted(sum(term.array, over), type),
          labels_where(term.labels, [&](char label) { return has_label(needed, label); })};
}

/// With its axes in the order of `labels`, and one of length 1 for each that it lacks.
Array arranged(Labelled term, const std::string& labels) {
  Shape order;
  for (const char label : labels) {
    if (!has_label(term.labels, label)) term = {expanded(term.array, -1), term.labels + label};
    order.push_back(static_cast<Index>(term.labels.find(label)));
  }
  return transposed(term.array, order);
}

Labelled contracted(const Labelled& a, const Labelled& b, const std::string& needed) {
  const std::string batch = labels_where(
      a.labels, [&](char label) { return has_label(b.labels, label) && has_label(needed, label); });
  const std::string inner = labels_where(
      a.labels, [&](char label) { return has_label(b.labels, label) && !has_label(needed, label); });
  const std::string rows = labels_where(a.labels, [&](char label) { return !has_label(b.labels, label); });
  const std::string columns = labels_where(b.labels, [&](char label) { return !has_label(a.labels, label); });
  const std::string all = batch + rows + columns + inner;
  const auto extents = [](const Labelled& term, const std::string& labels) {
    Shape shape;
    for (const char label : labels) shape.push_back(term.array.shape()[term.labels.find(label)]);
    return shape;
  };
  if (inner.empty() || (rows + columns).empty() || extents(a, inner) != extents(b, inner)) {
    return simplified({arranged(a, all) * arranged(b, all), all}, needed);
  }
  const auto as_matrices = [&](const Labelled& term, const std::string& down, const std::string& across) {
    Shape shape = extents(term, batch);
    shape.insert(shape.end(), {element_count(extents(term, down)), element_count(extents(term, across))});
    return reshaped(arranged(term, batch + down + across), shape);
  };
  const Array matrices = product(as_matrices(a, rows, inner), as_matrices(b, inner, columns));
  Shape shape(matrices.shape().begin(), matrices.shape().end() - 2);
  for (const Shape& more : {extents(a, rows), extents(b, columns)})
    shape.insert(shape.end(), more.begin(), more.end());
  return {reshaped(matrices, shape), batch + rows + columns};
}

/// Labels that stand at the same place from the end are paired as by broadcasting, so `ij,ij` is checked as a
/// product of elements is. Any other pairing is the program's own.
void require_aligned_terms(const Labelled& a, const Labelled& b) {
  std::vector<AxisPair> pairs;
  for (int axis = 0; axis < a.array.rank(); ++axis) {
    const std::size_t found = b.labels.find(a.labels[axis]);
    if (found == std::string::npos) continue;
    const auto other = static_cast<int>(found);
    pairs.push_back({axis, other, a.array.rank() - axis == b.array.rank() - other});
  }
  require_aligned(a.array, b.array, pairs);
  if (a.labels == b.labels) return;
  for (const Labelled* term : {&a, &b}) {
    if (term->array.rank() >= 2) require_known_layout(term->array);
  }
}

/// Without an arrow: the ellipsis, and then the letters that stand once, in the order of the alphabet.
std::string implicit_labels(const std::string& all, Index ellipsis_axes) {
  std::string once =
      labels_where(all, [&](char label) { return label >= 'A' && std::ranges::count(all, label) == 1; });
  std::ranges::sort(once);
  return spelt_out("..." + once, ellipsis_axes);
}

}  // namespace

Array einsum(const std::string& subscripts, const std::vector<Array>& operands) {
  const std::string text = labels_where(subscripts, [](char letter) { return letter != ' '; });
  const std::size_t arrow = text.find("->");
  const auto lists = split(std::string_view(text).substr(0, arrow), ',');
  if (lists.size() != operands.size())
    throw InputError(
        fmt::format("the subscripts are for {} operands, not {}", lists.size(), operands.size()));
  std::vector<Labelled> terms;
  std::string all;
  Index ellipsis_axes = 0;
  for (std::size_t i = 0; i < lists.size(); ++i) {
    const Index further = operands[i].rank() - std::ssize(spelt_out(std::string(lists[i]), 0));
    all += terms.emplace_back(Labelled{operands[i], spelt_out(std::string(lists[i]), further)}).labels;
    if (std::ssize(terms.back().labels) != operands[i].rank()) {
      throw InputError(fmt::format("the subscripts '{}' don't suit the shape {}", lists[i],
                                   to_string(operands[i].shape())));
    }
    ellipsis_axes = std::max(ellipsis_axes, further);
  }
  const std::string wanted = arrow == std::string::npos ? implicit_labels(all, ellipsis_axes)
                                                        : spelt_out(text.substr(arrow + 2), ellipsis_axes);
  if (!std::ranges::all_of(
          wanted,
          [&](char label) { return has_label(all, label) && std::ranges::count(wanted, label) == 1; }) ||
      (ellipsis_axes > 0 && !has_label(wanted, 1))) {
    throw InputError("the result's subscripts must differ, be among the operands', and keep their ...");
  }
  const auto needed_from = [&](std::size_t first) {
    std::string labels = wanted;
    for (std::size_t i = first; i < terms.size(); ++i) labels += terms[i].labels;
    return labels;
  };
  const Type common = common_type(*operands[0].builder, {operands.begin(), operands.end()});
  for (std::size_t i = 0; i < terms.size(); ++i) {
    for (std::size_t later = i + 1; later < terms.size(); ++later)
      require_aligned_terms(terms[i], terms[later]);
    // The steps below put the axes in orders of their own.
    terms[i].array.arrangement = Arrangement::bare;
    // An operand may be summed before it meets the others, and must then not wrap in a narrower type.
    if (!terms[i].array.type.is_floating()) terms[i].array = converted(terms[i].array, common);
  }
  Labelled result = simplified(terms[0], needed_from(1));
  for (std::size_t i = 1; i < terms.size(); ++i) {
    result = contracted(result, simplified(terms[i], needed_from(i + 1) + result.labels), needed_from(i + 1));
  }
  result.array.arrangement =
      std::max(Arrangement::transposed, std::ranges::min(operands, {}, &Array::arrangement).arrangement);
  return arranged(result, wanted);
}

}  // namespace crunch::language
