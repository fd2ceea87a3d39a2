#include "engine/session/batched_calls.hpp"

#include <algorithm>

#include "base/sys/parse.hpp"
#include "engine/language/array_manipulation.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/matrix_product.hpp"

namespace crunch::session {
namespace {

using language::Array;
using language::Object;
using Batches = std::vector<std::optional<Array>>;

/// How a function takes a batch.
struct Form {
  enum class Kind {
    /// Its operands broadcast.
    elementwise,
    /// It works along `axis` or `axes` of one operand, or along all of them for None.
    along_axes,
    /// It takes any earlier axes of one operand for a batch.
    of_last_axes,
    product,
    reshape,
  };

  Kind kind;
  /// The parameter of that one operand.
  std::string operand{};
};

const std::map<std::string, Form>& forms() {
  static const auto all = [] {
    using enum Form::Kind;
    std::map<std::string, Form> by_name;
    const auto add = [&](const Form& form, std::string_view names) {
      for (const std::string_view name : split(names, ' ')) by_name.emplace(name, form);
    };
    for (const language::Chapter& chapter : {language::elementwise_chapter(), language::formulas_chapter()}) {
      for (const language::Definition& function : chapter.definitions) add({elementwise}, function.name());
    }
    add({elementwise}, "array astype complex isclose scipy.special.expit scipy.special.xlogy");
    add({along_axes, "a"},
        "all amax amin any argmax argmin argsort count_nonzero cumprod cumsum diff fft fft2 fftn ifft ifft2 "
        "ifftn "
        "irfft irfft2 irfftn max mean median min nanmax nanmean nanmedian nanmin nanpercentile nanstd nansum "
        "nanvar "
        "percentile prod ptp quantile rfft rfft2 rfftn scipy.stats.kurtosis scipy.stats.skew "
        "scipy.stats.zscore "
        "sort std sum var");
    add({along_axes, "x"},
        "dct decimate fftshift filtfilt hilbert idct ifftshift lfilter norm periodogram resample_poly "
        "savgol_filter sosfilt sosfiltfilt spectrogram stft welch");
    add({along_axes, "input"},
        "convolve1d correlate1d gaussian_filter gaussian_filter1d maximum_filter median_filter "
        "minimum_filter "
        "scipy.ndimage.convolve scipy.ndimage.correlate uniform_filter uniform_filter1d");
    add({along_axes, "data"}, "detrend");
    add({along_axes, "p"}, "unwrap");
    add({of_last_axes, "a"}, "cholesky det eigh eigvalsh inv slogdet svd");
    add({of_last_axes, "weights"}, "bincount");
    add({product}, "dot matmul");
    add({reshape, "a"}, "reshape");
    return by_name;
  }();
  return all;
}

[[noreturn]] void refuse_batch() { throw InputError("this call has no form for a batch"); }

/// With new axes of length 1 after the first, until the others are as many as `rank`.
Array with_rank_of_rounds(Array batch, int rank) {
  while (batch.rank() <= rank) batch = language::expanded(batch, 1);
  return batch;
}

language::CallArguments with_batches(language::CallArguments arguments, const Batches& batches,
                                     int rank = 0) {
  for (std::size_t i = 0; i < batches.size(); ++i) {
    if (batches[i]) arguments[i].second = with_rank_of_rounds(*batches[i], rank);
  }
  return arguments;
}

/// The result may have further axes of length 1.
Array batched_product(language::Builder& builder, const Loops::Call& call, const Batches& batches) {
  if (call.arguments.size() != 2 || !call.arguments[1].first.empty()) refuse_batch();
  const Array a = builder.array_of(call.arguments[0].second);
  const Array b = builder.array_of(call.arguments[1].second);
  if (a.rank() < 1 || a.rank() > 2 || b.rank() < 1 || b.rank() > 2) refuse_batch();
  const Array left = batches[0].value_or(a);
  const Array right = batches[1].value_or(b);
  if (!batches[1]) return language::product(left, right);
  return language::product(a.rank() == 1 ? language::expanded(left, -2) : left,
                           b.rank() == 1 ? language::expanded(right, -1) : right);
}

/// `axes` names some of the `rank` axes of one round. These are the same axes in a batch.
Object axes_in_batch(const Object& axes, int rank, bool is_one) {
  if (axes.is_number()) return language::axis_within(axes.integer(), rank) + 1;
  Shape later = axes.is_none() ? language::all_axes(rank) : axes.integers();
  for (Index& axis : later) axis = language::axis_within(axis, rank) + 1;
  return is_one && later.size() == 1 ? Object(later[0]) : Object::of_shape(later);
}

Object along_later_axes(const language::Definition& function, language::Given given, const Form& form,
                        const Array& batch) {
  const std::string name = given.arguments.contains("axis") ? "axis" : "axes";
  for (const auto& [parameter, value] : given.arguments) {
    // These would broadcast against the operand, add an axis in front, or decide which axes None means.
    const bool is_troublesome = parameter == "where" || parameter == "q" || parameter == "zi" ||
                                parameter == "prepend" || parameter == "append" || parameter == "initial" ||
                                (parameter == "weights" && form.operand == "a");
    if (is_troublesome && !value.is_none() && !value.is_number()) refuse_batch();
    if (parameter == "s" && !value.is_none() && given[name].is_none()) refuse_batch();
  }
  given.arguments[name] = axes_in_batch(given[name], batch.rank() - 1, name == "axis");
  given.left_out.erase(name);
  given.arguments[form.operand] = batch;
  return function.body(given);
}

Object of_one_batch(language::Builder& builder, const Loops::Call& call, const Batches& batches,
                    const Form& form) {
  language::Given given = language::given_to(builder, *call.function, call.arguments);
  const Object operand =
      language::given_to(builder, *call.function, with_batches(call.arguments, batches))[form.operand];
  const bool is_batch = operand.is_array() && operand.array.rank() > given.array(form.operand).rank();
  if (!is_batch || std::ranges::count_if(batches, &std::optional<Array>::has_value) != 1) refuse_batch();
  if (form.kind == Form::Kind::along_axes)
    return along_later_axes(*call.function, given, form, operand.array);
  given.arguments[form.operand] = operand;
  return call.function->body(given);
}

Array batched_reshape(language::Builder& builder, const Loops::Call& call, const Batches& batches,
                      const Shape& shape) {
  if (!batches[0] || !language::given_to(builder, *call.function, call.arguments).left_out.contains("order"))
    refuse_batch();
  return language::reshaped(batches[0].value(), shape);
}

/// NumPy puts the axes of several arrays of places first, if a slice stands between them.
Array batched_subscript(const Object& key, const Batches& batches) {
  const Object& places =
      key.sort == Object::Sort::tuple && !key.is_list && key.items.size() == 1 ? key.items[0] : key;
  if (!batches[0] || batches[1] || !places.is_array()) refuse_batch();
  return language::subscripted(batches[0].value(),
                               Object::tuple({Object(Object::Sort::slice, {{}, {}, {}}), places}));
}

}  // namespace

bool has_batched_form(const Loops::Call& call) {
  return call.function == nullptr || forms().contains(call.function->name());
}

bool takes_coefficients(const Loops::Call& call) {
  const auto found = call.function != nullptr ? forms().find(call.function->name()) : forms().end();
  return found != forms().end() && (found->second.operand == "x" || found->second.operand == "input");
}

Object batched_call(language::Builder& builder, const Loops::Call& call, const Batches& batches,
                    const Shape& shape) {
  const int rank = static_cast<int>(shape.size()) - 1;
  if (call.symbol == "[]") return batched_subscript(call.arguments[1].second, batches);
  if (call.symbol == "@") return language::reshaped(batched_product(builder, call, batches), shape);
  if (call.function == nullptr) {
    const language::CallArguments operands = with_batches(call.arguments, batches, rank);
    return language::operate(builder, call.symbol, operands[0].second, operands[1].second);
  }
  const Form& form = forms().at(call.function->name());
  if (form.kind == Form::Kind::product)
    return language::reshaped(batched_product(builder, call, batches), shape);
  if (form.kind == Form::Kind::reshape) return batched_reshape(builder, call, batches, shape);
  if (call.function->name() == "where" && call.arguments.size() == 1) refuse_batch();
  if (form.kind != Form::Kind::elementwise) return of_one_batch(builder, call, batches, form);
  return language::call_function(builder, *call.function, with_batches(call.arguments, batches, rank));
}

}  // namespace crunch::session
