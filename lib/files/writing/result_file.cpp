#include "files/writing/result_file.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/sys/file_array.hpp"
#include "base/sys/stop.hpp"
#include "base/sys/thread_pool.hpp"
#include "files/codecs/pipeline.hpp"
#include "files/conventions/stored_coordinates.hpp"
#include "files/hdf5/library.hpp"
#include "files/hdf5/library_filters.hpp"
#include "files/hdf5/stored_type.hpp"
#include "files/reading/variable_length.hpp"
#include "files/writing/auxiliary_output.hpp"

namespace crunch::h5 {
namespace {

/// What the library's default chunk cache holds.
constexpr Index chunk_bytes = 1 << 20;

/// In the names of a virtual dataset's sources, a percent sign starts a pattern.
std::string escape(const std::string& name) {
  std::string escaped;
  for (const char letter : name) escaped.append(letter == '%' ? 2 : 1, letter);
  return escaped;
}

void map_parts(const ResultArray& array, Id creation) {
  const Handle target = make_space(array.shape);
  for (const VirtualPart& part : array.parts) {
    select_in(target, select(part.region));
    writing(H5Pset_virtual(creation, target, escape(part.file).c_str(), escape(part.path).c_str(),
                           make_space(part.region.count)));
  }
}

/// Chunks of equal size along the axis that is cut, so that the last isn't mostly padding.
Shape chunk_for(const ResultArray& array) {
  Shape chunk = run_tile(array.shape, chunk_bytes / array.element_bytes());
  for (std::size_t axis = 0; axis < chunk.size(); ++axis) {
    chunk[axis] = even_part(array.shape[axis], chunk[axis]);
  }
  return chunk;
}

Attributes attributes_of(const Dimension& dimension, const Attributes& report) {
  const Axis& axis = dimension.axis;
  Attributes attributes;
  if (axis.is_made && axis.type) {
    attributes = report;
    attributes[scale_attribute] = dimension.uses[0].axis;
  }
  if (axis.is_named() && !axis.is_made) attributes[dimension_attribute] = axis.name;
  if (!dimension.result.empty()) attributes[result_attribute] = dimension.result;
  return attributes;
}

}  // namespace

ResultFile::ResultFile(std::string path, Mode mode) : path_(std::move(path)) {
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  // Slabs then begin and end on page borders, and no page is written twice.
  H5Pset_alignment(access, 1 << 20, 4096);
  try {
    file_ = Handle(writing(mode == Mode::create ? H5Fcreate(path_.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access)
                                                : H5Fopen(path_.c_str(), H5F_ACC_RDWR, access)));
  } catch (...) {
    rethrow_about(path_);
  }
}

Handle ResultFile::named_type(const ResultArray& array) const {
  const Type type = array.type;
  Handle stored = result_type(type);
  if (type.is_complex || type.is_boolean()) name_type(file_, stored, std::string(type.name()));
  return stored;
}

Index ResultFile::add(const ResultArray& array) try {
  const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
  if (array.parts.empty()) {
    H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
    H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
  }
  map_parts(array, creation);
  const Handle dataset = create_dataset(file_, array.path, named_type(array), array.shape, creation);
  return array.stored_bytes() > 0 ? static_cast<Index>(H5Dget_offset(dataset)) : 0;
} catch (...) {
  rethrow_about(path_);
}

void ResultFile::add_compressed(const ResultArray& array, const std::vector<Filter>& compression,
                                const sys::FileArray& elements, sys::ThreadPool& pool) try {
  const Shape chunk = chunk_for(array);
  const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
  writing(H5Pset_chunk(creation, static_cast<int>(chunk.size()), extents(chunk).data()));
  set_filters(creation, compression);
  const Handle dataset = create_dataset(file_, array.path, named_type(array), array.shape, creation);
  const std::vector<Filter> filters = storage_of(dataset).filters;
  const Partition chunks(whole(array.shape), chunk);
  pool.for_each(chunks.size(), [&](Index i) {
    // A chunk is one run of the array, so one at the edge is the start of a whole one.
    Bytes bytes(element_count(chunk) * array.element_bytes());
    elements.read(select(chunks[i]), bytes.data());
    bytes = encode_chunk(filters, std::move(bytes));
    const auto lock = lock_library();
    writing(
        H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, extents(chunks[i].start).data(), bytes.size(), bytes.data()));
  });
} catch (...) {
  rethrow_about(path_);
}

void ResultFile::add_lists(const ResultArray& array, const sys::FileArray& elements) try {
  const Shape& offsets = *array.offsets;
  const Index items = std::ssize(offsets) - 1;
  const Handle type(writing(H5Tvlen_create(named_type(array))));
  name_type(file_, type, fmt::format("{}_list", array.type.name()));
  const Handle dataset = create_dataset(file_, array.path, type, {items}, H5P_DEFAULT);
  const Handle file_space = make_space({items});
  Bytes values;
  for (Index first = 0, end = 0; first < items; first = end) {
    sys::throw_if_stopped();
    end = batch_end(offsets, first, array.element_bytes());
    values.resize((offsets[end] - offsets[first]) * array.element_bytes());
    elements.read(select({{offsets[first]}, {offsets[end] - offsets[first]}}), values.data());
    std::vector<hvl_t> lists;
    for (Index i = first; i < end; ++i) {
      lists.push_back({static_cast<std::size_t>(offsets[i + 1] - offsets[i]),
                       values.data() + (offsets[i] - offsets[first]) * array.element_bytes()});
    }
    select_in(file_space, select({{first}, {end - first}}));
    writing(H5Dwrite(dataset, type, make_space({end - first}), file_space, H5P_DEFAULT, lists.data()));
  }
} catch (...) {
  rethrow_about(path_);
}

void ResultFile::add_integers(const std::string& path, const Shape& integers) try {
  Handle dataset = create_dataset(file_, path, H5T_NATIVE_INT64, {std::ssize(integers)}, H5P_DEFAULT);
  writing(H5Dwrite(dataset, H5T_NATIVE_INT64, H5S_ALL, H5S_ALL, H5P_DEFAULT, integers.data()));
  writing(H5Dclose(dataset.release()));
} catch (...) {
  rethrow_about(path_);
}

void ResultFile::add_texts(const std::string& path, const std::vector<std::string>& texts) try {
  const Handle type = text_type();
  Handle dataset = create_dataset(file_, path, type, {std::ssize(texts)}, H5P_DEFAULT);
  std::vector<const char*> pointers;
  for (const std::string& text : texts) pointers.push_back(text.c_str());
  writing(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, static_cast<const void*>(pointers.data())));
  writing(H5Dclose(dataset.release()));
} catch (...) {
  rethrow_about(path_);
}

void ResultFile::add_dimensions(const std::vector<Dimension>& dimensions, const Attributes& report) try {
  for (const Dimension& dimension : dimensions) {
    if (dimension.exists) continue;
    const Axis& axis = dimension.axis;
    const Handle type = axis.type ? file_type_of(*axis.type) : Handle(H5Tcopy(H5T_IEEE_F32BE));
    Handle scale = create_dataset(file_, dimension.path, type, {axis.length}, H5P_DEFAULT);
    if (axis.type) write_coordinates(scale, axis);
    write_attributes(scale, attributes_of(dimension, report));
    writing(H5Dclose(scale.release()));
  }
  attach_dimensions(file_, dimensions);
  add_auxiliaries(file_, dimensions);
} catch (...) {
  rethrow_about(path_);
}

void ResultFile::annotate(const std::string& path, const Attributes& attributes) try {
  write_attributes(Handle(writing(H5Oopen(file_, path.c_str(), H5P_DEFAULT))), attributes);
} catch (...) {
  rethrow_about(path_);
}

void ResultFile::remove(const std::vector<std::string>& paths) try {
  for (const std::string& path : paths) detach_dimensions(file_, path);
  for (const std::string& path : paths) writing(H5Ldelete(file_, path.c_str(), H5P_DEFAULT));
} catch (...) {
  rethrow_about(path_);
}

// A full disk may show only here.
void ResultFile::close() try { writing(H5Fclose(file_.release())); } catch (...) {
  rethrow_about(path_);
}

}  // namespace crunch::h5
