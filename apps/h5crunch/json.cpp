#include "json.hpp"

#include <algorithm>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <span>

namespace crunch::app {
namespace {

using Json = nlohmann::ordered_json;

// A file's name need not be UTF-8, but JSON must.
std::string text_of(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

void print(const Json& json) { std::puts(text_of(json).c_str()); }

/// Attributes are flat. Here `seconds_total` becomes `total` inside `seconds`, and so with `verify`.
void add_facts(Json& json, const h5::Attributes& facts) {
  for (const auto& [name, value] : facts) {
    const auto cut = name.find('_');
    const bool is_nested =
        (name.starts_with("seconds_") || name.starts_with("verify_")) && !facts.contains(name.substr(0, cut));
    Json& place = is_nested ? json[name.substr(0, cut)][name.substr(cut + 1)] : json[name];
    std::visit([&](const auto& held) { place = held; }, value);
  }
}

/// Nested lists. A number that JSON lacks, such as "nan" or "1+2j", stays text.
Json json_of(std::span<const std::string> values, std::span<const Index> shape, bool is_numeric) {
  if (shape.empty()) {
    if (values.empty()) return nullptr;
    return is_numeric && Json::accept(values[0]) ? Json::parse(values[0]) : Json(values[0]);
  }
  Json list = Json::array();
  for (Index i = 0; i < shape[0]; ++i) {
    const std::size_t size = values.size() / shape[0];
    list.push_back(json_of(values.subspan(i * size, size), shape.subspan(1), is_numeric));
  }
  return list;
}

Json json_of(const std::vector<h5::AttributeText>& attributes) {
  Json json = Json::object();
  for (const auto& [name, type, shape, is_numeric, values] : attributes) {
    json[name] = json_of(values, shape, is_numeric);
  }
  return json;
}

Json json_of(const h5::Entry& entry) {
  Json json{{"path", entry.path}, {"readable", entry.problem.empty()}};
  if (entry.storage) {
    json["shape"] = entry.storage->shape;
    json["type"] = entry.type;
    json["layout"] = name_of(entry.storage->placement);
    if (!entry.storage->chunk.empty()) json["chunks"] = entry.storage->chunk;
    json["filters"] = Json::array();
    for (const h5::Filter& filter : entry.storage->filters) json["filters"].push_back(filter.name);
  }
  if (!entry.problem.empty()) json["problem"] = entry.problem;
  for (const h5::Member& member : entry.members) json["members"].push_back(h5::member_name(member.path));
  if (!entry.report.empty()) add_facts(json["report"], entry.report);
  return json;
}

Json json_of(const output::Result& result) {
  Json json{{"output", result.address}, {"shape", result.shape}, {"type", std::string(result.type.name())}};
  add_facts(json, result.counts);
  return json;
}

Json json_of(const diff::DatasetDiff& dataset) {
  const diff::Comparison& values = dataset.values;
  Json json{{"name", dataset.name()},
            {"equal", dataset.is_equal()},
            {"compared", values.compared},
            {"differing", values.differing}};
  if (!dataset.member.empty()) json["member"] = dataset.member;
  if (dataset.mismatch.empty()) {
    json["largest_error"] = values.largest_error;
    json["largest_relative_error"] = values.largest_relative_error;
  } else {
    json["mismatch"] = dataset.mismatch;
  }
  if (values.differing > 0) {
    json["worst"] = {{"place", values.worst_place},
                     {"actual", values.worst_actual},
                     {"expected", values.worst_expected},
                     {"error", values.worst_error}};
  }
  return json;
}

}  // namespace

std::string json_text(const output::Report& report) {
  Json json{{"operation", ""}};
  json.update(json_of(report.results[0]));
  add_facts(json, report.facts);
  for (const output::Result& result : report.results) json["results"].push_back(json_of(result));
  if (!report.files.empty()) json["files"] = report.files;
  return text_of(json);
}

void print_json(const output::Report& report) { std::puts(json_text(report).c_str()); }

void print_json(const std::string& file, const h5::Listing& listing, bool with_attributes) {
  Json json{{"file", file}, {"datasets", Json::array()}};
  for (const h5::Entry& entry : listing.datasets) {
    json["datasets"].push_back(json_of(entry));
    if (with_attributes) json["datasets"].back()["attributes"] = json_of(entry.attributes);
  }
  if (with_attributes) json["groups"] = Json::array();
  for (const h5::Group& group : listing.groups) {
    json["groups"].push_back({{"path", group.path}, {"attributes", json_of(group.attributes)}});
  }
  print(json);
}

void print_json(const diff::Diff& diff, bool is_equal) {
  Json json{{"equal", is_equal}, {"datasets", Json::array()}, {"skipped", diff.skipped}};
  json["unmatched_scales"] = diff.unmatched_scales;
  double largest = 0;
  double largest_relative = 0;
  for (const diff::DatasetDiff& dataset : diff.datasets) {
    json["datasets"].push_back(json_of(dataset));
    largest = std::max(largest, dataset.values.largest_error);
    largest_relative = std::max(largest_relative, dataset.values.largest_relative_error);
  }
  json["largest_error"] = largest;
  json["largest_relative_error"] = largest_relative;
  print(json);
}

}  // namespace crunch::app
