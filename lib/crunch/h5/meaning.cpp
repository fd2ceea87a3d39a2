#include "crunch/h5/meaning.hpp"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "crunch/h5/conventions.hpp"
#include "crunch/h5/library.hpp"
#include "crunch/h5/netcdf.hpp"
#include "crunch/h5/result_file.hpp"
#include "crunch/h5/storage.hpp"

namespace crunch::h5 {
namespace {

[[noreturn]] void refuse(const char* name) {
  throw InputError(fmt::format("has a {} that is not one number of its kind; --raw ignores it", name));
}

bool is_same(const GapMark& a, const GapMark& b) {
  return a.present && b.present && std::ranges::equal(a.stored, b.stored);
}

/// What `_Unsigned` says, as a text in any letter case, a list of one text, a boolean or a number.
std::optional<bool> says_unsigned(Id dataset) {
  if (!has_attribute(dataset, "_Unsigned")) return std::nullopt;
  if (const auto values = numbers_in(dataset, "_Unsigned").values; !values.empty()) return values[0] != 0;
  const Handle attribute(reading(H5Aopen(dataset, "_Unsigned", H5P_DEFAULT)));
  const Handle type(reading(H5Aget_type(attribute)));
  const Index count = reading(H5Sget_simple_extent_npoints(Handle(reading(H5Aget_space(attribute)))));
  if (H5Tget_class(type) != H5T_STRING || count != 1) return std::nullopt;
  std::string text = read_texts(attribute, type, 1)[0];
  std::erase(text, ' ');
  if (strcasecmp(text.c_str(), "true") == 0) return true;
  if (strcasecmp(text.c_str(), "false") == 0) return false;
  return std::nullopt;
}

/// netCDF's NC_FILL_BYTE, NC_FILL_SHORT and so on.
long double default_fill(const Element& element) {
  if (element.number == Number::floating) return 0x1.ep122L;
  const int bits = 8 * static_cast<int>(element.width);
  const int from_the_end = bits == 64 ? 2 : 1;
  return element.number == Number::signed_integer ? -std::ldexp(1.0L, bits - 1) + from_the_end
                                                  : std::ldexp(1.0L, bits) - from_the_end;
}

bool holds(const Element& integers, long double value) {
  const long double count = std::ldexp(1.0L, 8 * static_cast<int>(integers.width));
  const long double least = integers.number == Number::signed_integer ? -count / 2 : 0;
  return value == std::floor(value) && value >= least && value < least + count;
}

class Interpreter {
 public:
  Interpreter(Id dataset, const StoredType& type, const UnpackOptions& options)
      : dataset_(dataset), type_(type) {
    unpacking_.element = type.element;
    find_hdf5_fill();
    if (!options.raw) {
      find_sign();
      unpacking_.scale = packing("scale_factor").value_or(1);
      unpacking_.offset = packing("add_offset").value_or(0);
      has_attribute(dataset, "_FillValue") ? find_fill_value() : find_default_fill();
      find_missing_values();
      find_valid_range();
      warn_of_nwb();
      meaning.needs_full_cf =
          meaning.has_default_fill || unpacking_.missing[0].present || unpacking_.valid_min.present ||
          unpacking_.valid_max.present ||
          (unpacking_.element != type.element && text_attribute(dataset, "_Unsigned") != "true");
    }
    // netCDF sets its own fill value and HDF5's alike.
    if (is_declared(unpacking_.marks[1])) unpacking_.marks[1].present = false;
    const auto decide = [&](GapMark& mark) {
      mark.replaced = &mark != &unpacking_.marks[1] || options.gaps != Gaps::by_convention;
      mark.replacement = options.gaps == Gaps::zero ? 0 : std::numeric_limits<double>::quiet_NaN();
    };
    std::ranges::for_each(unpacking_.marks, decide);
    std::ranges::for_each(unpacking_.missing, decide);
    decide(unpacking_.valid_min);
    decide(unpacking_.valid_max);
  }

  Meaning meaning;

 private:
  enum class Rounding { allowed, forbidden };

  /// Not present if the elements can't have that value.
  [[nodiscard]] GapMark mark_of(long double value, Rounding rounding) const {
    GapMark mark;
    const Element& element = unpacking_.element;
    if (element.is_complex) return mark;
    with_number(element, [&]<class S>(S number) {
      if constexpr (std::is_integral_v<S>) {
        // Beside `_Unsigned`, an attribute may spell the byte 255 as 255 or as -1.
        mark.present = holds(element, value) || holds(type_.element, value);
        if (!mark.present) return;
        number = value < 0 ? static_cast<S>(static_cast<Index>(value))
                           : static_cast<S>(static_cast<std::uint64_t>(value));
      } else {
        long double converted = value;
        reading(
            H5Tconvert(H5T_NATIVE_LDOUBLE, floating_type(sizeof(S)), 1, &converted, nullptr, H5P_DEFAULT));
        std::memcpy(&number, &converted, sizeof number);
        const long double rounded = value_of(number);
        mark.present =
            rounding == Rounding::allowed ? std::isinf(rounded) == std::isinf(value) : rounded == value;
      }
      std::memcpy(mark.stored, &number, sizeof number);
    });
    return mark;
  }

  [[nodiscard]] bool is_declared(const GapMark& mark) const {
    return is_same(mark, unpacking_.marks[0]) ||
           std::ranges::any_of(unpacking_.missing,
                               [&](const GapMark& other) { return is_same(mark, other); });
  }

  void ignore(const char* name) {
    meaning.warnings.push_back(fmt::format("has a {} that does not fit its own type, and is ignored", name));
  }

  void find_hdf5_fill() {
    const Bytes fill = fill_value(dataset_, type_);
    GapMark& mark = unpacking_.marks[1];
    std::copy_n(fill.begin(), type_.element.bytes(), mark.stored);
    mark.present = std::ranges::any_of(mark.stored, [](std::byte byte) { return byte != std::byte{0}; });
  }

  void find_sign() {
    if (type_.element.number == Number::floating) return;
    if (const auto is_unsigned = says_unsigned(dataset_)) {
      unpacking_.element.number = *is_unsigned ? Number::unsigned_integer : Number::signed_integer;
    }
  }

  std::optional<double> packing(const char* name) {
    if (!has_attribute(dataset_, name)) return std::nullopt;
    const Numbers numbers = numbers_in(dataset_, name);
    if (numbers.values.size() != 1) refuse(name);
    meaning.needs_double = meaning.needs_double || numbers.element.working_type().is_double;
    return static_cast<double>(numbers.values[0]);
  }

  void find_fill_value() {
    GapMark& mark = unpacking_.marks[0];
    const auto values = numbers_in(dataset_, "_FillValue").values;
    if (values.size() == 1 && !type_.element.is_complex) {
      mark = mark_of(values[0], Rounding::allowed);
      return;
    }
    // It may be a complex number or a record, like the elements.
    const Handle attribute(reading(H5Aopen(dataset_, "_FillValue", H5P_DEFAULT)));
    const Handle space(reading(H5Aget_space(attribute)));
    Bytes fill(type_.bytes());
    if (H5Sget_simple_extent_npoints(space) != 1 || H5Aread(attribute, type_.memory, fill.data()) < 0) {
      refuse("_FillValue");
    }
    std::copy_n(fill.begin(), type_.element.bytes(), mark.stored);
    mark.present = true;
  }

  void find_default_fill() {
    const H5T_class_t kind = H5Tget_class(Handle(reading(H5Dget_type(dataset_))));
    if ((kind != H5T_INTEGER && kind != H5T_FLOAT) || unpacking_.element != type_.element) return;
    // All of a result was written, also if it stands in a netCDF file.
    if (has_attribute(dataset_, result_attribute) || !is_netcdf(dataset_)) return;
    const GapMark mark = mark_of(default_fill(type_.element), Rounding::forbidden);
    // Bytes have no value to spare, unless the variable was filled with it.
    if (type_.element.width == 1 && !is_same(mark, unpacking_.marks[1])) return;
    unpacking_.marks[0] = mark;
    meaning.has_default_fill = mark.present;
  }

  void find_missing_values() {
    if (!has_attribute(dataset_, "missing_value")) return;
    const auto values = numbers_in(dataset_, "missing_value").values;
    bool fits = !values.empty();
    int count = 0;
    for (const long double value : values) {
      const GapMark mark = mark_of(value, Rounding::allowed);
      fits = fits && mark.present;
      if (!mark.present || is_declared(mark)) continue;
      if (count == Unpacking::most_missing) {
        throw InputError(
            fmt::format("has more than {} numbers in its missing_value; --raw ignores them", count));
      }
      unpacking_.missing[count++] = mark;
    }
    if (!fits) ignore("missing_value");
  }

  /// The `count` marks of a limit. None if it is missing, or can't be meant for the stored numbers.
  std::vector<GapMark> limits(const char* name, std::size_t count) {
    if (!has_attribute(dataset_, name)) return {};
    const Numbers numbers = numbers_in(dataset_, name);
    std::vector<GapMark> marks;
    for (const long double value : numbers.values) marks.push_back(mark_of(value, Rounding::forbidden));
    if (marks.size() != count || !std::ranges::all_of(marks, &GapMark::present)) {
      ignore(name);
      return {};
    }
    const bool is_packed = unpacking_.scale != 1 || unpacking_.offset != 0;
    if (is_packed && numbers.element.number == Number::floating && type_.element.number != Number::floating) {
      meaning.warnings.push_back(fmt::format(
          "is packed, and its {} is compared with the stored integers although it is floating-point", name));
    }
    return marks;
  }

  void find_valid_range() {
    if (const auto range = limits("valid_range", 2); !range.empty()) {
      unpacking_.valid_min = range[0];
      unpacking_.valid_max = range[1];
      return;
    }
    for (const GapMark& least : limits("valid_min", 1)) unpacking_.valid_min = least;
    for (const GapMark& greatest : limits("valid_max", 1)) unpacking_.valid_max = greatest;
  }

  void warn_of_nwb() {
    std::string names;
    for (const std::string& name : nwb_conversions(dataset_)) names += (names.empty() ? "" : " and ") + name;
    if (!names.empty()) meaning.warnings.push_back("is read as stored, without NWB's " + names);
  }

  Id dataset_;
  const StoredType& type_;
  Unpacking& unpacking_ = meaning.unpacking;
};

std::string fate_of(const GapMark& mark) {
  if (!mark.replaced) return "were used as they are; see --gaps nan|zero";
  return mark.replacement == 0 ? "became zero" : "became NaN; --gaps zero makes them zero";
}

}  // namespace

std::string Meaning::what_becomes_of_gaps() const {
  std::string kinds;
  const auto add = [&](bool is_present, const char* kind) {
    if (is_present) kinds += (kinds.empty() ? "" : " or ") + std::string(kind);
  };
  const auto& [declared, own] = unpacking.marks;
  add(declared.present,
      has_default_fill ? "equal to netCDF's default fill value" : "equal to its _FillValue");
  add(unpacking.missing[0].present, "equal to its missing_value");
  add(unpacking.valid_min.present || unpacking.valid_max.present, "outside its valid range");
  return (kinds.empty() ? "" : fmt::format("; those {} {}", kinds, fate_of(declared))) +
         (own.present ? "; those equal to its HDF5 fill value " + fate_of(own) : "");
}

std::string Meaning::rules() const {
  std::string text = to_string({static_cast<Index>(unpacking.element.number)});
  const auto add = [&](const GapMark& mark) {
    text += mark.present ? '+' : '-';
    if (mark.present) text.append(reinterpret_cast<const char*>(mark.stored), unpacking.element.bytes());
  };
  std::ranges::for_each(unpacking.marks, add);
  std::ranges::for_each(unpacking.missing, add);
  add(unpacking.valid_min);
  add(unpacking.valid_max);
  return text;
}

Meaning meaning_of(Id dataset, const StoredType& type, const UnpackOptions& options) {
  return Interpreter(dataset, type, options).meaning;
}

}  // namespace crunch::h5
