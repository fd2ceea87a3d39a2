#include "crunch/h5/coordinates.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "crunch/h5/attributes.hpp"
#include "crunch/h5/conventions.hpp"
#include "crunch/h5/library.hpp"
#include "crunch/h5/open.hpp"
#include "crunch/h5/result_file.hpp"
#include "crunch/sys/stop.hpp"

namespace crunch::h5 {
namespace {

/// netCDF would hide a variable or an attribute of another class, unless the file had a name for its type.
bool is_number_or_text(Id type) {
  const H5T_class_t kind = H5Tget_class(type);
  return kind == H5T_INTEGER || kind == H5T_FLOAT || kind == H5T_STRING;
}

/// `read` fills a buffer with `count` elements of `type`, as the library does.
Cells cells_from(Id type, Index count, const std::function<void(void*)>& read) {
  Cells cells;
  if (count == 0) return cells;
  if (H5Tis_variable_str(type) > 0) {
    std::vector<char*> texts(count);
    read(static_cast<void*>(texts.data()));
    for (char* text : texts) {
      cells.emplace_back(text != nullptr ? text : "");
      H5free_memory(text);
    }
    return cells;
  }
  const std::size_t width = H5Tget_size(type);
  std::string bytes(count * width, '\0');
  read(bytes.data());
  cells.reserve(count);
  for (Index i = 0; i < count; ++i) cells.emplace_back(bytes, i * width, width);
  return cells;
}

void write_cells(Id type, const Cells& cells, const std::function<void(const void*)>& write) {
  if (cells.empty()) return;
  if (H5Tis_variable_str(type) > 0) {
    std::vector<const char*> texts;
    for (const std::string& cell : cells) texts.push_back(cell.c_str());
    return write(static_cast<const void*>(texts.data()));
  }
  std::string bytes;
  for (const std::string& cell : cells) bytes += cell;
  write(bytes.data());
}

/// A copy keeps no file open, as a named type would.
Handle copy_of(const Handle& type) { return Handle(reading(H5Tcopy(type))); }

struct CopiedAttribute {
  std::string name;
  Handle type;
  Handle space;
  Cells cells;
};

/// Whether an attribute says something of the coordinates, and not of the file's dimensions or of our report.
bool describes_coordinates(const std::string& name, bool has_report) {
  static const std::set<std::string> structural{"CLASS",
                                                "NAME",
                                                "DIMENSION_LABELS",
                                                "_Netcdf4Coordinates",
                                                "_Netcdf4Dimid",
                                                dimension_attribute,
                                                result_attribute};
  return has_report ? name == "units" : !structural.contains(name);
}

class StoredCoordinates final : public CoordinateType {
 public:
  explicit StoredCoordinates(Id scale)
      : stored(copy_of(Handle(reading(H5Dget_type(scale))))),
        factor_(number_in(scale, "scale_factor", 1)),
        offset_(number_in(scale, "add_offset", 0)) {
    units = text_attribute(scale, "units");
    likeness =
        fmt::format("{} {} {} {} {} {} {}", describe_type(stored), H5Tget_size(stored),
                    H5Tis_variable_str(stored), factor_, offset_, text_attribute(scale, "calendar"), units);
    for (const std::string& name : attribute_names(scale)) {
      if (describes_coordinates(name, has_attribute(scale, scale_attribute))) copy_attribute(scale, name);
    }
  }

  [[nodiscard]] double number(const std::string& cell) const override {
    if (H5Tget_class(stored) == H5T_STRING) return std::nan("");
    std::string room = cell + std::string(sizeof(double), '\0');
    reading(H5Tconvert(stored, H5T_NATIVE_DOUBLE, 1, room.data(), nullptr, H5P_DEFAULT));
    return CoordinateType::number(room) * factor_ + offset_;
  }

  Handle stored;
  std::vector<CopiedAttribute> attributes;

 private:
  static double number_in(Id scale, const char* name, double otherwise) {
    const Numbers numbers = numbers_in(scale, name);
    return numbers.values.empty() ? otherwise : static_cast<double>(numbers.values[0]);
  }

  void copy_attribute(Id scale, const std::string& name) {
    const Handle attribute(reading(H5Aopen(scale, name.c_str(), H5P_DEFAULT)));
    Handle type = copy_of(Handle(reading(H5Aget_type(attribute))));
    if (!is_number_or_text(type)) return;
    Handle space(reading(H5Aget_space(attribute)));
    Cells cells = cells_from(type, reading(H5Sget_simple_extent_npoints(space)),
                             [&](void* out) { reading(H5Aread(attribute, type, out)); });
    attributes.push_back({name, std::move(type), std::move(space), std::move(cells)});
  }

  double factor_;
  double offset_;
};

Cells read_cells(Id scale, Id type, Index start, Index count) {
  return cells_from(type, count, [&](void* out) {
    const Handle space(reading(H5Dget_space(scale)));
    select_in(space, select({{start}, {count}}));
    reading(H5Dread(scale, type, make_space({count}), space, H5P_DEFAULT, out));
  });
}

}  // namespace

void take_coordinates(Id scale, Axis& axis) {
  if (shape_of_space(Handle(reading(H5Dget_space(scale)))) != Shape{axis.length}) return;
  const auto type = std::make_shared<const StoredCoordinates>(scale);
  if (!is_number_or_text(type->stored)) return;
  // Most lists are short. A filter that is missing shows here too, and not after the work is done.
  constexpr Index most_held = 4096;
  const auto first =
      std::make_shared<const Cells>(read_cells(scale, type->stored, 0, std::min(axis.length, most_held)));
  const Address address{file_of(scale), path_of(scale), ""};
  axis.type = type;
  axis.cells = [=](Index start, Index count) {
    if (start + count <= std::ssize(*first))
      return Cells(first->begin() + start, first->begin() + start + count);
    try {
      return read_cells(open_object(open_file(address.file), address.path), type->stored, start, count);
    } catch (...) {
      rethrow_about(address.text());
    }
  };
}

Handle type_of_coordinates(const Axis& axis) {
  const auto* const type = dynamic_cast<const StoredCoordinates*>(axis.type.get());
  return Handle(writing(H5Tcopy(type != nullptr ? Id{type->stored} : H5T_NATIVE_DOUBLE)));
}

void write_coordinates(Id scale, const Axis& axis) {
  const Handle type = type_of_coordinates(axis);
  const Handle space = make_space({axis.length});
  for (Index start = 0; start < axis.length; start += cells_at_once) {
    sys::throw_if_stopped();
    const Index count = std::min(cells_at_once, axis.length - start);
    select_in(space, select({{start}, {count}}));
    write_cells(type, axis.cells(start, count), [&](const void* in) {
      writing(H5Dwrite(scale, type, make_space({count}), space, H5P_DEFAULT, in));
    });
  }
  const auto* const stored = dynamic_cast<const StoredCoordinates*>(axis.type.get());
  if (stored == nullptr) {
    if (!axis.type->units.empty()) write_attributes(scale, {{"units", axis.type->units}});
    return;
  }
  for (const CopiedAttribute& copied : stored->attributes) {
    const Handle attribute(
        writing(H5Acreate2(scale, copied.name.c_str(), copied.type, copied.space, H5P_DEFAULT, H5P_DEFAULT)));
    write_cells(copied.type, copied.cells,
                [&](const void* in) { writing(H5Awrite(attribute, copied.type, in)); });
  }
}

}  // namespace crunch::h5
