#include "files/conventions/encoding.hpp"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "files/conventions/calibration.hpp"
#include "files/conventions/dataset_attributes.hpp"
#include "files/conventions/netcdf.hpp"
#include "files/conventions/valid_range.hpp"
#include "files/hdf5/library.hpp"
#include "files/hdf5/result_names.hpp"
#include "files/hdf5/storage.hpp"

namespace crunch::h5 {
namespace {

bool is_same(const GapMark& a, const GapMark& b) {
  return a.present && b.present && std::ranges::equal(a.stored, b.stored);
}

/// What `_Unsigned` says, as a text in any letter case, a list of one text, a boolean or a number.
std::optional<bool> says_unsigned(Id dataset) {
  if (!has_attribute(dataset, "_Unsigned")) return std::nullopt;
  if (const auto values = numbers_in(dataset, "_Unsigned").values; !values.empty()) return values[0] != 0;
  std::string text = text_attribute(dataset, "_Unsigned");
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
      if (const auto calibration = calibration_of(dataset)) calibrate(*calibration);
    }
    // Stored numbers that need unpacking are not in the dataset's units.
    if (!options.raw) encoding.units = units_of(dataset);
    encoding.fills_with_gaps = fills_with_gaps(options.raw);
    // netCDF sets its own fill value and HDF5's alike.
    if (is_declared(unpacking_.marks[1])) unpacking_.marks[1].present = false;
    const auto decide = [&](GapMark& mark) {
      mark.replaced =
          &mark != &unpacking_.marks[1] || options.gaps == Gaps::nan || options.gaps == Gaps::zero;
      mark.replacement = options.gaps == Gaps::zero ? 0 : std::numeric_limits<double>::quiet_NaN();
    };
    std::ranges::for_each(unpacking_.marks, decide);
    std::ranges::for_each(unpacking_.missing, decide);
    decide(unpacking_.valid_min);
    decide(unpacking_.valid_max);
  }

  Encoding encoding;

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

  [[nodiscard]] bool fills_with_gaps(bool raw) const {
    H5D_fill_time_t time{};
    reading(H5Pget_fill_time(Handle(reading(H5Dget_create_plist(dataset_))), &time));
    GapMark fill = unpacking_.marks[1];
    if (time == H5D_FILL_TIME_NEVER) fill = {};
    fill.present = true;
    const bool is_nan = with_number(type_.element, [&]<class S>(S number) {
      std::memcpy(&number, fill.stored, sizeof number);
      return std::isnan(static_cast<double>(value_of(number)));
    });
    // Whoever asks for the stored numbers of a netCDF variable expects its fill value among them.
    return is_nan || (raw ? has_attribute(dataset_, "_FillValue") || is_netcdf(dataset_) : is_declared(fill));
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
    const std::optional<long double> number = one_number_in(dataset_, name);
    if (!number) return std::nullopt;
    encoding.needs_double =
        encoding.needs_double || numbers_in(dataset_, name).element.working_type().is_double;
    return static_cast<double>(*number);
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
      refuse_attribute("_FillValue", "one number of its kind");
    }
    std::copy_n(fill.begin(), type_.element.bytes(), mark.stored);
    mark.present = true;
  }

  void find_default_fill() {
    const H5T_class_t kind = H5Tget_class(Handle(reading(H5Dget_type(dataset_))));
    if ((kind != H5T_INTEGER && kind != H5T_FLOAT) || unpacking_.element != type_.element) return;
    // All of a result was written, also if it stands in a netCDF file.
    if (has_attribute(dataset_, result_attribute) || !is_netcdf(dataset_)) return;
    // Bytes have no value to spare.
    if (type_.element.width == 1) return;
    unpacking_.marks[0] = mark_of(default_fill(type_.element), Rounding::forbidden);
    encoding.has_default_fill = unpacking_.marks[0].present;
  }

  /// A value that the elements can't have marks nothing.
  void add_missing(long double value) {
    const GapMark mark = mark_of(value, Rounding::allowed);
    if (!mark.present || is_declared(mark)) return;
    GapMark* const free = std::ranges::find(unpacking_.missing, false, &GapMark::present);
    if (free == std::end(unpacking_.missing)) {
      throw InputError(fmt::format("has more than {} numbers in its missing_value; --raw ignores them",
                                   Unpacking::most_missing));
    }
    *free = mark;
  }

  void find_missing_values() {
    const Numbers numbers = numbers_in(dataset_, "missing_value");
    // A word such as "none" is no number that an element could equal.
    if (numbers.values.empty() &&
        text_attribute(dataset_, "missing_value").find_first_of("0123456789") != std::string::npos)
      refuse_attribute("missing_value", "a number");
    if (type_.element.is_complex && !numbers.values.empty())
      refuse_attribute("missing_value", "for complex numbers");
    for (const long double value : numbers.values) {
      // One that packed integers can't hold is in the units of the values.
      const long double packed = (value - unpacking_.offset) / unpacking_.scale;
      const bool is_unpacked =
          type_.element.number != Number::floating && numbers.element.number == Number::floating &&
          !mark_of(value, Rounding::allowed).present && std::abs(packed - std::round(packed)) < 0.05;
      add_missing(is_unpacked ? std::round(packed) : value);
    }
  }

  /// A limit in double precision is rounded as the elements were.
  void find_valid_range() {
    const auto [least, greatest] = valid_range_of(dataset_, unpacking_, type_.element);
    if (type_.element.is_complex && (least || greatest))
      refuse_attribute("valid range", "for complex numbers");
    if (least) unpacking_.valid_min = mark_of(*least, Rounding::allowed);
    if (greatest) unpacking_.valid_max = mark_of(*greatest, Rounding::allowed);
  }

  void calibrate(const Calibration& calibration) {
    for (const long double gap : calibration.gaps) add_missing(gap);
    if (calibration.scale == 1 && calibration.offset == 0 && calibration.channel_scales.empty()) return;
    if (unpacking_.scale != 1 || unpacking_.offset != 0)
      throw InputError("is packed by two conventions at once; --raw gives its stored numbers");
    unpacking_.scale = calibration.scale;
    if (calibration.channel_scales.empty()) {
      unpacking_.offset = calibration.offset;
    } else if (type_.element.is_complex || !type_.inner.empty()) {
      refuse_attribute("channel_conversion", "for its type");
    } else {
      encoding.channels = {calibration.channel_scales, calibration.channel_axis, calibration.offset};
    }
  }

  Id dataset_;
  const StoredType& type_;
  Unpacking& unpacking_ = encoding.unpacking;
};

std::string fate_of(const GapMark& mark) {
  if (!mark.replaced) return "were used as they are; see --gaps nan|zero";
  return mark.replacement == 0 ? "became zero" : "became NaN; --gaps zero makes them zero";
}

}  // namespace

std::string Encoding::what_becomes_of_gaps() const {
  std::string kinds;
  const auto add = [&](bool is_present, const char* kind) {
    if (is_present) kinds += (kinds.empty() ? "" : " or ") + std::string(kind);
  };
  const auto& [declared, own] = unpacking.marks;
  add(declared.present,
      has_default_fill ? "equal to netCDF's default fill value" : "equal to its _FillValue");
  add(unpacking.missing[0].present, "equal to its missing_value");
  add(unpacking.valid_min.present || unpacking.valid_max.present, "outside its valid range");
  add(unwritten == Unwritten::gaps, "that were never written");
  return (kinds.empty() ? "" : fmt::format("; those {} {}", kinds, fate_of(declared))) +
         (own.present ? "; those equal to its HDF5 fill value " + fate_of(own) : "");
}

std::string Encoding::rules() const {
  std::string text = to_string(
      {static_cast<Index>(unpacking.element.number), unpacking.element.width, unpacking.element.parts()});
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

Encoding encoding_of(Id dataset, const StoredType& type, const UnpackOptions& options) {
  return Interpreter(dataset, type, options).encoding;
}

}  // namespace crunch::h5
