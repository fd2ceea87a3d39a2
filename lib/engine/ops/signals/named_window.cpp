#include "engine/ops/signals/named_window.hpp"

#include <fmt/core.h>

#include <map>
#include <numbers>

#include "crunch/core/error.hpp"

namespace crunch::ops {
namespace {

/// a - b cos(x) + c cos(2x) - ..., over one turn of x.
const std::map<std::string, std::vector<double>> cosine_terms{
    {"boxcar", {1}},
    {"hann", {0.5, 0.5}},
    {"hamming", {0.54, 0.46}},
    {"blackman", {0.42, 0.5, 0.08}},
    {"blackmanharris", {0.35875, 0.48829, 0.14128, 0.01168}},
    {"nuttall", {0.3635819, 0.4891775, 0.1365995, 0.0106411}},
    {"flattop", {0.21557895, 0.41663158, 0.277263158, 0.083578947, 0.006947368}}};

const std::map<std::string, std::string> parameter_names{{"gaussian", "its standard deviation in samples"},
                                                         {"kaiser", "its beta"},
                                                         {"tukey", "its tapered fraction"}};

/// The modified Bessel function, by its power series. Past this argument it overflows.
constexpr double largest_beta = 700;

double bessel_i0(double x) {
  double sum = 1;
  double term = 1;
  for (int k = 1; term > sum * 0x1p-54; ++k) sum += term *= x * x / (4.0 * k * k);
  return sum;
}

/// The weight at each place from 0 to `span`.
std::function<double(double)> shape_of(const std::string& name, double parameter, double span) {
  constexpr double pi = std::numbers::pi;
  const double middle = span / 2;
  if (name == "bartlett") return [=](double i) { return std::min(i, span - i) / middle; };
  if (name == "gaussian")
    return [=](double i) { return std::exp(-std::pow((i - middle) / parameter, 2) / 2); };
  if (name == "kaiser") {
    return [=, peak = bessel_i0(parameter)](double i) {
      return bessel_i0(parameter * std::sqrt(i * (span - i)) / middle) / peak;
    };
  }
  if (name == "tukey") {
    return [=, slope = std::min(parameter, 1.0) * middle](double i) {
      const double from_end = std::min(i, span - i);
      return from_end >= slope ? 1 : (1 - std::cos(pi * from_end / slope)) / 2;
    };
  }
  return [=, terms = cosine_terms.at(name)](double i) {
    const double angle = 2 * pi * i / span;
    double weight = terms[0];
    for (int k = 1; k < std::ssize(terms); ++k)
      weight += (k % 2 == 0 ? 1 : -1) * terms[k] * std::cos(k * angle);
    return weight;
  };
}

}  // namespace

bool NamedWindow::is_name(const std::string& name) {
  return name == "bartlett" || cosine_terms.contains(name) || parameter_names.contains(name);
}

NamedWindow::NamedWindow(std::string name, std::optional<double> parameter)
    : name_(std::move(name)), parameter_(name_ == "tukey" ? parameter.value_or(0.5) : parameter) {
  if (!is_name(name_)) throw InputError(fmt::format("the window '{}' is not one of {}", name_, names));
  if (!parameter_names.contains(name_)) {
    if (parameter_) throw InputError(fmt::format("the window {} takes no parameter", name_));
    return;
  }
  const std::string& meaning = parameter_names.at(name_);
  if (!parameter_) throw InputError(fmt::format("the window {} needs {}, after a comma", name_, meaning));
  if (!std::isfinite(*parameter_) || (name_ == "gaussian" && *parameter_ <= 0) ||
      (name_ == "kaiser" && std::abs(*parameter_) > largest_beta)) {
    throw InputError(fmt::format("the window {} can't have {} as {}", name_, *parameter_, meaning));
  }
}

std::string NamedWindow::text() const {
  return parameter_ ? fmt::format("{},{}", name_, *parameter_) : name_;
}

LazyWindow NamedWindow::weights(Index length, Index span) const {
  return {length, [length, shape = shape_of(name_, parameter_.value_or(0), static_cast<double>(span))](
                      Index first, std::span<double> weights) {
            for (double& weight : weights) weight = length == 1 ? 1 : shape(static_cast<double>(first++));
          }};
}

}  // namespace crunch::ops
