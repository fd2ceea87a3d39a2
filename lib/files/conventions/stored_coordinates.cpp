#include "files/conventions/stored_coordinates.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

#include "base/sys/stop.hpp"
#include "files/conventions/dataset_attributes.hpp"
#include "files/hdf5/attributes.hpp"
#include "files/hdf5/library.hpp"
#include "files/hdf5/open.hpp"
#include "files/hdf5/result_names.hpp"
#include "files/reading/dependencies.hpp"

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

void cells_to(Id type, const Cells& cells, const std::function<void(const void*)>& write) {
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

/// Whether an attribute says something of the coordinates themselves: not of the file's dimensions, of our
/// report, or of other datasets, which may not come along.
bool describes_coordinates(const std::string& name, bool has_report) {
  static const std::set<std::string> structural{"CLASS",
                                                "NAME",
                                                "DIMENSION_LABELS",
                                                "_Netcdf4Coordinates",
                                                "_Netcdf4Dimid",
                                                dimension_attribute,
                                                result_attribute};
  static const std::set<std::string> references{
      "ancillary_variables", "bounds",   "cell_measures", "climatology", "compress", "coordinates", "edges",
      "formula_terms",       "geometry", "grid_mapping",  "target",      "axes",     "signal"};
  return has_report ? name == "units" : !structural.contains(name) && !references.contains(name);
}

/// Whether an attribute holds only for the stored type, or for the numbers of one file.
bool describes_storage(const std::string& name) {
  static const std::set<std::string> names{"scale_factor",  "add_offset",  "_FillValue",
                                           "missing_value", "_Unsigned",   "valid_min",
                                           "valid_max",     "valid_range", "actual_range"};
  return names.contains(name);
}

class StoredCoordinateType final : public CoordinateType {
 public:
  explicit StoredCoordinateType(Id dataset)
      : factor_(number_in(dataset, "scale_factor", 1)), offset_(number_in(dataset, "add_offset", 0)) {
    units = {text_attribute(dataset, "units"), text_attribute(dataset, "calendar")};
    store_as(copy_of(Handle(reading(H5Dget_type(dataset)))));
    const bool is_floating = H5Tget_class(*stored) == H5T_FLOAT;
    relative_step = !is_floating ? 0 : H5Tget_size(*stored) < 8 ? 0x1p-23 : 0x1p-52;
    absolute_step = is_floating ? 0 : std::abs(factor_);
    for (const std::string& name : attribute_names(dataset)) {
      if (describes_coordinates(name, has_attribute(dataset, scale_attribute))) copy_attribute(dataset, name);
    }
  }

  [[nodiscard]] std::vector<long double> numbers(const Cells& cells) const override {
    const std::size_t width = H5Tget_size(*stored);
    std::vector<long double> all(cells.size() * ceil_div(width, sizeof(long double)));
    for (std::size_t i = 0; i < cells.size(); ++i)
      std::memcpy(reinterpret_cast<char*>(all.data()) + i * width, cells[i].data(), width);
    if (!all.empty())
      reading(H5Tconvert(*stored, H5T_NATIVE_LDOUBLE, cells.size(), all.data(), nullptr, H5P_DEFAULT));
    all.resize(cells.size());
    for (long double& number : all) number = number * factor_ + offset_;
    return all;
  }

  [[nodiscard]] CoordinateTypePointer widened(Holds kind) const override {
    const auto wide = std::make_shared<StoredCoordinateType>(*this);
    wide->factor_ = 1;
    wide->offset_ = 0;
    wide->store_as(kind == Holds::texts
                       ? text_type()
                       : Handle(H5Tcopy(kind == Holds::integers ? H5T_NATIVE_INT64 : H5T_NATIVE_DOUBLE)));
    std::erase_if(wide->attributes, [](const auto& attribute) { return describes_storage(attribute->name); });
    return wide;
  }

  std::shared_ptr<const Handle> stored;
  std::vector<std::shared_ptr<const CopiedAttribute>> attributes;

 private:
  static double number_in(Id dataset, const char* name, double otherwise) {
    const Numbers numbers = numbers_in(dataset, name);
    return numbers.values.empty() ? otherwise : static_cast<double>(numbers.values[0]);
  }

  void store_as(Handle type) {
    const H5T_class_t kind = H5Tget_class(type);
    const bool is_whole = kind == H5T_INTEGER && factor_ == 1 && offset_ == 0;
    holds = kind == H5T_STRING ? Holds::texts : is_whole ? Holds::integers : Holds::reals;
    storage = fmt::format("{} {} {} {} {}", describe_type(type), H5Tget_size(type), H5Tis_variable_str(type),
                          factor_, offset_);
    stored = std::make_shared<const Handle>(std::move(type));
  }

  void copy_attribute(Id dataset, const std::string& name) {
    const Handle attribute(reading(H5Aopen(dataset, name.c_str(), H5P_DEFAULT)));
    Handle type = copy_of(Handle(reading(H5Aget_type(attribute))));
    if (!is_number_or_text(type)) return;
    Handle space(reading(H5Aget_space(attribute)));
    Cells cells = cells_from(type, reading(H5Sget_simple_extent_npoints(space)),
                             [&](void* out) { reading(H5Aread(attribute, type, out)); });
    attributes.push_back(std::make_shared<const CopiedAttribute>(
        CopiedAttribute{name, std::move(type), std::move(space), std::move(cells)}));
  }

  double factor_;
  double offset_;
};

}  // namespace

StoredCoordinates::StoredCoordinates(Id dataset)
    : address{file_of(dataset), path_of(dataset), ""},
      shape(shape_of_space(Handle(reading(H5Dget_space(dataset))))) {
  if (!is_number_or_text(Handle(reading(H5Dget_type(dataset))))) return;
  files = require_dependencies(dataset);
  type = std::make_shared<StoredCoordinateType>(dataset);
}

Cells StoredCoordinates::read(const Hyperslab& hyperslab) const try {
  return read_cells(open_object(open_file(address.file), address.path), *type, hyperslab);
} catch (...) {
  rethrow_about(address.text());
}

Cells read_cells(Id dataset, const CoordinateType& type, const Hyperslab& hyperslab) {
  const Handle stored = file_type_of(type);
  return cells_from(stored, element_count(hyperslab.count), [&](void* out) {
    const Handle space(reading(H5Dget_space(dataset)));
    select_in(space, hyperslab);
    reading(H5Dread(dataset, stored, make_space(hyperslab.count), space, H5P_DEFAULT, out));
  });
}

Handle file_type_of(const CoordinateType& type) {
  if (const auto* const own = dynamic_cast<const StoredCoordinateType*>(&type)) return copy_of(*own->stored);
  return Handle(
      H5Tcopy(type.holds == CoordinateType::Holds::integers ? H5T_NATIVE_INT64 : H5T_NATIVE_DOUBLE));
}

void write_cells(Id dataset, const CoordinateType& type, const Region& region, const Cells& cells) {
  sys::throw_if_stopped();
  const Handle stored = file_type_of(type);
  const Handle space(writing(H5Dget_space(dataset)));
  select_in(space, select(region));
  cells_to(stored, cells, [&](const void* in) {
    writing(H5Dwrite(dataset, stored, make_space(region.count), space, H5P_DEFAULT, in));
  });
}

void write_attributes_of(const CoordinateType& type, Id dataset) {
  const auto* const stored = dynamic_cast<const StoredCoordinateType*>(&type);
  if (stored == nullptr) {
    if (!type.units.text.empty()) write_attributes(dataset, {{"units", type.units.text}});
    return;
  }
  for (const auto& copied : stored->attributes) {
    const Handle attribute(writing(
        H5Acreate2(dataset, copied->name.c_str(), copied->type, copied->space, H5P_DEFAULT, H5P_DEFAULT)));
    cells_to(copied->type, copied->cells,
             [&](const void* in) { writing(H5Awrite(attribute, copied->type, in)); });
  }
}

void write_coordinates(Id scale, const Axis& axis) {
  for (Index start = 0; start < axis.length; start += cells_at_once) {
    const Index count = std::min(cells_at_once, axis.length - start);
    write_cells(scale, *axis.type, {{start}, {count}}, axis.cells(start, count));
  }
  write_attributes_of(*axis.type, scale);
}

}  // namespace crunch::h5
