#pragma once

#include <string>
#include <string_view>
#include <vector>

// One word that stands for many files.
namespace crunch::sys {

/// Whether `word` is a pattern, with `*`, `?` or `[`, or is `@LIST`. An existing file of that name is
/// neither.
[[nodiscard]] bool names_many_files(const std::string& word);

/// The matches of a pattern in natural order, or the names in a list in their own order. Throws InputError if
/// there are none.
[[nodiscard]] std::vector<std::string> files_named_by(const std::string& word);

/// The order in which people number things: "run2" comes before "run10".
[[nodiscard]] bool comes_naturally_before(std::string_view a, std::string_view b);

}  // namespace crunch::sys
