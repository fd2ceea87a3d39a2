#pragma once

#include "crunch/check/diff.hpp"
#include "crunch/h5/catalog.hpp"
#include "crunch/output/report.hpp"

// All that --json prints: one object on one line of stdout. Scripts rely on its names.
namespace crunch::app {

void print_json(const output::Report& report);
void print_json(const std::string& file, const h5::Listing& listing, bool with_attributes);
void print_json(const check::Diff& diff, bool is_equal);

}  // namespace crunch::app
