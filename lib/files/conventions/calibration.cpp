#include "files/conventions/calibration.hpp"

#include <algorithm>

#include "files/conventions/dataset_attributes.hpp"
#include "files/hdf5/address.hpp"
#include "files/hdf5/attributes.hpp"
#include "files/hdf5/library.hpp"
#include "files/hdf5/open.hpp"

namespace crunch::h5 {
namespace {

/// NWB has a factor for each channel in a dataset beside the `data`.
void add_channel_scales(Id dataset, Id factors, Calibration& calibration) {
  const Shape shape = shape_of_space(Handle(reading(H5Dget_space(dataset))));
  const long double axis = one_number_in(factors, "axis").value_or(1);
  const Index count = reading(H5Sget_simple_extent_npoints(Handle(reading(H5Dget_space(factors)))));
  const bool is_along_axis = axis >= 0 && axis < shape.size() && shape[static_cast<int>(axis)] == count;
  if (count == 0 || (count > 1 && !is_along_axis))
    throw InputError("has a channel_conversion that is not one factor for each channel; --raw ignores it");
  std::vector<double> scales(count);
  reading(H5Dread(factors, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, scales.data()));
  if (std::ranges::count(scales, scales[0]) == count) {
    calibration.scale *= scales[0];
    return;
  }
  calibration.channel_scales = std::move(scales);
  calibration.channel_axis = static_cast<int>(axis);
}

std::optional<Calibration> nwb_calibration(Id dataset, const std::string& path) {
  // Other formats have an `offset` too, with other meanings, and a `conversion` that is a remark.
  if (numbers_in(dataset, "conversion").values.empty()) return std::nullopt;
  Calibration calibration{static_cast<double>(one_number_in(dataset, "conversion").value()),
                          static_cast<double>(one_number_in(dataset, "offset").value_or(0))};
  const Handle factors = find_object(dataset, path_in(group_of(path), "channel_conversion"));
  if (link_of(path) == "data" && H5Iget_type(factors) == H5I_DATASET)
    add_channel_scales(dataset, factors, calibration);
  return calibration;
}

/// ODIM keeps attributes in groups called `what`, and those of an outer group hold for all that is in it.
std::optional<long double> odim_number(Id dataset, std::string path, const char* name) {
  while (path != "/") {
    path = group_of(path);
    const Handle what = find_object(dataset, path_in(path, "what"));
    if (H5Iget_type(what) == H5I_GROUP && has_attribute(what, name)) return one_number_in(what, name);
  }
  return std::nullopt;
}

std::optional<Calibration> odim_calibration(Id dataset, const std::string& path) {
  if (link_of(path) != "data") return std::nullopt;
  const auto gain = odim_number(dataset, path, "gain");
  const auto nodata = odim_number(dataset, path, "nodata");
  if (!gain && !nodata) return std::nullopt;
  Calibration calibration{static_cast<double>(gain.value_or(1)),
                          static_cast<double>(odim_number(dataset, path, "offset").value_or(0))};
  // A field of quality flags lies within the data that it describes, but does not share its gaps.
  if (link_of(group_of(path)).starts_with("quality")) return calibration;
  if (nodata) calibration.gaps.push_back(*nodata);
  // No echo is no rain, but it is no reflectivity or velocity. So it is a gap unless it stands for zero.
  const auto undetect = odim_number(dataset, path, "undetect");
  if (undetect && *undetect * calibration.scale + calibration.offset != 0)
    calibration.gaps.push_back(*undetect);
  return calibration;
}

}  // namespace

std::optional<Calibration> calibration_of(Id dataset) {
  const std::string path = path_of(dataset);
  if (path.empty()) return std::nullopt;
  return has_attribute(dataset, "conversion") ? nwb_calibration(dataset, path)
                                              : odim_calibration(dataset, path);
}

}  // namespace crunch::h5
