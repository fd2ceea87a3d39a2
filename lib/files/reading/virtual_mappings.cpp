#include "files/reading/virtual_mappings.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/sys/parse.hpp"
#include "files/hdf5/hyperslabs.hpp"
#include "files/hdf5/library.hpp"
#include "files/hdf5/open.hpp"

namespace crunch::h5 {
namespace {

namespace fs = std::filesystem;

/// The count of a slice along the axis where it grows.
constexpr Index endless = -1;

/// In a source's name, "%b" stands for the number of a block, and "%%" for a percent sign.
std::string expand(const std::string& pattern, Index block) {
  std::string name;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const bool is_block = pattern[i] == '%' && pattern[++i] == 'b';
    name += is_block ? std::to_string(block) : pattern.substr(i, 1);
  }
  return name;
}

bool is_numbered(const std::string& pattern) { return expand(pattern, 0) != expand(pattern, 1); }

/// Along each axis: `count` blocks of `block` elements, which begin `stride` apart.
struct Blocks {
  Extents start, stride, count, block;

  [[nodiscard]] std::optional<std::size_t> growing_axis() const {
    for (std::size_t axis = 0; axis < start.size(); ++axis) {
      if (count[axis] == H5S_UNLIMITED || block[axis] == H5S_UNLIMITED) return axis;
    }
    return std::nullopt;
  }
};

std::optional<Blocks> blocks_of(Id space) {
  if (H5Sget_select_type(space) != H5S_SEL_HYPERSLABS || H5Sis_regular_hyperslab(space) <= 0) return {};
  const Extents zeros(reading(H5Sget_simple_extent_ndims(space)));
  Blocks slab{zeros, zeros, zeros, zeros};
  reading(H5Sget_regular_hyperslab(space, slab.start.data(), slab.stride.data(), slab.count.data(),
                                   slab.block.data()));
  return slab;
}

/// Nothing if the selection is irregular, or has blocks with gaps between them.
std::optional<Hyperslab> slice_of(Id space, const Shape& shape) {
  Hyperslab slice = select(whole(shape));
  if (H5Sget_select_type(space) == H5S_SEL_ALL) return slice;
  const auto slab = blocks_of(space);
  if (!slab || slab->start.size() != shape.size()) return std::nullopt;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const bool has_gaps = slab->count[axis] > 1 && slab->stride[axis] != slab->block[axis];
    if (has_gaps && slab->block[axis] != 1) return std::nullopt;
    slice.start[axis] = static_cast<Index>(slab->start[axis]);
    slice.step[axis] = has_gaps ? static_cast<Index>(slab->stride[axis]) : 1;
    slice.count[axis] =
        slab->growing_axis() == axis ? endless : static_cast<Index>(slab->count[axis] * slab->block[axis]);
  }
  return slice;
}

/// The elements that a growing slice has in an array of `shape`.
Index length_in(const Hyperslab& slice, int axis, const Shape& shape) {
  return ceil_div(std::max<Index>(shape[axis] - slice.start[axis], 0), slice.step[axis]);
}

std::vector<int> long_axes(const Hyperslab& slice) {
  std::vector<int> axes;
  for (int axis = 0; axis < std::ssize(slice.count); ++axis) {
    if (slice.count[axis] != 1) axes.push_back(axis);
  }
  return axes;
}

/// With their names as patterns.
std::vector<Mapping> stored_mappings(Id dataset) {
  const Handle creation(reading(H5Dget_create_plist(dataset)));
  std::size_t count = 0;
  if (H5Pget_layout(creation) == H5D_VIRTUAL) reading(H5Pget_virtual_count(creation, &count));
  std::vector<Mapping> mappings;
  for (std::size_t i = 0; i < count; ++i) {
    Handle in_virtual(reading(H5Pget_virtual_vspace(creation, i)));
    if (H5Sget_select_type(in_virtual) == H5S_SEL_NONE) continue;
    const auto slab = blocks_of(in_virtual);
    mappings.push_back(
        {.file =
             fetch_text([&](char* text, auto n) { return H5Pget_virtual_filename(creation, i, text, n); }),
         .path =
             fetch_text([&](char* text, auto n) { return H5Pget_virtual_dsetname(creation, i, text, n); }),
         .in_virtual = std::move(in_virtual),
         .in_source = Handle(reading(H5Pget_virtual_srcspace(creation, i))),
         .grows = slab && slab->growing_axis()});
  }
  return mappings;
}

/// Adds a mapping for each block of a numbered one that begins inside `shape`.
void add_blocks(const Mapping& numbered, Blocks slab, const Shape& shape, std::vector<Mapping>& mappings) {
  const std::size_t axis = slab.growing_axis().value_or(0);
  slab.count[axis] = 1;
  for (Index block = 0; static_cast<Index>(slab.start[axis]) < shape[axis]; ++block) {
    Handle space = make_space(shape);
    reading(H5Sselect_hyperslab(space, H5S_SELECT_SET, slab.start.data(), slab.stride.data(),
                                slab.count.data(), slab.block.data()));
    mappings.push_back({expand(numbered.file, block), expand(numbered.path, block), std::move(space),
                        share(numbered.in_source)});
    slab.start[axis] += slab.stride[axis];
  }
}

}  // namespace

bool Mapping::touches(const Hyperslab& hyperslab) const {
  if (element_count(hyperslab.count) == 0) return false;
  if (H5Sget_select_type(in_virtual) == H5S_SEL_ALL || grows) return true;
  if (const auto slice = slice_of(in_virtual, hyperslab.count)) return meet(*slice, hyperslab);
  const Handle both(reading(H5Scopy(in_virtual)));
  reading(H5Sselect_hyperslab(both, H5S_SELECT_AND, extents(hyperslab.start).data(),
                              extents(hyperslab.step).data(), extents(hyperslab.count).data(), nullptr));
  return H5Sget_select_npoints(both) > 0;
}

bool Mapping::fits(const Shape& source_shape) const {
  if (H5Sget_select_type(in_source) == H5S_SEL_ALL) {
    return grows || saturated_product(source_shape) == H5Sget_select_npoints(in_virtual);
  }
  if (H5Sget_simple_extent_ndims(in_source) != std::ssize(source_shape)) return false;
  Extents first(source_shape.size());
  Extents last(source_shape.size());
  reading(H5Sget_select_bounds(in_source, first.data(), last.data()));
  return std::ranges::equal(last, extents(source_shape), [](hsize_t place, hsize_t extent) {
    return place == H5S_UNLIMITED || place < extent;
  });
}

bool Mapping::is_slice(const Shape& virtual_shape, const Shape& source_shape) const {
  const auto to = slice_of(in_virtual, virtual_shape);
  const auto from = slice_of(in_source, source_shape);
  return to && from && std::ranges::equal(long_axes(*to), long_axes(*from), [&](int a, int b) {
           return to->count[a] == from->count[b];
         });
}

Piece Mapping::piece(const Shape& virtual_shape, Dataset source) const {
  const Shape source_shape = source.storage.shape;
  Piece piece{slice_of(in_virtual, virtual_shape).value_or(Hyperslab{}),
              slice_of(in_source, source_shape).value_or(Hyperslab{}),
              {},
              std::move(source)};
  const auto source_axes = long_axes(piece.in_source);
  for (const int to : long_axes(piece.in_virtual)) {
    const int from = source_axes[piece.axes.size()];
    piece.axes.emplace_back(to, from);
    if (piece.in_virtual.count[to] != endless) continue;
    piece.in_virtual.count[to] = piece.in_source.count[from] = std::min(
        length_in(piece.in_virtual, to, virtual_shape), length_in(piece.in_source, from, source_shape));
  }
  return piece;
}

std::vector<Mapping> mappings_of(const Dataset& dataset) {
  std::vector<Mapping> mappings;
  for (Mapping& mapping : stored_mappings(dataset.id)) {
    const auto slab = blocks_of(mapping.in_virtual);
    if (slab && mapping.grows && is_numbered(mapping.file + mapping.path)) {
      add_blocks(mapping, *slab, dataset.storage.shape, mappings);
      continue;
    }
    mapping.file = expand(mapping.file, 0);
    mapping.path = expand(mapping.path, 0);
    mappings.push_back(std::move(mapping));
  }
  return mappings;
}

std::optional<std::string> find_source_file(const std::string& name, const std::string& virtual_file) {
  if (name == ".") return virtual_file;
  fs::path relative = name;
  if (relative.is_absolute() && sys::status_of(name)) return name;
  if (relative.is_absolute()) relative = relative.filename();
  auto folders = prefixes("HDF5_VDS_PREFIX", virtual_file);
  folders.insert(folders.end(), {fs::absolute(virtual_file).parent_path(), "."});
  for (const auto& folder : folders) {
    if (sys::status_of(folder / relative)) return folder / relative;
  }
  const std::string behind_link = fs::weakly_canonical(virtual_file).parent_path() / relative;
  return sys::status_of(behind_link) ? std::optional(behind_link) : std::nullopt;
}

std::vector<Handle> open_live_sources(Id dataset) {
  std::vector<Handle> files;
  for (const Mapping& mapping : stored_mappings(dataset)) {
    for (Index block = 0; mapping.grows && (block == 0 || is_numbered(mapping.file)); ++block) {
      const auto file = find_source_file(expand(mapping.file, block), file_of(dataset));
      if (!file) break;
      if (writer_mark(*file).is_binding) files.push_back(open_file(*file));
    }
  }
  return files;
}

std::vector<std::string> prefixes(const char* variable, const std::string& file) {
  constexpr std::string_view placeholder = "${ORIGIN}";
  const char* value = std::getenv(variable);
  std::vector<std::string> folders;
  for (const auto prefix : split(value != nullptr ? value : "", ':')) {
    if (prefix.starts_with(placeholder)) {
      const fs::path origin = fs::absolute(file).parent_path() / "";
      folders.push_back(origin.string().append(prefix.substr(placeholder.size())));
    } else if (!prefix.empty()) {
      folders.emplace_back(prefix);
    }
  }
  return folders;
}

}  // namespace crunch::h5
