#include "engine/job/finished.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "files/arrays/catalog.hpp"

namespace crunch::job {
namespace {

using Texts = std::vector<std::string>;

/// The size, modification time and path of each input file but the output.
constexpr const char* other_files_attribute = "append_other_files";
constexpr const char* replaced_attribute = "append_replaced_input";

std::vector<h5::Entry> datasets_in(const std::string& file, const std::string& path) try {
  return h5::list_datasets(file, path);
} catch (const InputError&) {
  return {};
}

template <class T>
bool agree_on(const char* name, const h5::Attributes& a, const h5::Attributes& b) {
  return h5::find<T>(a, name) == h5::find<T>(b, name);
}

/// Versions before 0.3 published such a result.
bool saw_an_input_change(const h5::Attributes& report) {
  return h5::find<Index>(report, "input_changed") > 0;
}

bool is_unchanged(const std::string& record) {
  const std::string path = record.substr(std::min(record.find('/'), record.size()));
  return record == sys::version_of(path) + " " + path;
}

/// Each append records the file's modification times before and after it. The file is ours alone if a chain
/// of such pairs leads from `report` to its present time. None of those appends may have replaced an input of
/// `report`.
bool has_only_our_appends_since(const h5::Attributes& report, const std::vector<h5::Entry>& entries,
                                const std::string& file) {
  const auto times = [](const h5::Attributes& facts) {
    const Shape pair = h5::find<Shape>(facts, output::append_times_attribute).value_or(Shape{});
    return pair.size() == 2 ? pair : Shape{-1, -1};
  };
  const Texts inputs = h5::find<Texts>(report, "inputs").value_or(Texts{});
  const Index now = sys::status_of(file).value_or(sys::FileStatus{}).modified_nanoseconds;
  Index reached = times(report)[1];
  for (std::size_t steps = 0; steps < entries.size() && reached != now; ++steps) {
    const auto next =
        std::ranges::find(entries, reached, [&](const h5::Entry& entry) { return times(entry.report)[0]; });
    if (next == entries.end()) return false;
    const auto is_next = [&](const std::string& input) {
      return h5::parse_address(input).path == next->path;
    };
    if (std::ranges::any_of(inputs, is_next)) return false;
    reached = times(next->report)[1];
  }
  return reached == now;
}

/// Whether another version made the result, which may have had a fault. With --force, it is made again. One
/// that has replaced its input can't be, and stands.
bool is_of_another_version(const JobOptions& options, const h5::Attributes& report) {
  if (h5::find<std::string>(report, "h5crunch_version") == CRUNCH_VERSION) return false;
  if (h5::find<Index>(report, replaced_attribute) > 0) return false;
  if (options.output.force) return true;
  throw InputError(fmt::format("{} was finished by another version; add --force to compute it again",
                               options.output.address.text()));
}

/// Whether --verify is asked for, and the run that made the result didn't have it. With --force, it is made
/// again.
bool lacks_verification(const JobOptions& options, const h5::Attributes& report) {
  if (!options.verify || report.contains("verify_error")) return false;
  const bool has_replaced_input = h5::find<Index>(report, replaced_attribute) > 0;
  if (options.output.force && !has_replaced_input) return true;
  throw InputError(fmt::format("{} was finished without --verify; leave that out{}",
                               options.output.address.text(),
                               has_replaced_input ? ", since it has replaced its input"
                                                  : ", or add --force to compute and check it again"));
}

/// The arrays among `entries` that the same run wrote as `first`.
std::vector<h5::ResultArray> arrays_beside(const h5::Entry& first, const std::vector<h5::Entry>& entries,
                                           const std::string& file) {
  std::vector<h5::ResultArray> arrays;
  for (const h5::Entry& entry : entries) {
    if (entry.is_scale || !agree_on<Shape>(output::append_times_attribute, entry.report, first.report) ||
        !agree_on<std::string>("request", entry.report, first.report))
      continue;
    const h5::Array stored({file, entry.path, ""});
    arrays.push_back(
        h5::ResultArray{entry.path,
                        stored.shape(),
                        stored.own_type(),
                        h5::find<std::string>(entry.report, h5::result_attribute).value_or(entry.path),
                        {},
                        entry.report});
  }
  return arrays;
}

}  // namespace

h5::Attributes own_file_facts(const JobOptions& options, const Inputs& inputs,
                              const std::vector<h5::ResultArray>& arrays) {
  const std::string& output = options.output.address.file;
  if (!options.output.append) return {};
  Texts others = inputs.files();
  if (std::erase_if(others, [&](const std::string& file) { return sys::is_same_file(file, output); }) == 0)
    return {};
  // A pattern may match more files by then, so its inputs never count as unchanged.
  if (!inputs.listed_files().empty())
    others.assign(1, "many");
  else
    for (std::string& file : others)
      file = sys::version_of(file) + " " + std::filesystem::absolute(file).string();
  const auto is_read = [&](const h5::ResultArray& array) { return inputs.reads(output, array.path); };
  return {{other_files_attribute, others}, {replaced_attribute, Index{std::ranges::any_of(arrays, is_read)}}};
}

std::optional<output::Report> finished_in_own_file(const JobOptions& options) {
  const h5::Address& address = options.output.address;
  const std::vector<h5::Entry> entries = datasets_in(address.file, "/");
  const auto result = std::ranges::find_if(entries, [&](const h5::Entry& entry) {
    return (entry.path == address.path || entry.path == address.path + "_real" ||
            h5::find<std::string>(entry.report, h5::group_attribute) == options.output.group()) &&
           entry.report.contains(other_files_attribute) &&
           h5::find<std::string>(entry.report, "request") == options.request;
  });
  if (result == entries.end()) return std::nullopt;
  const h5::Attributes& report = result->report;
  if (!saw_an_input_change(report) && has_only_our_appends_since(report, entries, address.file) &&
      std::ranges::all_of(h5::find<Texts>(report, other_files_attribute).value_or(Texts{}), is_unchanged)) {
    if (is_of_another_version(options, report) || lacks_verification(options, report)) return std::nullopt;
    return output::report_on(address.file, arrays_beside(*result, entries, address.file), report);
  }
  if (h5::find<Index>(report, replaced_attribute) > 0) {
    throw InputError(
        fmt::format("{} is this command's result already, but a file has changed since; to apply the "
                    "command to it once more, leave out --resume",
                    address.text()));
  }
  return std::nullopt;
}

std::optional<output::Report> finished_result(const JobOptions& options, std::vector<h5::ResultArray> arrays,
                                              const h5::Attributes& facts) {
  const h5::Address& address = options.output.address;
  for (h5::ResultArray& array : arrays) {
    const auto entries = datasets_in(address.file, array.path);
    if (entries.size() != 1 || !entries[0].problem.empty()) return std::nullopt;
    const h5::Attributes& own = entries[0].report;
    array.attributes = own;
    if (agree_on<std::string>("job", own, facts) && agree_on<Shape>("shard", own, facts) &&
        !saw_an_input_change(own))
      continue;
    if (options.output.force || !agree_on<std::string>("request", own, facts)) return std::nullopt;
    throw InputError(fmt::format("{} exists, but an input has changed {}; add --force to compute it again",
                                 address.text(),
                                 saw_an_input_change(own) ? "while it was being made" : "since it was made"));
  }
  const h5::Attributes& report = arrays[0].attributes;
  if (is_of_another_version(options, report) || lacks_verification(options, report)) return std::nullopt;
  return output::report_on(address.file, arrays, report);
}

}  // namespace crunch::job
