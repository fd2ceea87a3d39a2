#include "crunch/h5/dependencies.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <optional>

#include "crunch/core/error.hpp"
#include "crunch/core/parse.hpp"
#include "crunch/h5/library.hpp"
#include "crunch/h5/open.hpp"
#include "crunch/h5/storage.hpp"
#include "crunch/sys/file.hpp"

namespace crunch::h5 {
namespace {

namespace fs = std::filesystem;

constexpr int deepest_nesting = 8;

void collect(Id dataset, int depth, Dependencies& found);

/// The folders that an environment variable of the library lists.
std::vector<fs::path> prefixes(const char* variable, const fs::path& origin) {
  constexpr std::string_view placeholder = "${ORIGIN}";
  const char* value = std::getenv(variable);
  std::vector<fs::path> folders;
  for (const auto prefix : split(value != nullptr ? value : "", ':')) {
    if (prefix.starts_with(placeholder)) {
      folders.emplace_back((origin / "").string().append(prefix.substr(placeholder.size())));
    } else if (!prefix.empty()) {
      folders.emplace_back(prefix);
    }
  }
  return folders;
}

void require_external_files(Id dataset, const Storage& storage, Dependencies& found) {
  const Handle creation(reading(H5Dget_create_plist(dataset)));
  const auto folders = prefixes("HDF5_EXTFILE_PREFIX", fs::absolute(file_of(dataset)).parent_path());
  const auto element_bytes = static_cast<Index>(H5Tget_size(Handle(H5Dget_type(dataset))));
  hsize_t left = saturated_product({saturated_product(storage.shape), element_bytes});
  for (int i = 0; left > 0 && i < H5Pget_external_count(creation); ++i) {
    std::array<char, 4096> name{};
    off_t offset = 0;
    hsize_t bytes = 0;
    reading(H5Pget_external(creation, i, name.size() - 1, name.data(), &offset, &bytes));
    bytes = std::min(bytes, left);
    left -= bytes;
    const std::string path = (folders.empty() ? fs::path() : folders[0]) / name.data();
    const auto status = sys::status_of(path);
    if (!status) {
      throw InputError(
          fmt::format("keeps its data in the external file {}, which is missing; "
                      "HDF5_EXTFILE_PREFIX says in which folder to look",
                      path));
    }
    if (status->bytes < offset + static_cast<Index>(bytes)) {
      throw InputError(fmt::format("keeps its data in the external file {}, which is truncated", path));
    }
    found.files.push_back(path);
  }
}

/// Looks where the library does, in its order.
std::string find_source_file(fs::path name, const fs::path& virtual_file) {
  if (name == ".") return virtual_file;
  const std::string as_written = name;
  if (name.is_absolute() && sys::status_of(name)) return name;
  if (name.is_absolute()) name = name.filename();
  const fs::path origin = fs::absolute(virtual_file).parent_path();
  auto folders = prefixes("HDF5_VDS_PREFIX", origin);
  folders.insert(folders.end(), {origin, ".", fs::weakly_canonical(virtual_file).parent_path()});
  for (const auto& folder : folders) {
    if (sys::status_of(folder / name)) return folder / name;
  }
  throw InputError(fmt::format("{} is missing; HDF5_VDS_PREFIX says in which folder to look", as_written));
}

/// In a source's name, "%b" stands for the number of a block, and "%%" for a percent sign.
std::string expand(const std::string& pattern, Index block) {
  std::string name;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const bool is_block = pattern[i] == '%' && pattern[++i] == 'b';
    name += is_block ? std::to_string(block) : pattern.substr(i, 1);
  }
  return name;
}

/// For a mapping that grows with its sources: how many of its blocks begin inside `shape`.
std::optional<Index> growing_blocks(Id target, const Shape& shape) {
  if (H5Sget_select_type(target) != H5S_SEL_HYPERSLABS || H5Sis_regular_hyperslab(target) <= 0) return {};
  Extents start(shape.size());
  Extents stride = start;
  Extents count = start;
  Extents block = start;
  reading(H5Sget_regular_hyperslab(target, start.data(), stride.data(), count.data(), block.data()));
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (block[axis] == H5S_UNLIMITED) return 1;
    if (count[axis] != H5S_UNLIMITED) continue;
    return ceil_div(shape[axis] - static_cast<Index>(start[axis]), static_cast<Index>(stride[axis]));
  }
  return {};
}

bool covers(Id source, Id wanted, Id target) {
  const Shape shape = shape_of_space(Handle(reading(H5Dget_space(source))));
  if (H5Sget_select_type(wanted) == H5S_SEL_ALL) {
    return saturated_product(shape) == H5Sget_select_npoints(target);
  }
  if (H5Sget_simple_extent_ndims(wanted) != std::ssize(shape)) return false;
  Extents first(shape.size());
  Extents last(shape.size());
  reading(H5Sget_select_bounds(wanted, first.data(), last.data()));
  return std::ranges::equal(last, extents(shape), std::less{});
}

/// Complex members that the source names differently would be left unread.
bool converts(Id source, Id dataset) {
  const Handle from(reading(H5Dget_type(source)));
  const Handle to(reading(H5Dget_type(dataset)));
  for (int i = 0; H5Tget_class(to) == H5T_COMPOUND && i < H5Tget_nmembers(to); ++i) {
    char* name = H5Tget_member_name(to, i);
    const bool is_there = H5Tget_member_index(from, name) >= 0;
    H5free_memory(name);
    if (!is_there) return false;
  }
  return true;
}

void require_mapping(Id dataset, Id creation, std::size_t mapping, int depth, Dependencies& found) {
  const auto file =
      fetch_text([&](char* text, auto n) { return H5Pget_virtual_filename(creation, mapping, text, n); });
  const auto path =
      fetch_text([&](char* text, auto n) { return H5Pget_virtual_dsetname(creation, mapping, text, n); });
  const Handle target(reading(H5Pget_virtual_vspace(creation, mapping)));
  if (H5Sget_select_type(target) == H5S_SEL_NONE) return;
  const auto blocks = growing_blocks(target, shape_of_space(Handle(reading(H5Dget_space(dataset)))));
  const bool is_numbered = expand(file + path, 0) != expand(file + path, 1);
  for (Index block = 0; block < (is_numbered ? blocks.value_or(1) : 1); ++block) {
    const std::string source_file = find_source_file(expand(file, block), file_of(dataset));
    const Handle opened = open_file(source_file);
    try {
      Handle source = open_object(opened, (fs::path("/") / expand(path, block)).lexically_normal());
      collect(source, depth + 1, found);
      if (!blocks && !covers(source, Handle(reading(H5Pget_virtual_srcspace(creation, mapping))), target)) {
        throw InputError("does not have the shape that is mapped from it");
      }
      if (!converts(source, dataset)) throw InputError("has other compound members");
      found.sources.push_back(std::move(source));
    } catch (...) {
      rethrow_about(source_file + ":" + expand(path, block));
    }
  }
}

void require_sources(Id dataset, int depth, Dependencies& found) try {
  const Handle creation(reading(H5Dget_create_plist(dataset)));
  std::size_t mappings = 0;
  reading(H5Pget_virtual_count(creation, &mappings));
  for (std::size_t i = 0; i < mappings; ++i) require_mapping(dataset, creation, i, depth, found);
} catch (...) {
  if (depth > 0) throw;
  rethrow_about("is virtual, and of its sources");
}

void collect(Id dataset, int depth, Dependencies& found) {
  if (depth > deepest_nesting) throw InputError("is mapped from itself");
  const Storage storage = storage_of(dataset);
  found.files.push_back(file_of(dataset));
  for (const Filter& filter : storage.filters) {
    // Debian's plugin for LZF needs this library, but doesn't say so.
    if (filter.name == "lzf") dlopen("liblzf.so.1", RTLD_NOW | RTLD_GLOBAL);
    if (H5Zfilter_avail(filter.id) > 0) continue;
    throw InputError(
        fmt::format("needs the missing filter {} ({}); install its plugin and name that folder in "
                    "HDF5_PLUGIN_PATH",
                    filter.id, filter.name));
  }
  if (storage.placement == Placement::external) require_external_files(dataset, storage, found);
  if (storage.placement == Placement::is_virtual) require_sources(dataset, depth, found);
}

}  // namespace

Dependencies require_dependencies(Id dataset) {
  Dependencies found;
  collect(dataset, 0, found);
  return found;
}

}  // namespace crunch::h5
