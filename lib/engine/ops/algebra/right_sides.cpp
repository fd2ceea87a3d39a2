#include "engine/ops/algebra/right_sides.hpp"

namespace crunch::ops {
namespace {

/// Whether B suits A if each of its items has so many `axes`, of which `rows` runs along A's rows.
bool suits(const Items& a, const Value& b, Index axes, Index rows) {
  return std::ssize(b.shape) >= axes && b.shape.end()[rows] == a.extent(0) &&
         broadcast(a.batch(), {b.shape.begin(), b.shape.end() - axes});
}

/// NumPy 1 takes a B with fewer axes than A for vectors, and NumPy 2 only one with a single axis.
bool holds_vectors(const Items& a, const Value& b, bool column_major, const Messages& messages) {
  if (b.shape.size() >= a.shape.size()) return false;
  const bool suits_as_vectors = suits(a, b, 1, -1);
  const bool suits_as_matrices = suits(a, b, 2, column_major ? -1 : -2);
  if (suits_as_vectors && suits_as_matrices) {
    throw InputError(b.description() + ", which suits " + a.name +
                     " both as vectors and as matrices; say which with " + messages.option("vectors") +
                     " or " + messages.option("matrices"));
  }
  return suits_as_vectors || !suits_as_matrices;
}

}  // namespace

Items right_hand_sides(const Items& a, const Value& value, std::optional<bool> said, bool column_major,
                       Messages& messages) {
  const bool vectors = said ? *said : holds_vectors(a, value, column_major, messages);
  Items b = vectors ? vectors_of(value, messages) : matrices_of(value, {-2, -1}, column_major, messages);
  if (b.extent(0) == a.extent(0)) return b;
  const std::string n = std::to_string(a.extent(0));
  throw InputError(a.description() + ", so " + b.name + " must hold " +
                   (vectors ? "vectors of length " + n : "matrices of " + n + " rows") + "; its shape is " +
                   to_string(b.shape) +
                   (vectors ? "" : "; with " + messages.option("vectors") + ", its last axis holds vectors"));
}

}  // namespace crunch::ops
