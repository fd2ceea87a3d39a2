#include "files/reading/dependencies.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>

#include "base/sys/stop.hpp"
#include "crunch/core/error.hpp"
#include "files/hdf5/attributes.hpp"
#include "files/hdf5/hyperslabs.hpp"
#include "files/hdf5/library.hpp"
#include "files/hdf5/library_filters.hpp"
#include "files/hdf5/open.hpp"
#include "files/hdf5/result_names.hpp"
#include "files/reading/chunk_index.hpp"
#include "files/reading/chunk_layout.hpp"
#include "files/reading/same_layout.hpp"
#include "files/reading/unwritten.hpp"
#include "files/reading/virtual_mappings.hpp"

namespace crunch::h5 {
namespace {

namespace fs = std::filesystem;

constexpr int deepest_nesting = 8;

void require_filters(const Dataset& dataset) {
  const Storage& storage = dataset.storage;
  if (storage.filters.empty()) return;
  const auto element_bytes = points_elsewhere(dataset.file_type)
                                 ? ChunkLayout(dataset, Image(dataset)).chunk.back()
                                 : H5Tget_size(dataset.file_type);
  lend_decoders(storage,
                saturated_product({saturated_product(storage.chunk), static_cast<Index>(element_bytes)}));
  for (const Filter& filter : storage.filters) {
    if (H5Zfilter_avail(filter.id) > 0) continue;
    throw InputError(fmt::format(
        "needs the missing filter {} ({}); name the folder of its plugin in HDF5_PLUGIN_PATH. The "
        "Python package hdf5plugin has many, in the folder hdf5plugin.PLUGIN_PATH",
        filter.id, filter.name));
  }
}

/// Complex members that the source names differently would be left unread.
bool converts(Id from, Id to) {
  for (int i = 0; H5Tget_class(to) == H5T_COMPOUND && i < H5Tget_nmembers(to); ++i) {
    char* name = H5Tget_member_name(to, i);
    const bool is_there = H5Tget_member_index(from, name) >= 0;
    H5free_memory(name);
    if (!is_there) return false;
  }
  return true;
}

/// The job of a result that `merge --virtual` wrote. Empty for any other dataset.
std::string merged_job(Id dataset) {
  const bool is_merged = has_attribute(dataset, result_attribute) && has_attribute(dataset, "shards");
  return is_merged ? text_attribute(dataset, "job") : "";
}

/// Another run may have written to the name of a shard since it was merged.
void require_shard(const Dataset& source, const Mapping& mapping, const std::string& job) {
  const Attributes facts = read_attributes(source.id);
  const auto start = find<Shape>(facts, "shard_start");
  Extents first(source.storage.shape.size());
  Extents last = first;
  const bool is_in_place = start && H5Sget_simple_extent_ndims(mapping.in_virtual) == std::ssize(first) &&
                           H5Sget_select_bounds(mapping.in_virtual, first.data(), last.data()) >= 0 &&
                           extents(*start) == first;
  const bool is_same_job = find<std::string>(facts, "job") == job;
  if (is_same_job && is_in_place) return;
  throw InputError(fmt::format("was overwritten by another {} after the merge; run that shard again",
                               is_same_job ? "shard" : "job"));
}

/// Whether the mappings give fewer elements than a virtual dataset has. One that grows decides the shape.
bool leave_places_out(const std::vector<Mapping>& mappings, const Shape& shape) {
  Index mapped = 0;
  for (const Mapping& mapping : mappings) {
    if (mapping.grows) return false;
    mapped += H5Sget_select_npoints(mapping.in_virtual);
  }
  return mapped < saturated_product(shape);
}

/// We have checked a tree. The library has tested the checksums of an array if it has found all the chunks in
/// it, but a writer may go on changing that.
bool is_checked(const ChunkIndex& index, const Dataset& dataset) {
  unsigned intent = 0;
  reading(H5Fget_intent(Handle(reading(H5Iget_file_id(dataset.id))), &intent));
  return index.kind == ChunkIndex::Kind::tree ||
         (!dataset.has_unwritten && (intent & H5F_ACC_SWMR_READ) == 0);
}

class Survey {
 public:
  enum class Purpose { listing, reading };

  explicit Survey(Purpose purpose) : purpose_(purpose) {}

  void visit(Dataset& dataset, const Hyperslab& wanted, int depth) {
    if (depth > deepest_nesting) throw InputError("is mapped from itself");
    files.push_back(dataset.file);
    require_filters(dataset);
    const Placement placement = dataset.storage.placement;
    if (purpose_ == Purpose::reading) require_consistent(dataset.id, dataset.storage);
    if (purpose_ == Purpose::reading && placement == Placement::chunked)
      dataset.index = sound_index(dataset, wanted);
    if (placement == Placement::external) visit_external_files(dataset);
    if (placement == Placement::is_virtual) visit_sources(dataset, wanted, depth);
    if (purpose_ == Purpose::reading) dataset.has_unwritten = finds_unwritten(dataset, wanted);
    if (dataset.index && !is_checked(*dataset.index, dataset)) dataset.index = nullptr;
  }

  std::vector<std::string> files;

 private:
  void visit_external_files(const Dataset& dataset) {
    const Handle creation(reading(H5Dget_create_plist(dataset.id)));
    const auto folders = prefixes("HDF5_EXTFILE_PREFIX", dataset.file);
    const auto element_bytes = static_cast<Index>(H5Tget_size(dataset.file_type));
    hsize_t left = saturated_product({saturated_product(dataset.storage.shape), element_bytes});
    for (int i = 0; left > 0 && i < H5Pget_external_count(creation); ++i) {
      std::array<char, 4096> name{};
      off_t offset = 0;
      hsize_t bytes = 0;
      reading(H5Pget_external(creation, i, name.size() - 1, name.data(), &offset, &bytes));
      bytes = std::min(bytes, left);
      left -= bytes;
      const std::string path = fs::path(folders.empty() ? "" : folders[0]) / name.data();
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
      files.push_back(path);
    }
  }

  /// Reads the dataset piece by piece if it can. If not, all its sources must stay open for the library.
  void visit_sources(Dataset& dataset, const Hyperslab& wanted, int depth) try {
    const std::vector<Mapping> mappings = mappings_of(dataset);
    const std::size_t known_files = files.size();
    const auto visit_all = [&] {
      return std::ranges::all_of(
          mappings, [&](const Mapping& mapping) { return visit_source(dataset, mapping, wanted, depth); });
    };
    if (!is_for_library_ && H5Tdetect_class(dataset.file_type, H5T_VLEN) <= 0) dataset.pieces.emplace();
    if (!visit_all()) {
      files.resize(known_files);
      dataset.pieces.reset();
      visit_all();
    }
    if (!dataset.pieces && leave_places_out(mappings, dataset.storage.shape)) dataset.has_unwritten = true;
  } catch (...) {
    if (depth > 0) throw;
    rethrow_about("is virtual, and of its sources");
  }

  /// False if `dataset` is to be read in pieces, and this mapping is none.
  bool visit_source(Dataset& dataset, const Mapping& mapping, const Hyperslab& wanted, int depth) {
    sys::throw_if_stopped();
    const auto file = find_source_file(mapping.file, dataset.file);
    if (!mapping.touches(wanted)) {
      if (file) files.push_back(*file);
      return true;
    }
    if (!file) {
      throw InputError(
          fmt::format("{} is missing; HDF5_VDS_PREFIX says in which folder to look", mapping.file));
    }
    const Address address{*file, (fs::path("/") / mapping.path).lexically_normal(), ""};
    if (dataset.pieces && add_twin_piece(dataset, mapping, address)) return true;
    const Handle opened = open_file(*file);
    try {
      Dataset source(open_object(opened, address.path));
      source.address = address;
      const Shape shape = source.storage.shape;
      const std::string job = merged_job(dataset.id);
      if (!job.empty()) require_shard(source, mapping, job);
      if (!mapping.fits(shape)) throw InputError("does not have the shape that is mapped from it");
      if (!converts(source.file_type, dataset.file_type)) throw InputError("has other compound members");
      if (dataset.pieces && mapping.is_slice(dataset.storage.shape, shape)) {
        Piece piece = mapping.piece(dataset.storage.shape, std::move(source));
        visit(piece.source, piece.to_source(intersection(wanted, piece.in_virtual)), depth + 1);
        // Sources that each have a path of their own are no twins, and would only fill the memory.
        if (job.empty() && (twins_.size() < 8 || twins_.contains({dataset.number, address.path}))) {
          twins_[{dataset.number, address.path}].add(*file, piece.source, std::ssize(*dataset.pieces));
        }
        piece.source.id = {};
        dataset.pieces->push_back(std::move(piece));
        return true;
      }
      if (dataset.pieces && purpose_ == Purpose::reading) return false;
      visit_for_library(source, depth + 1);
      dataset.has_unwritten = dataset.has_unwritten || source.has_unwritten;
      if (purpose_ == Purpose::reading) {
        dataset.held.push_back(std::move(source.id));
        std::ranges::move(source.held, std::back_inserter(dataset.held));
      }
      return true;
    } catch (...) {
      rethrow_about(address.text());
    }
  }

  /// False unless the source is the twin of an earlier one, and can be read as a piece.
  bool add_twin_piece(Dataset& dataset, const Mapping& mapping, const Address& address) {
    const auto twins = twins_.find({dataset.number, address.path});
    const auto match = twins == twins_.end() ? std::nullopt : twins->second.find(address.file);
    if (!match) return false;
    Dataset source = dataset.pieces->at(match->tag).source.twin(address.file, match->status);
    const Shape& shape = source.storage.shape;
    if (!mapping.fits(shape) || !mapping.is_slice(dataset.storage.shape, shape)) return false;
    files.push_back(address.file);
    dataset.pieces->push_back(mapping.piece(dataset.storage.shape, std::move(source)));
    return true;
  }

  /// The library reads all that lies below a dataset which it reads, so none of that is closed.
  void visit_for_library(Dataset& source, int depth) {
    const bool was_for_library = std::exchange(is_for_library_, true);
    visit(source, select(whole(source.storage.shape)), depth);
    is_for_library_ = was_for_library;
  }

  Purpose purpose_;
  bool is_for_library_ = false;
  /// The sources so far, by the number of their virtual dataset and their path.
  std::map<std::pair<Index, std::string>, SameLayout> twins_;
};

}  // namespace

std::vector<std::string> prepare_to_read(Dataset& dataset, const Hyperslab& wanted) {
  Survey survey(Survey::Purpose::reading);
  survey.visit(dataset, wanted, 0);
  return std::move(survey.files);
}

std::vector<std::string> require_dependencies(Id dataset) {
  Dataset listed(share(dataset));
  Survey survey(Survey::Purpose::listing);
  survey.visit(listed, select(whole(listed.storage.shape)), 0);
  return std::move(survey.files);
}

}  // namespace crunch::h5
