#include "base/sys/file_names.hpp"

#include <fmt/core.h>
#include <glob.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <utility>

#include "base/sys/file.hpp"
#include "crunch/core/error.hpp"

namespace crunch::sys {
namespace {

bool begins_with_digit(std::string_view text) { return !text.empty() && text[0] >= '0' && text[0] <= '9'; }

/// Takes the digits off the front of `text`. What it returns compares as their number does, however long.
std::pair<std::size_t, std::string_view> take_number(std::string_view& text) {
  std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
  return {digits.size(), digits};
}

std::vector<std::string> matches_of(const std::string& pattern) {
  // To pass over a folder that can't be read would leave its files out of the result.
  const auto is_fatal = [](const char* /*folder*/, int error) -> int {
    return error != ENOENT && error != ENOTDIR;
  };
  glob_t found{};
  const int status = glob(pattern.c_str(), GLOB_NOSORT | GLOB_TILDE, is_fatal, &found);
  std::vector<std::string> files(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  if (status == GLOB_NOMATCH) throw InputError(fmt::format("the pattern {} matches no file", pattern));
  if (status != 0) throw InputError(fmt::format("a folder of the pattern {} cannot be read", pattern));
  std::ranges::sort(files, comes_naturally_before);
  return files;
}

std::string without_outer_blanks(const std::string& text) {
  constexpr const char* blanks = " \t\r";
  const std::size_t first = text.find_first_not_of(blanks);
  return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(blanks) + 1 - first);
}

/// The name on a line of a list, or nothing. A comment begins with a `#` at the start or after a blank.
/// Blanks and comments are taken off step by step, until what is left is the name of a file.
std::string name_on(std::string line) {
  while (true) {
    std::string shorter = without_outer_blanks(line);
    if (shorter == line) {
      std::size_t comment = line.rfind('#');
      while (comment != std::string::npos && comment > 0 && line[comment - 1] != ' ' &&
             line[comment - 1] != '\t')
        comment = line.rfind('#', comment - 1);
      shorter = line.substr(0, comment);
    }
    if (shorter == line || status_of(line)) return line;
    line = std::move(shorter);
  }
}

std::vector<std::string> lines_of(const std::string& list) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  std::ifstream file(list, std::ios::binary);
  std::vector<std::string> files;
  for (std::string line; std::getline(file, line);) {
    if (line.find('\0') != std::string::npos) {
      throw InputError(fmt::format("the list {} is not UTF-8 text with a file's name on each line", list));
    }
    if (line.starts_with(byte_order_mark)) line.erase(0, byte_order_mark.size());
    if (line.ends_with('\r')) line.pop_back();
    if (std::string name = name_on(line); !name.empty()) files.push_back(std::move(name));
  }
  if (!file.eof()) throw InputError(fmt::format("cannot read the list {}: {}", list, std::strerror(errno)));
  if (files.empty()) throw InputError(fmt::format("the list {} names no file", list));
  return files;
}

}  // namespace

bool names_many_files(const std::string& word) {
  return (word.starts_with('@') || word.find_first_of("*?[") != std::string::npos) && !status_of(word);
}

std::vector<std::string> files_named_by(const std::string& word) {
  return word.starts_with('@') ? lines_of(word.substr(1)) : matches_of(word);
}

bool comes_naturally_before(std::string_view a, std::string_view b) {
  const bool by_letters = a < b;
  while (!a.empty() && !b.empty()) {
    if (begins_with_digit(a) && begins_with_digit(b)) {
      const auto order = take_number(a) <=> take_number(b);
      if (order != 0) return order < 0;
    } else if (a[0] != b[0]) {
      return a < b;
    } else {
      a.remove_prefix(1);
      b.remove_prefix(1);
    }
  }
  return a == b ? by_letters : a.empty();
}

}  // namespace crunch::sys
