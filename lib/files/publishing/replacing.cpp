#include "files/publishing/replacing.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/sys/file.hpp"
#include "crunch/core/error.hpp"
#include "files/arrays/catalog.hpp"

namespace crunch::output {
namespace {

/// Every release has marked each dataset of a result, and each of its companions.
bool is_written_by_us(const h5::Entry& entry) {
  return std::ranges::any_of(entry.attributes, [](const h5::AttributeText& attribute) {
    return attribute.name.starts_with("h5crunch_");
  });
}

}  // namespace

void require_only_results_in(const h5::Address& output) {
  if (sys::status_of(output.file).value_or(sys::FileStatus{}).bytes == 0) return;
  std::vector<h5::Entry> entries;
  try {
    entries = h5::list_with_attributes(output.file, "/").datasets;
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("--force would replace all of {}, whose datasets can't be listed; remove it first, or "
                    "choose another output\n{}",
                    output.file, error.what()));
  }
  std::erase_if(entries, is_written_by_us);
  if (entries.empty()) return;
  throw InputError(
      fmt::format("--force would replace all of {}, and so delete {}{}, which h5crunch didn't write; add "
                  "--append to keep the file and replace only {}",
                  output.file, entries[0].path,
                  entries.size() > 1 ? fmt::format(" and {} more", entries.size() - 1) : "", output.path));
}

}  // namespace crunch::output
