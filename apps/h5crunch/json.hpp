#pragma once

#include "files/arrays/catalog.hpp"
#include "files/diff/diff.hpp"
#include "files/publishing/report.hpp"

// All that --json prints: one object on one line of stdout. Scripts rely on its names.
namespace crunch::app {

[[nodiscard]] std::string json_text(const output::Report& report);
void print_json(const output::Report& report);
void print_json(const std::string& file, const h5::Listing& listing, bool with_attributes);
void print_json(const diff::Diff& diff, bool is_equal);

}  // namespace crunch::app
