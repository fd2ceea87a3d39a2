#include "engine/ops/signals/transform.hpp"

#include "base/sys/parse.hpp"
#include "operands.hpp"

namespace crunch::app {
namespace {

Options transform_options(Transform transform) {
  Options options{
      {"INPUT", "", "The address of the data"},
      {"--axes,--axis", "A,B,...", "The axes to transform (default: the last, or as many as --length lists)"},
      {"--length", "N,M,...",
       transform == Transform::irfft ? "The lengths of the result"
                                     : "Crop, or pad with zeros, to these lengths"},
      {"--norm", "backward|ortho|forward", "Which direction is scaled, as in NumPy (default: backward)"},
      {"--window", "NAME|ADDRESS",
       "Taper each transformed axis first: a window such as hann or tukey,0.25, or a dataset"},
      offsets_option()};
  if (transform == Transform::fft || transform == Transform::ifft) {
    options.push_back({"--centered", "", "The origin is in the middle, of both the input and the result"});
  }
  if (transform == Transform::fft) {
    options.push_back({"--shift", "", "Move the result's zero frequency to the middle"});
  }
  if (transform != Transform::irfft) {
    options.push_back({"--keep", "abs|power", "Write the magnitude, or its square"});
  }
  return options;
}

ops::TransformSettings settings_of(Transform transform, const Arguments& arguments) {
  if (arguments.has("--centered") && arguments.has("--shift")) {
    throw InputError("--centered shifts already; leave out --shift");
  }
  return {.options = {.transform = transform,
                      .lengths = arguments.parsed("--length", parse_integers).value_or(Shape{}),
                      .norm = arguments.choice<Norm>(
                          "--norm",
                          {{"backward", Norm::backward}, {"ortho", Norm::ortho}, {"forward", Norm::forward}}),
                      .centered = arguments.has("--centered"),
                      .shift = arguments.has("--shift"),
                      .keep = arguments.choice<Keep>(
                          "--keep", {{"all", Keep::all}, {"abs", Keep::abs}, {"power", Keep::power}})}};
}

Command transform_command(Transform transform, const char* name, const char* summary, const char* example) {
  return operation_command({name, summary, example, transform_options(transform), {}},
                           [=](const Arguments& arguments, Operands& operands) {
                             ops::TransformSettings settings = settings_of(transform, arguments);
                             const graph::Value x = operands.open({"INPUT"})[0];
                             settings.axes = operands.axes("--axes", x).value_or(Shape{});
                             settings.window = operands.window();
                             return ops::make_transform(x, settings, operands.messages);
                           });
}

}  // namespace

std::vector<Command> transform_commands() {
  return {transform_command(Transform::fft, "fft", "Fourier transform, as numpy.fft.fftn",
                            "h5crunch fft run.h5:/signal --axes 0 --window hann -o spectrum.h5"),
          transform_command(Transform::ifft, "ifft", "Inverse Fourier transform, as numpy.fft.ifftn",
                            "h5crunch ifft scan.h5:/kspace --axes -2,-1 --centered -o image.h5"),
          transform_command(Transform::rfft, "rfft", "Fourier transform of real data, as numpy.fft.rfftn",
                            "h5crunch rfft run.h5:/pressure --keep power -o power.h5"),
          transform_command(Transform::irfft, "irfft", "Inverse of rfft, as numpy.fft.irfftn",
                            "h5crunch irfft spectrum.h5 --length 1001 -o signal.h5")};
}

}  // namespace crunch::app
