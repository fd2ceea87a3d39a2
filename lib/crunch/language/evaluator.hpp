#pragma once

#include <set>

#include "crunch/language/builder.hpp"
#include "crunch/language/syntax.hpp"

namespace crunch::language {

/// Gives expressions their values. For an array, that adds calls to the builder's graph.
class Evaluator {
 public:
  explicit Evaluator(Builder& builder) : builder_(builder) {}

  /// Throws PlacedError.
  [[nodiscard]] Object value_of(const Expression& expression);

  std::map<std::string, Object> variables;
  /// Those that were assigned, and have not been read since.
  std::set<std::string> unread;

 private:
  using Parts = std::span<const Expression>;

  [[nodiscard]] Object unplaced_value_of(const Expression& expression);
  [[nodiscard]] Object named(const std::string& name);
  [[nodiscard]] Object signed_value(const std::string& symbol, const Object& operand);

  /// These take what they use from the front of `parts`.
  [[nodiscard]] Object head_of(Parts& parts);
  [[nodiscard]] Object continued(const Object& object, Parts& parts);

  [[nodiscard]] Object attribute_of(const Object& object, const std::string& name);
  [[nodiscard]] Object called(const Expression& name, const std::string& module, const Expression& call,
                              const Object* self);

  Builder& builder_;
};

}  // namespace crunch::language
