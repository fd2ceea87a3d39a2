#include "files/conventions/netcdf.hpp"

#include <hdf5_hl.h>

#include <algorithm>
#include <cstddef>

#include "files/hdf5/attributes.hpp"
#include "files/hdf5/library.hpp"
#include "files/hdf5/open.hpp"

namespace crunch::h5 {
namespace {

bool is_unlimited(Id dataset, std::size_t axis) {
  const Handle space(reading(H5Dget_space(dataset)));
  Extents largest(reading(H5Sget_simple_extent_ndims(space)));
  reading(H5Sget_simple_extent_dims(space, nullptr, largest.data()));
  return axis < largest.size() && largest[axis] == H5S_UNLIMITED;
}

Index extent_of(Id dataset, std::size_t axis) {
  const Shape shape = shape_of_space(Handle(reading(H5Dget_space(dataset))));
  return axis < shape.size() ? shape[axis] : 0;
}

/// An entry of a scale's REFERENCE_LIST.
struct Attachment {
  hobj_ref_t dataset;
  unsigned axis;
};

std::vector<Attachment> attachments_of(Id scale) {
  if (!has_attribute(scale, "REFERENCE_LIST")) return {};
  const Handle list(reading(H5Aopen(scale, "REFERENCE_LIST", H5P_DEFAULT)));
  const Handle type(reading(H5Tcreate(H5T_COMPOUND, sizeof(Attachment))));
  reading(H5Tinsert(type, "dataset", offsetof(Attachment, dataset), H5T_STD_REF_OBJ));
  reading(H5Tinsert(type, "dimension", offsetof(Attachment, axis), H5T_NATIVE_UINT));
  std::vector<Attachment> attachments(
      reading(H5Sget_simple_extent_npoints(Handle(reading(H5Aget_space(list))))));
  if (!attachments.empty()) reading(H5Aread(list, type, attachments.data()));
  return attachments;
}

Index records_of(Id scale) {
  Index records = is_mere_dimension(scale) ? 0 : extent_of(scale, 0);
  for (const Attachment& attachment : attachments_of(scale)) {
    // A dataset that was deleted without being detached stays in the list.
    const Handle variable(H5Rdereference2(scale, H5P_DEFAULT, H5R_OBJECT, &attachment.dataset));
    if (H5Iget_type(variable) != H5I_DATASET) continue;
    records = std::max(records, extent_of(variable, attachment.axis));
  }
  return records;
}

}  // namespace

Handle dimension_of(Id dataset, unsigned axis) {
  if (axis == 0 && text_attribute(dataset, "CLASS") == "DIMENSION_SCALE") return share(dataset);
  Handle dimension;
  const auto keep_first = [](hid_t, unsigned, hid_t scale, void* kept) -> herr_t {
    *static_cast<Handle*>(kept) = share(scale);
    return 1;
  };
  if (has_attribute(dataset, "DIMENSION_LIST"))
    H5DSiterate_scales(dataset, axis, nullptr, keep_first, &dimension);
  return dimension;
}

bool is_netcdf(Id dataset) {
  const Handle root(reading(H5Oopen(dataset, "/", H5P_DEFAULT)));
  if (has_attribute(root, "_NCProperties") || has_attribute(root, "_nc3_strict")) return true;
  // Releases before 4.4.1 don't sign the file, but they number its dimensions.
  const auto is_numbered = [](Id object) {
    return has_attribute(object, "_Netcdf4Dimid") || has_attribute(object, "_Netcdf4Coordinates");
  };
  const Handle dimension = dimension_of(dataset, 0);
  return is_numbered(dataset) ||
         (dimension.is_open() && (is_numbered(dimension) || is_mere_dimension(dimension)));
}

bool is_mere_dimension(Id dataset) {
  return text_attribute(dataset, "NAME").starts_with("This is a netCDF dimension but not");
}

std::string variable_path(Id file, const std::string& path) {
  const std::string prefixed = std::string(path).insert(path.rfind('/') + 1, "_nc4_non_coord_");
  if (!has_link(file, prefixed)) return path;
  const Handle namesake(H5Oopen(file, path.c_str(), H5P_DEFAULT));
  return !namesake.is_open() || is_mere_dimension(namesake) ? prefixed : path;
}

Shape variable_shape(Id dataset, Shape stored) {
  for (unsigned axis = 0; axis < stored.size(); ++axis) {
    if (!is_unlimited(dataset, axis) || !is_netcdf(dataset)) continue;
    const Handle dimension = dimension_of(dataset, axis);
    if (dimension.is_open() && is_unlimited(dimension, 0)) {
      stored[axis] = std::max(stored[axis], records_of(dimension));
    }
  }
  return stored;
}

}  // namespace crunch::h5
