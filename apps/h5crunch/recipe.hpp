#pragma once

#include "engine/language/program.hpp"
#include "job_options.hpp"

// A recipe is all that it takes to compile a program again without its inputs, as a list of KEY=TEXT. Shards
// store one for `merge`.
namespace crunch::app {

/// The program's `text` with those of the `arguments` that bear on compiling it, but for its NAME=... words.
[[nodiscard]] language::Request request_for(const std::string& text, const Arguments& arguments);

/// Empty if no recipe gives this `graph` again, as for a program that joins the files of a pattern.
[[nodiscard]] std::vector<std::string> recipe_of(const Arguments& arguments, const language::Request& request,
                                                 const graph::Graph& graph);

[[nodiscard]] graph::Graph graph_from_recipe(const std::string& program,
                                             const std::vector<std::string>& recipe);

}  // namespace crunch::app
