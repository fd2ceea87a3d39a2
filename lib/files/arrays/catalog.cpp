#include "files/arrays/catalog.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/sys/file.hpp"
#include "base/sys/stop.hpp"
#include "files/conventions/auxiliaries.hpp"
#include "files/conventions/dataset_attributes.hpp"
#include "files/conventions/netcdf.hpp"
#include "files/conventions/nexus.hpp"
#include "files/hdf5/library.hpp"
#include "files/hdf5/open.hpp"
#include "files/hdf5/result_names.hpp"
#include "files/reading/dependencies.hpp"
#include "files/reading/variable_length.hpp"

namespace crunch::h5 {
namespace {

/// The same for all names of one object.
std::string identity(Id object) {
#if H5_VERSION_GE(1, 12, 0)
  H5O_info2_t info{};
  reading(H5Oget_info3(object, &info, H5O_INFO_BASIC));
  const std::string place(reinterpret_cast<const char*>(&info.token), sizeof info.token);
#else
  H5O_info_t info{};
  reading(H5Oget_info2(object, &info, H5O_INFO_BASIC));
  const std::string place = std::to_string(info.addr);
#endif
  const auto file = sys::status_of(file_of(object)).value_or(sys::FileStatus{});
  return fmt::format("{} {} {}", file.device, file.inode, place);
}

void examine(Id dataset, Entry& entry) {
  const Handle type(reading(H5Dget_type(dataset)));
  const Dataset described(share(dataset));
  entry.storage = described.storage;
  entry.type = describe_type(type);
  if (has_attribute(dataset, result_attribute)) entry.report = read_attributes(dataset);
  // The library and netCDF keep these for dimension scales.
  for (const char* name : {"CLASS", "NAME", "DIMENSION_LABELS", "_Netcdf4Coordinates", "_Netcdf4Dimid"}) {
    entry.report.erase(name);
  }
  entry.is_scale = text_attribute(dataset, "CLASS") == "DIMENSION_SCALE";
  entry.is_mere_dimension = is_mere_dimension(dataset);
  require_values(dataset);
  entry.members = members_of(type);
  if (!list_element(type)) std::ignore = stored_type(type);
  std::ignore = require_dependencies(dataset);
}

class Walk {
 public:
  enum class Depth { datasets, attributes };

  Walk(const std::string& file, const std::string& path, Depth depth)
      : file_(open_file(file)), depth_(depth) {
    if (!has_link(file_, path)) throw InputError(fmt::format("{}:{} does not exist", file, path));
    visit(path);
    for (Entry& entry : listing.datasets)
      entry.is_scale = entry.is_scale || auxiliaries_.contains(entry.path);
  }

  Listing listing;

 private:
  void visit(const std::string& path) {
    sys::throw_if_stopped();
    Entry entry{.path = path};
    try {
      const Handle object = open_object(file_, path);
      const std::string self = identity(object);
      const int earlier_visits = visits_[self]++;
      if (depth_ == Depth::attributes) entry.attributes = attributes_as_text(object);
      if (H5Iget_type(object) == H5I_GROUP) descend(object, entry, self, earlier_visits);
      if (H5Iget_type(object) != H5I_DATASET) return;
      entry.is_alias = earlier_visits > 0;
      for (const std::string& named : auxiliary_paths(object, path)) {
        if (named != path) auxiliaries_.insert(named);
      }
      examine(object, entry);
    } catch (const NotNumeric& error) {
      entry.problem = error.what();
      entry.may_be_numeric = false;
    } catch (const InputError& error) {
      entry.problem = error.what();
    }
    listing.datasets.push_back(std::move(entry));
  }

  void descend(Id group, const Entry& entry, const std::string& self, int earlier_visits) {
    if (std::ranges::find(ancestors_, self) != ancestors_.end()) return;
    // Groups that all link to each other have more paths than could ever be listed.
    if (earlier_visits > 1000) throw InputError("is a group that too many paths lead to");
    const std::string& path = entry.path;
    if (!entry.attributes.empty()) listing.groups.push_back({path, entry.attributes});
    const auto names = link_names(group);
    ancestors_.push_back(self);
    for (const auto& name : names) visit((path == "/" ? path : path + "/") + name);
    ancestors_.pop_back();
  }

  Handle file_;
  Depth depth_;
  std::vector<std::string> ancestors_;
  std::map<std::string, int> visits_;
  std::set<std::string> auxiliaries_;
};

}  // namespace

std::vector<Entry> list_datasets(const std::string& file, const std::string& path) {
  return Walk(file, path, Walk::Depth::datasets).listing.datasets;
}

Listing list_with_attributes(const std::string& file, const std::string& path) {
  return Walk(file, path, Walk::Depth::attributes).listing;
}

std::vector<Member> members_at(const Address& address) {
  const Handle file = open_file(address.file);
  std::string path = address.path.empty() ? default_path(address.file) : address.path;
  if (has_link(file, path + address.slice)) path += address.slice;
  const Handle dataset(H5Dopen2(file, path.c_str(), H5P_DEFAULT));
  return dataset.is_open() ? members_of(Handle(reading(H5Dget_type(dataset)))) : std::vector<Member>{};
}

std::vector<std::string> texts_at(const Address& address) try {
  const Handle dataset = open_object(open_file(address.file), address.path);
  std::vector<char*> pointers(reading(H5Sget_simple_extent_npoints(Handle(reading(H5Dget_space(dataset))))));
  reading(H5Dread(dataset, text_type(), H5S_ALL, H5S_ALL, H5P_DEFAULT, static_cast<void*>(pointers.data())));
  std::vector<std::string> texts;
  for (char* pointer : pointers) {
    texts.emplace_back(pointer != nullptr ? pointer : "");
    H5free_memory(pointer);
  }
  return texts;
} catch (...) {
  rethrow_about(address.text());
}

std::string default_path(const std::string& file) {
  const Handle opened = open_file(file);
  if (has_link(opened, std::string(default_dataset))) return std::string(default_dataset);
  if (const auto signal = nexus_signal(opened, "/")) return *signal;
  auto entries = list_datasets(file);
  if (entries.size() == 1) return entries[0].path;
  std::erase_if(entries, [](const Entry& entry) { return !entry.may_be_numeric || entry.is_alias; });
  if (entries.size() == 1) return entries[0].path;
  if (std::ranges::count(entries, false, &Entry::is_scale) == 1) {
    return std::ranges::find(entries, false, &Entry::is_scale)->path;
  }
  if (entries.empty()) throw InputError(fmt::format("{} has no numeric dataset", file));
  constexpr std::size_t most_listed = 20;
  std::string candidates = entries[0].path;
  for (std::size_t i = 1; i < std::min(entries.size(), most_listed); ++i) {
    candidates += ", " + entries[i].path;
  }
  if (entries.size() > most_listed) candidates += fmt::format(" and {} more", entries.size() - most_listed);
  throw InputError(fmt::format("{0} has several datasets; name one, as in {0}:{1}\nThe candidates are {2}",
                               file, entries[0].path, candidates));
}

}  // namespace crunch::h5
