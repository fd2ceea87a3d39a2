#include <fmt/core.h>

#include <algorithm>

#include "command.hpp"
#include "crunch/h5/address.hpp"
#include "crunch/h5/catalog.hpp"
#include "crunch/h5/result_file.hpp"
#include "json.hpp"

namespace crunch::app {
namespace {

std::string describe(const h5::Storage& storage) {
  std::string text = name_of(storage.placement);
  if (!storage.chunk.empty()) text += " " + to_string(storage.chunk);
  for (const h5::Filter& filter : storage.filters) text += ", " + filter.name;
  return text;
}

struct ValueText {
  std::string operator()(const std::string& text) const { return text; }
  std::string operator()(Index integer) const { return std::to_string(integer); }
  std::string operator()(double number) const { return fmt::format("{:.4g}", number); }
  std::string operator()(const Shape& integers) const { return to_string(integers); }
  std::string operator()(const std::vector<std::string>& texts) const {
    std::string all;
    for (const auto& text : texts) all += (all.empty() ? "" : ", ") + text;
    return all;
  }
};

/// The datasets of one result share their report, so it leaves out what was `shown` for an earlier one.
void print_report(const h5::Attributes& report, h5::Attributes& shown) {
  if (h5::find<std::string>(report, h5::result_attribute) !=
      h5::find<std::string>(shown, h5::result_attribute)) {
    shown.clear();
  }
  for (const auto& [name, value] : report) {
    const auto [earlier, is_new] = shown.emplace(name, value);
    if (is_new || earlier->second != value)
      fmt::print("    {:<18}{}\n", name, std::visit(ValueText{}, value));
  }
}

void print_table(const std::vector<h5::Entry>& entries) {
  std::size_t path_width = 0;
  for (const h5::Entry& entry : entries) path_width = std::max(path_width, entry.path.size());
  h5::Attributes shown;
  for (const h5::Entry& entry : entries) {
    if (entry.storage) {
      fmt::print("{:<{}}  {:<18}  {:<12}  {}\n", entry.path, path_width, to_string(entry.storage->shape),
                 entry.type, describe(*entry.storage));
    } else {
      fmt::print("{}\n", entry.path);
    }
    if (!entry.problem.empty()) fmt::print("    cannot be read: it {}\n", entry.problem);
    print_report(entry.report, shown);
  }
}

sys::ExitCode run(const Arguments& arguments, const stream::World& /*world*/) {
  const h5::Address address = h5::parse_address(arguments.text("FILE"));
  const auto entries =
      h5::list_datasets(address.file, (address.path.empty() ? "/" : address.path) + address.slice);
  if (arguments.has("--json")) {
    print_json(address.file, entries);
  } else if (entries.empty()) {
    fmt::print("{} has no datasets\n", address.text());
  } else {
    print_table(entries);
  }
  return sys::ExitCode::done;
}

}  // namespace

Command info_command() {
  return {"info",
          "List a file's datasets, why one can't be read, and a result's report",
          "h5crunch info run.h5",
          {{"FILE", "", "A file, or FILE:/path for a group or a dataset"},
           {"--json", "", "Print one JSON object"}},
          run};
}

}  // namespace crunch::app
