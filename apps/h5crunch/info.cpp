#include <fmt/core.h>

#include <algorithm>

#include "command.hpp"
#include "files/arrays/catalog.hpp"
#include "files/hdf5/address.hpp"
#include "files/writing/result_file.hpp"
#include "json.hpp"

namespace crunch::app {
namespace {

std::string describe(const h5::Storage& storage) {
  std::string text = name_of(storage.placement);
  if (!storage.chunk.empty()) text += " " + to_string(storage.chunk);
  for (const h5::Filter& filter : storage.filters) text += ", " + filter.name;
  return text;
}

/// Every line passes through here, since it may hold any text from the file.
void print_line(const std::string& line) { fmt::print("{}\n", sys::printable(line)); }

std::string joined(const std::vector<std::string>& texts) {
  std::string all;
  for (const auto& text : texts) all += (&text == texts.data() ? "" : ", ") + text;
  return all;
}

struct ValueText {
  std::string operator()(const std::string& text) const { return text; }
  std::string operator()(Index integer) const { return std::to_string(integer); }
  std::string operator()(double number) const { return fmt::format("{:.4g}", number); }
  std::string operator()(const Shape& integers) const { return to_string(integers); }
  std::string operator()(const std::vector<std::string>& texts) const { return joined(texts); }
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
      print_line(fmt::format("    {:<17} {}", name, std::visit(ValueText{}, value)));
  }
}

std::string describe(const h5::AttributeText& attribute) {
  constexpr Index most_values = 32;
  const auto& values = attribute.values;
  if (values.empty()) return element_count(attribute.shape) == 0 ? "(empty)" : "(" + attribute.type + ")";
  const Index shown = std::min(std::ssize(values), most_values);
  std::string text = joined({values.begin(), values.begin() + shown});
  if (shown < std::ssize(values)) text += fmt::format(" and {} more", std::ssize(values) - shown);
  return attribute.shape.size() > 1 ? text + ", in the shape " + to_string(attribute.shape) : text;
}

void print_attributes(const std::vector<h5::AttributeText>& attributes) {
  for (const auto& attribute : attributes) {
    print_line(fmt::format("    {:<17} {}", attribute.name, describe(attribute)));
  }
}

/// What its line doesn't say already.
void print_problem(const h5::Entry& entry) {
  if (!entry.members.empty()) {
    std::vector<std::string> names;
    for (const h5::Member& member : entry.members) {
      if (names.empty() || names.back() != member.path[0]) names.push_back(member.path[0]);
    }
    print_line("    members, for --field: " + joined(names));
  } else if (!entry.problem.empty() && (entry.may_be_numeric || entry.type != "text")) {
    print_line(fmt::format("    {}it {}", entry.may_be_numeric ? "cannot be read: " : "", entry.problem));
  }
}

void print_table(const h5::Listing& listing) {
  for (const h5::Group& group : listing.groups) {
    print_line(group.path + "  group");
    print_attributes(group.attributes);
  }
  std::size_t path_width = 0;
  for (const h5::Entry& entry : listing.datasets) {
    path_width = std::max(path_width, sys::printable(entry.path).size());
  }
  h5::Attributes shown;
  for (const h5::Entry& entry : listing.datasets) {
    if (entry.storage) {
      print_line(fmt::format("{:<{}}  {:<18}  {:<12}  {}", sys::printable(entry.path), path_width,
                             to_string(entry.storage->shape), entry.type, describe(*entry.storage)));
    } else {
      print_line(entry.path);
    }
    print_problem(entry);
    if (entry.attributes.empty()) print_report(entry.report, shown);
    print_attributes(entry.attributes);
  }
}

sys::ExitCode run_info(const Arguments& arguments, const ranks::World& /*world*/) {
  const bool with_attributes = arguments.has("--attributes");
  if (arguments.has("--print0") && (with_attributes || arguments.has("--json"))) {
    throw InputError("--print0 prints only paths; leave out --attributes and --json");
  }
  const h5::Address address = h5::parse_address(arguments.text("FILE"));
  const std::string path = (address.path.empty() ? "/" : address.path) + address.slice;
  h5::Listing listing = with_attributes ? h5::list_with_attributes(address.file, path)
                                        : h5::Listing{h5::list_datasets(address.file, path)};
  // The dimensions of a result are there for netCDF's readers, and say nothing that its shape doesn't.
  std::erase_if(listing.datasets, [&](const h5::Entry& entry) {
    return entry.is_mere_dimension && !entry.report.empty() && entry.path != path;
  });
  if (arguments.has("--json")) {
    print_json(address.file, listing, with_attributes);
  } else if (arguments.has("--print0")) {
    for (const h5::Entry& entry : listing.datasets) fmt::print("{}{}", entry.path, '\0');
  } else {
    print_table(listing);
    if (listing.datasets.empty()) print_line(address.text() + " has no datasets");
  }
  return sys::ExitCode::done;
}

}  // namespace

Command info_command() {
  return {"info",
          "List a file's datasets, why one can't be read, and a result's report",
          "h5crunch info run.h5",
          {{"FILE", "", "A file, or FILE:/path for a group or a dataset"},
           {"--attributes", "", "Show all attributes of the datasets and groups"},
           {"--print0", "", "Print only the paths, unescaped, each ended by a zero byte"},
           {"--json", "", "Print one JSON object"}},
          run_info};
}

}  // namespace crunch::app
