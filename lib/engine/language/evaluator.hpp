#pragma once

#include "engine/language/modules.hpp"
#include "engine/language/variables.hpp"

namespace crunch::language {

/// Runs `step`, and gives its error this `place` unless it has one.
template <class Step>
auto at_place(std::size_t place, const Step& step) try {
  return step();
} catch (const PlacedError&) {
  throw;
} catch (const InputError& error) {
  throw PlacedError(place, error.what());
}

/// Gives expressions their values. For an array, that adds calls to the builder's graph.
class Evaluator {
 public:
  explicit Evaluator(Builder& builder) : builder_(builder) {}

  /// Throws PlacedError.
  [[nodiscard]] Object value_of(const Expression& expression);

  Variables variables;
  Imports imports;

 private:
  using Parts = std::span<const Expression>;

  [[nodiscard]] Object unplaced_value_of(const Expression& expression);

  /// These take what they use from the front of `parts`.
  [[nodiscard]] Object head_of(Parts& parts);
  [[nodiscard]] Object continued(const Object& object, Parts& parts);

  [[nodiscard]] Object attribute_of(const Object& object, const std::string& name);
  [[nodiscard]] CallArguments arguments_of(const Expression& call);
  [[nodiscard]] Object function_result(const std::string& path, const Expression& call);
  [[nodiscard]] Object method_result(const Object& self, const std::string& name, const Expression& call);

  Builder& builder_;
};

}  // namespace crunch::language
