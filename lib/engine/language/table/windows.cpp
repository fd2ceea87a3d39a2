#include "engine/language/table/windows.hpp"

#include <cmath>
#include <numeric>

#include "engine/language/function_table.hpp"
#include "engine/ops/signals/weights.hpp"

namespace crunch::language {
namespace {

/// An empty `parameter` stands for none.
Array window_called(const Given& given, const std::string& name, const std::string& parameter, Index length,
                    bool is_periodic) {
  const ops::NamedWindow window(name,
                                parameter.empty() ? std::nullopt : std::optional(given[parameter].real()));
  return window_array(given.builder, window, length, is_periodic, given.builder.made_type());
}

Definition numpy_window(const std::string& function, const std::string& name,
                        const std::string& parameter = "") {
  return {function + (parameter.empty() ? "(M)" : "(M, " + parameter + ")"),
          "The symmetric " + name + " window", [=](const Given& given) {
            return window_called(given, name, parameter, std::max<Index>(given["M"].integer(), 0), false);
          }};
}

/// The `parameter` is spelled as in a signature.
Definition scipy_window(const std::string& name, const std::string& parameter = "") {
  return {"scipy.signal.windows." + name + "(M, " + (parameter.empty() ? "" : parameter + ", ") + "sym=True)",
          "The " + name + " window, symmetric or periodic", [=](const Given& given) {
            return window_called(given, name, parameter.substr(0, parameter.find('=')), given["M"].integer(),
                                 !given["sym"].is_true());
          }};
}

Object get_window(const Given& given) {
  return window_array(given.builder, named_window(given["window"]), given["Nx"].integer(),
                      given["fftbins"].is_true(), given.builder.made_type());
}

}  // namespace

ops::NamedWindow named_window(const Object& window) {
  if (window.is_number()) return ops::NamedWindow("kaiser", window.real());
  if (window.sort == Object::Sort::text) return ops::NamedWindow(window.text);
  const std::vector<Object>& items = window.items;
  if (items.empty() || items.size() > 2 || items[0].sort != Object::Sort::text) {
    throw InputError("a window is a name such as 'hann', or a pair such as ('tukey', 0.25), not " +
                     window.describe());
  }
  return ops::NamedWindow(items[0].text, items.size() == 2 ? std::optional(items[1].real()) : std::nullopt);
}

Array window_array(Builder& builder, const ops::NamedWindow& window, Index length, bool is_periodic,
                   Type type) {
  if (require_possible({length})[0] == 0) return builder.filled({0}, type, {});
  const LazyWindow weights = is_periodic ? window.periodic(length) : window.symmetric(length);
  const std::string settings = window.text() + (is_periodic ? "" : " symmetric");
  const Array array = builder.call("get_window", ops::make_table(weights, type, settings), {})[0];
  builder.known_rows[array.base] = weights;
  return array;
}

std::optional<Array> weights_given(Builder& builder, const Object& window) {
  const bool is_listed = !window.items.empty() && window.items[0].sort != Object::Sort::text;
  if (!window.is_array() && !is_listed) return std::nullopt;
  const Array weights = builder.array_of(window);
  if (weights.rank() != 1 || weights.size() == 0 || weights.is_complex())
    throw InputError("a window is a name, or one row of real weights, and not " + Object(weights).describe());
  return weights;
}

std::optional<ops::Window> known_window(const Array& weights) {
  const Builder& builder = *weights.builder;
  if (!builder.is_whole(weights)) return std::nullopt;
  std::optional<LazyWindow> row = builder.row_in_memory ? builder.row_in_memory(weights.base) : std::nullopt;
  if (builder.known_rows.contains(weights.base)) row = builder.known_rows.at(weights.base);
  if (!row) return std::nullopt;
  // Kernels divide bins by the sum of the weights, and SciPy by its magnitude. Nor do they take NaN.
  double sum = 0;
  row->for_each_piece([&](Index /*first*/, std::span<const double> piece) {
    sum = std::reduce(piece.begin(), piece.end(), sum);
  });
  return sum >= 0 && std::isfinite(sum) ? std::optional(ops::Window(*row)) : std::nullopt;
}

Chapter windows_chapter() {
  return {
      "Windows",
      {{"get_window(window, Nx, fftbins=True)", std::string("One of ") + ops::NamedWindow::names, get_window},
       numpy_window("bartlett", "bartlett"),
       numpy_window("blackman", "blackman"),
       numpy_window("hamming", "hamming"),
       numpy_window("hanning", "hann"),
       numpy_window("kaiser", "kaiser", "beta"),
       scipy_window("bartlett"),
       scipy_window("blackman"),
       scipy_window("blackmanharris"),
       scipy_window("boxcar"),
       scipy_window("flattop"),
       scipy_window("gaussian", "std"),
       scipy_window("hamming"),
       scipy_window("hann"),
       scipy_window("kaiser", "beta"),
       scipy_window("nuttall"),
       scipy_window("tukey", "alpha=0.5")}};
}

}  // namespace crunch::language
