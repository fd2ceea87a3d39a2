#include "engine/language/array_manipulation.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/function_table.hpp"
#include "engine/ops/signals/transform.hpp"

namespace crunch::language {
namespace {

Array transformed(const std::string& name, Transform transform, const Given& given, const Object& lengths,
                  const Object& axes) {
  const Array a = as_floating(given.array("a"));
  ops::TransformSettings settings{{transform}};
  if (!lengths.is_none()) settings.options.lengths = lengths.integers();
  settings.options.norm = one_of<Norm>(given["norm"], {{"None", Norm::backward},
                                                       {"'backward'", Norm::backward},
                                                       {"'ortho'", Norm::ortho},
                                                       {"'forward'", Norm::forward}});
  settings.axes = axes.is_none()
                      ? all_axes(lengths.is_none() ? a.rank() : std::ssize(settings.options.lengths))
                      : axes.integers();
  for (Index& axis : settings.axes) axis -= axes.is_none() ? std::ssize(settings.axes) : 0;
  if (settings.axes.empty()) throw InputError(name + " needs an axis to transform");
  if (!lengths.is_none() && settings.options.lengths.size() != settings.axes.size())
    throw InputError("s and axes must list equally many values");
  for (std::size_t i = 0; i < settings.options.lengths.size(); ++i) {
    // In `s`, but not as `n`, NumPy takes -1 for the length of the axis.
    Index& length = settings.options.lengths[i];
    if (length == -1 && given.arguments.contains("s")) length = a.extent(settings.axes[i]);
  }
  return given.builder.fusion.transform(name, a, settings);
}

Object shifted(const Given& given, int direction) {
  const Array x = given.array("x");
  Shape shifts(x.rank());
  for (const Index axis : given["axes"].is_none() ? all_axes(x.rank()) : given["axes"].integers()) {
    shifts[axis_within(axis, x.rank())] += direction * (x.extent(axis) / 2);
  }
  return rolled(x, shifts);
}

}  // namespace

Chapter transforms_chapter() {
  struct Family {
    std::string name;
    Transform transform;
    std::string help;
  };
  Chapter chapter{"Transforms", {}};
  for (const Family& family : {Family{"fft", Transform::fft, "The Fourier transform"},
                               {"ifft", Transform::ifft, "The inverse transform"},
                               {"rfft", Transform::rfft, "The transform of real data"},
                               {"irfft", Transform::irfft, "The inverse of rfft"}}) {
    const auto of_one = [=](const Given& given) {
      return transformed(family.name, family.transform, given,
                         given["n"].is_none() ? Object() : given["n"].integer(), given["axis"].integer());
    };
    const auto of_several = [=](const Given& given) {
      return transformed(family.name, family.transform, given, given["s"], given["axes"]);
    };
    chapter.definitions.insert(
        chapter.definitions.end(),
        {{family.name + "(a, n=None, axis=-1, norm=None)", family.help, of_one},
         {family.name + "2(a, s=None, axes=(-2,-1), norm=None)", family.help + ", over two axes", of_several},
         {family.name + "n(a, s=None, axes=None, norm=None)", family.help + ", over any axes", of_several}});
  }
  chapter.definitions.insert(chapter.definitions.end(),
                             {{"fftshift(x, axes=None)", "With the zero frequency moved to the middle",
                               [](const Given& given) { return shifted(given, 1); }},
                              {"ifftshift(x, axes=None)", "The inverse of fftshift",
                               [](const Given& given) { return shifted(given, -1); }}});
  return chapter;
}

}  // namespace crunch::language
