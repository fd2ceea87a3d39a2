#include "json.hpp"

#include <cstdio>
#include <nlohmann/json.hpp>

namespace crunch::app {
namespace {

using Json = nlohmann::ordered_json;

// A file's name need not be UTF-8, but JSON must.
void print(const Json& json) { std::puts(json.dump(-1, ' ', false, Json::error_handler_t::replace).c_str()); }

/// Attributes are flat. Here `seconds_total` becomes `total` inside `seconds`, and so with `verify`.
void add_facts(Json& json, const h5::Attributes& facts) {
  for (const auto& [name, value] : facts) {
    const auto cut = name.find('_');
    const bool is_nested = name.starts_with("seconds_") || name.starts_with("verify_");
    Json& place = is_nested ? json[name.substr(0, cut)][name.substr(cut + 1)] : json[name];
    std::visit([&](const auto& held) { place = held; }, value);
  }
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
  if (!entry.report.empty()) add_facts(json["report"], entry.report);
  return json;
}

Json json_of(const check::DatasetDiff& dataset) {
  const check::Comparison& values = dataset.values;
  Json json{{"name", dataset.name},
            {"equal", dataset.is_equal()},
            {"compared", values.compared},
            {"differing", values.differing}};
  if (!dataset.mismatch.empty()) json["mismatch"] = dataset.mismatch;
  if (values.differing > 0) {
    json["worst"] = {{"place", values.worst_place},
                     {"actual", values.worst_actual},
                     {"expected", values.worst_expected},
                     {"error", values.worst_error}};
  }
  return json;
}

}  // namespace

void print_json(const stream::Report& report) {
  Json json{{"operation", ""},
            {"output", report.output},
            {"shape", report.shape},
            {"type", std::string(report.type.name())}};
  add_facts(json, report.facts);
  print(json);
}

void print_json(const std::string& file, const std::vector<h5::Entry>& entries) {
  Json json{{"file", file}, {"datasets", Json::array()}};
  for (const h5::Entry& entry : entries) json["datasets"].push_back(json_of(entry));
  print(json);
}

void print_json(const check::Diff& diff, bool is_equal) {
  Json json{{"equal", is_equal}, {"datasets", Json::array()}, {"skipped", diff.skipped}};
  for (const check::DatasetDiff& dataset : diff.datasets) json["datasets"].push_back(json_of(dataset));
  print(json);
}

}  // namespace crunch::app
