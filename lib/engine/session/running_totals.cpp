#include "engine/session/running_totals.hpp"

#include <ranges>

#include "engine/language/elementwise.hpp"
#include "engine/language/reductions.hpp"

namespace crunch::session {
namespace {

using language::Array;
using language::Object;

/// The reduction that a run of such calls amounts to.
std::optional<ops::Reduction> reduction_of(const Loops::Call& call) {
  if (call.arguments.size() != 2 || !call.arguments[1].first.empty()) return std::nullopt;
  if (call.symbol == "+" || call.symbol == "-") return ops::Reduction::sum;
  if (call.function == nullptr) return std::nullopt;
  if (call.function->signature.starts_with("maximum(")) return ops::Reduction::max;
  if (call.function->signature.starts_with("minimum(")) return ops::Reduction::min;
  return std::nullopt;
}

/// `total` after such a `call` with this `term`, in the type that it had.
Array with_term(const Array& total, const Loops::Call& call, Object term) {
  language::Builder& builder = *total.builder;
  term.array.arrangement = language::Arrangement::bare;
  const Object next = call.function != nullptr
                          ? language::call_function(builder, *call.function, {{"", total}, {"", term}})
                          : language::operate(builder, call.symbol, total, term);
  return language::converted(next.array, total.type);
}

}  // namespace

const RunningTotals::Step* RunningTotals::step_behind(const Object& object) const {
  const auto found = object.is_array() ? steps_.find(object.array.base) : steps_.end();
  return found != steps_.end() && object.array.builder->is_whole(object.array) ? &found->second : nullptr;
}

std::optional<RunningTotals::Step> RunningTotals::as_step(const Loops::Call& call) const {
  const std::optional<ops::Reduction> reduction = reduction_of(call);
  if (!reduction) return std::nullopt;
  std::optional<Step> longest;
  for (std::size_t side = 0; side < (call.symbol == "-" ? 1U : 2U); ++side) {
    const Object& total = call.arguments[side].second;
    const Object& term = call.arguments[1 - side].second;
    if (!total.is_array() || !(term.is_array() || term.is_number()) ||
        ops::broadcast(total.array.shape(), term.array.shape()) != total.array.shape())
      continue;
    const Step* const last = step_behind(total);
    const Index count = last != nullptr && reduction_of(*last->call) == reduction ? last->count + 1 : 1;
    if (!longest || count > longest->count) longest = {nullptr, side, count};
  }
  return longest;
}

std::optional<std::size_t> RunningTotals::continued_by(const Loops::Call& call) const {
  if (const std::optional<Step> step = as_step(call))
    return step->count > 1 ? std::optional(step->side) : std::nullopt;
  // `total += term` with a wider term goes back to the total's precision.
  if (call.arguments.size() != 2 || call.arguments[1].second.sort != Object::Sort::data_type ||
      call.function == nullptr || call.function->name() != "astype")
    return std::nullopt;
  const Step* const last = step_behind(call.arguments[0].second);
  const Type type = call.arguments[1].second.data_type();
  const bool goes_back = last != nullptr && last->before().type == type && type.is_floating() &&
                         type.is_complex == call.arguments[0].second.array.is_complex();
  return goes_back ? std::optional<std::size_t>(0) : std::nullopt;
}

void RunningTotals::note(const std::shared_ptr<const Loops::Call>& call, const Object& result) {
  if (!result.is_array()) return;
  if (const std::optional<Step> step = as_step(*call)) {
    if (result.array.base > call->arguments[step->side].second.array.base)
      steps_.try_emplace(result.array.base, Step{call, step->side, step->count});
  } else if (continued_by(*call)) {
    steps_.try_emplace(result.array.base, *step_behind(call->arguments[0].second));
  }
}

std::optional<Array> RunningTotals::ended(const Array& total) {
  constexpr Index fewest_steps = 16;
  const auto found = steps_.find(total.base);
  if (found == steps_.end() || !total.builder->is_whole(total)) return std::nullopt;
  const Step last = steps_.extract(found).mapped();
  if (last.count < fewest_steps) return std::nullopt;

  // The steps that look alike, the latest first: by their line, and by the call or the input behind the term.
  language::Builder& builder = *total.builder;
  std::map<std::tuple<int, std::string, std::string>, std::vector<const Step*>> alike;
  Array result = total;
  for (const Step* step = &last;
       step != nullptr && result.type == total.type && reduction_of(*step->call) == reduction_of(*last.call);
       step = step_behind(result)) {
    const graph::ValueId term = step->term().array.base;
    const auto origin = step->term().is_array() ? builder.graph().origin(term) : std::nullopt;
    alike[{step->call->line, step->call->symbol,
           origin ? builder.graph().calls()[*origin].name : std::to_string(term)}]
        .push_back(step);
    result = step->before();
  }
  const std::optional<Array> start = ended(result);
  result = language::converted(start.value_or(result), total.type).arranged_as(language::Arrangement::bare);

  bool is_shorter = start.has_value();
  std::vector<const Step*> left;
  for (auto& [key, steps] : alike) {
    std::ranges::reverse(steps);
    std::vector<Array> terms;
    for (const Step* step : steps) {
      if (step->term().is_array()) terms.push_back(step->term().array);
    }
    if (const auto batch = terms.size() == steps.size() ? loops_.batch_among(terms) : std::nullopt) {
      const Array wide = language::converted(batch->all, language::common_type(builder, {total, batch->all}));
      const Array term = language::reduced(reduction_of(*last.call).value(), wide, {{0}});
      result = with_term(result, *steps[0]->call, language::converted(term, wide.type));
      steps.erase(steps.begin() + batch->first, steps.begin() + batch->first + wide.extent(0));
      is_shorter = true;
    }
    left.insert(left.end(), steps.begin(), steps.end());
  }
  if (!is_shorter) return std::nullopt;
  for (const Step* step : left) result = with_term(result, *step->call, step->term());
  Array same = total;
  same.base = builder.computed(builder.with_axes_of(result, total));
  return same;
}

}  // namespace crunch::session
