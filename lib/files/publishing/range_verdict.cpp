#include "files/publishing/range_verdict.hpp"

#include <fmt/core.h>

#include <charconv>
#include <sstream>

namespace crunch::output {

std::optional<std::string> range_error(const SampledCalls& calls) {
  for (const auto& [number, call] : calls) {
    const bool underflowed = call.findings.is_most(call.findings.underflowed());
    if (!underflowed && !call.findings.is_most(call.findings.overflowed())) continue;
    const char* scaling = underflowed ? "scale the input up" : "scale the input down";
    return fmt::format("most values of {} {} in {} precision, so nothing was published; {}{}", call.name,
                       underflowed ? "underflowed" : "overflowed", call.is_double ? "double" : "single",
                       call.is_double ? "" : "use --precision double, or ", scaling);
  }
  return std::nullopt;
}

std::vector<std::string> as_lines(const SampledCalls& calls) {
  std::vector<std::string> lines;
  for (const auto& [number, call] : calls) {
    std::string digits;
    for (const int flags : call.findings.flags) digits += fmt::format("{:02x}", flags);
    lines.push_back(
        fmt::format("{} {} {} {}", number, call.is_double ? "double" : "single", digits, call.name));
  }
  return lines;
}

void add_lines(const std::vector<std::string>& lines, SampledCalls& calls) {
  for (const std::string& line : lines) {
    std::istringstream words(line);
    int number = 0;
    std::string precision;
    std::string digits;
    words >> number >> precision >> digits >> std::ws;
    SampledCall& call = calls[number];
    std::getline(words, call.name);
    call.is_double = precision == "double";
    RangeFindings found;
    for (std::size_t place = 0; place < std::min(found.flags.size(), digits.size() / 2); ++place)
      std::from_chars(digits.data() + 2 * place, digits.data() + 2 * place + 2, found.flags[place], 16);
    call.findings |= found;
  }
}

}  // namespace crunch::output
