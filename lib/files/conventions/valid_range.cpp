#include "files/conventions/valid_range.hpp"

#include <cmath>
#include <limits>

#include "files/conventions/dataset_attributes.hpp"
#include "files/hdf5/attributes.hpp"

namespace crunch::h5 {
namespace {

constexpr long double no_limit = std::numeric_limits<long double>::infinity();

long double count_of(const Element& integers) {
  return std::ldexp(1.0L, 8 * static_cast<int>(integers.width));
}

long double least_of(const Element& integers) {
  return integers.number == Number::signed_integer ? -count_of(integers) / 2 : 0;
}

struct Limits {
  long double least = -no_limit;
  long double greatest = no_limit;
  bool are_floating = false;
};

Limits limits_in(Id dataset) {
  Limits limits;
  const auto take = [&](const char* name, std::size_t count) {
    const Numbers numbers = numbers_in(dataset, name);
    if (numbers.values.size() != count) refuse_attribute(name, count == 1 ? "one number" : "two numbers");
    limits.are_floating = limits.are_floating || numbers.element.number == Number::floating;
    return numbers.values;
  };
  if (has_attribute(dataset, "valid_range")) {
    const std::vector<long double> range = take("valid_range", 2);
    limits.least = range[0];
    limits.greatest = range[1];
    return limits;
  }
  if (has_attribute(dataset, "valid_min")) limits.least = take("valid_min", 1)[0];
  if (has_attribute(dataset, "valid_max")) limits.greatest = take("valid_max", 1)[0];
  return limits;
}

/// CF wants the limits of packed integers in the stored type. Limits in floating point are in the units of
/// the values, as in NCEP's reanalyses, unless they are stored numbers that lie far beyond any value: [0.,
/// 10000.] beside a scale of 1e-4.
bool are_unpacked(const Limits& limits, const Unpacking& unpacking) {
  if (!limits.are_floating || (unpacking.scale == 1 && unpacking.offset == 0) || unpacking.scale == 0)
    return false;
  const auto may_be_stored = [&](long double limit) {
    return std::isinf(limit) || holds(unpacking.element, limit);
  };
  const auto is_far = [&](long double limit) {
    return std::isfinite(limit) &&
           std::abs((limit - unpacking.offset) / unpacking.scale) > 8 * count_of(unpacking.element);
  };
  return !(may_be_stored(limits.least) && may_be_stored(limits.greatest) &&
           (is_far(limits.least) || is_far(limits.greatest)));
}

Limits as_stored_integers(Limits limits, const Unpacking& unpacking, const Element& stored) {
  if (are_unpacked(limits, unpacking)) {
    // A value at a limit was packed to the nearest integer.
    const auto pack = [&](long double limit) {
      return std::round((limit - unpacking.offset) / unpacking.scale);
    };
    return unpacking.scale > 0 ? Limits{pack(limits.least), pack(limits.greatest)}
                               : Limits{pack(limits.greatest), pack(limits.least)};
  }
  // Beside `_Unsigned`, an attribute may spell the byte 255 as 255 or as -1.
  for (long double* limit : {&limits.least, &limits.greatest}) {
    if (holds(stored, *limit) && !holds(unpacking.element, *limit))
      *limit -= std::copysign(count_of(stored), *limit);
  }
  return {std::ceil(limits.least), std::floor(limits.greatest)};
}

}  // namespace

bool holds(const Element& integers, long double value) {
  return value == std::floor(value) && value >= least_of(integers) &&
         value < least_of(integers) + count_of(integers);
}

ValidRange valid_range_of(Id dataset, const Unpacking& unpacking, const Element& stored) {
  const Element& element = unpacking.element;
  Limits limits = limits_in(dataset);
  Limits widest;
  if (element.number != Number::floating) {
    limits = as_stored_integers(limits, unpacking, stored);
    widest = {least_of(element), least_of(element) + count_of(element) - 1};
  }
  if (limits.least > limits.greatest || limits.least > widest.greatest || limits.greatest < widest.least)
    throw InputError("has a valid range that none of its numbers can lie in; --raw ignores it");
  return {limits.least > widest.least ? std::optional(limits.least) : std::nullopt,
          limits.greatest < widest.greatest ? std::optional(limits.greatest) : std::nullopt};
}

}  // namespace crunch::h5
