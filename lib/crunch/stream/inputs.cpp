#include "crunch/stream/inputs.hpp"

#include <fmt/core.h>

#include "crunch/sys/file.hpp"

namespace crunch::stream {
namespace {

void require_parts(const h5::Source& real, const h5::Source& imag) {
  for (const h5::Source* part : {&real, &imag}) {
    if (part->element().is_complex) {
      throw InputError(fmt::format("{} is complex, but --imag joins two real datasets", part->name()));
    }
  }
  if (real.shape() != imag.shape()) {
    throw InputError(fmt::format("{} has the shape {}, but its imaginary part {} has {}", real.name(),
                                 to_string(real.shape()), imag.name(), to_string(imag.shape())));
  }
}

}  // namespace

std::vector<c128> Input::values(const Region& region) const {
  auto values = sources[0]->values(region);
  if (sources.size() == 2) {
    const auto imag = sources[1]->values(region);
    for (std::size_t i = 0; i < values.size(); ++i) values[i].im = imag[i].re;
  }
  return values;
}

Input Inputs::open(const std::string& address) {
  const bool is_first = streamed_.empty();
  const h5::SourceOptions plain{.unpack = options_.source.unpack};
  Input input{{&sources_.emplace_back(h5::parse_address(address), is_first ? options_.source : plain)}};
  if (is_first && !options_.imag.empty()) {
    input.sources.push_back(&sources_.emplace_back(h5::parse_address(options_.imag), plain));
    require_parts(*input.sources[0], *input.sources[1]);
  }
  return streamed_.emplace_back(input);
}

Input Inputs::open_table(const std::string& address) {
  return {{&sources_.emplace_back(h5::parse_address(address))}};
}

Type Inputs::working_type() const {
  Type type;
  for (const Input& input : streamed_) {
    type.is_complex |= input.is_complex();
    for (const h5::Source* source : input.sources) {
      type.is_double |= source->element().working_type().is_double;
    }
  }
  type.is_double = options_.is_double.value_or(type.is_double);
  return type;
}

std::vector<std::string> Inputs::names() const {
  std::vector<std::string> names;
  for (const h5::Source& source : sources_) names.push_back(source.name());
  return names;
}

std::vector<std::string> Inputs::files() const {
  std::vector<std::string> files;
  for (const h5::Source& source : sources_) {
    files.insert(files.end(), source.files().begin(), source.files().end());
  }
  return files;
}

std::string Inputs::identity() const {
  const h5::SourceOptions& how = options_.source;
  std::string text = fmt::format("{} {} {} {} {}", how.field, how.pairs, options_.imag.empty(),
                                 how.unpack.raw, static_cast<int>(how.unpack.gaps));
  for (const h5::Source& source : sources_) text += "\n" + source.identity();
  for (const std::string& file : files()) {
    const auto status = sys::status_of(file).value_or(sys::FileStatus{});
    text += fmt::format("\n{} {}", status.bytes, status.modified_nanoseconds);
  }
  return text;
}

}  // namespace crunch::stream
