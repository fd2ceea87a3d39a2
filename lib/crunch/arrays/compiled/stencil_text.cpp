#include "crunch/arrays/compiled/stencil_text.hpp"

#include <charconv>

namespace crunch::detail::arrays {
namespace {

constexpr auto nowhere = std::string_view::npos;

/// The identifier that ends at `end`.
std::string_view name_before(std::string_view text, std::size_t end) {
  const std::size_t start = text.find_last_of(" \t", end - 1) + 1;
  return text.substr(start, end - start);
}

/// Removes it from the start of `text`.
int take_number(std::string_view& text) {
  int number = 0;
  text.remove_prefix(std::from_chars(text.begin(), text.end(), number).ptr - text.begin());
  return number;
}

}  // namespace

// nvcc begins each item of a module with a directive at the start of a line, and indents all others.
StencilText::StencilText(std::string_view ptx) {
  std::size_t start = ptx.find("\n.", ptx.find(".address_size"));
  target_ = ptx.substr(0, start);
  while (start != nowhere) {
    const std::size_t end = ptx.find("\n.", start + 1);
    add(ptx.substr(start, end - start));
    start = end;
  }
}

void StencilText::add(std::string_view item) {
  constexpr std::string_view mark = "// stencil ";
  if (const std::size_t marked = item.find(mark); marked != nowhere) {
    std::string_view numbers = item.substr(marked + mark.size());
    const Stencil stencil{take_number(numbers)};
    numbers.remove_prefix(1);
    const std::size_t open = item.find("\n{") + 2;
    stencils_[{stencil, take_number(numbers)}] = {name_before(item, item.find('[')),
                                                  item.substr(open, item.rfind("\n}") - open)};
  } else if (item.starts_with("\n.func")) {
    const std::size_t end = item.find('\n', 1);
    others_.push_back({name_before(item, item[end - 1] == '(' ? end - 1 : end), item});
  } else {
    others_.push_back({name_before(item, item.find_first_of("[=;")), item});
  }
}

std::string StencilText::pasted(Stencil stencil, int number, const Registers& ports) const {
  constexpr std::string_view port = "%port";
  auto [parameter, rest] = stencils_.at({stencil, number});
  std::string block = "{\n";
  while (!rest.empty()) {
    std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    if (line.empty() || line.starts_with("\t//") || line.find("%port<") != nowhere) continue;
    const auto replace = [&](std::string_view word) {
      const std::size_t found = line.find(word);
      if (found == nowhere) return false;
      block += line.substr(0, found);
      line.remove_prefix(found + word.size());
      return true;
    };
    if (replace(port)) block += ports.at(take_number(line));
    if (replace(parameter)) block += "arguments";
    if (replace("\tret;")) block += "bra pasted;";
    block.append(line) += '\n';
  }
  return block + "pasted:\n}\n";
}

std::string StencilText::preamble(std::string_view kernel) const {
  std::vector<bool> is_needed(others_.size());
  std::vector<std::string_view> unread{kernel};
  while (!unread.empty()) {
    const std::string_view text = unread.back();
    unread.pop_back();
    for (std::size_t i = 0; i < others_.size(); ++i) {
      if (is_needed[i] || text.find(others_[i].name) == nowhere) continue;
      is_needed[i] = true;
      unread.push_back(others_[i].text);
    }
  }
  std::string text(target_);
  for (std::size_t i = 0; i < others_.size(); ++i) {
    if (is_needed[i]) text += others_[i].text;
  }
  return text + '\n';
}

}  // namespace crunch::detail::arrays
