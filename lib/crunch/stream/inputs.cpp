#include "crunch/stream/inputs.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "crunch/sys/file.hpp"

namespace crunch::stream {
namespace {

void require_parts(const h5::Source& real, const h5::Source& imag) {
  for (const h5::Source* part : {&real, &imag}) {
    if (part->element().is_complex) {
      throw InputError(fmt::format("{} is complex, but --imag joins two real datasets", part->name()));
    }
  }
  if (real.item_offsets() != imag.item_offsets() &&
      (!real.item_offsets() || !imag.item_offsets() || *real.item_offsets() != *imag.item_offsets())) {
    throw InputError(fmt::format("the items of {} and {} differ in length", real.name(), imag.name()));
  }
  if (real.shape() != imag.shape()) {
    throw InputError(fmt::format("{} has the shape {}, but its imaginary part {} has {}", real.name(),
                                 to_string(real.shape()), imag.name(), to_string(imag.shape())));
  }
}

ItemOffsets read_offsets(const h5::Source& source, const h5::Source& values) {
  if (values.item_offsets())
    throw InputError(values.name() + " is variable-length already; leave out --offsets");
  if (values.shape().empty())
    throw InputError(values.name() + " is a single value, which --offsets cannot cut");
  const Shape& shape = source.shape();
  if (shape.size() != 1 || shape[0] < 1 || shape[0] > Index{1} << 31 || source.element().is_complex) {
    throw InputError(
        fmt::format("the offsets {} have the shape {}; n items need n + 1 row numbers, up to 2^31",
                    source.name(), to_string(shape)));
  }
  Shape offsets;
  const Partition tiles(whole(shape), {1 << 16});
  for (Index i = 0; i < tiles.size(); ++i) {
    for (const c128 value : source.values(tiles[i])) {
      const auto refuse = [&](const std::string& cause) {
        throw InputError(
            fmt::format("offset {} of {} is {}, which {}", offsets.size(), source.name(), value.re, cause));
      };
      if (value.re != std::floor(value.re)) refuse("is not a whole number");
      if (value.re < 0) refuse("is negative");
      if (value.re > static_cast<double>(values.shape()[0]))
        refuse(fmt::format("is past the end of the {} rows of {}", values.shape()[0], values.name()));
      if (!offsets.empty() && static_cast<Index>(value.re) < offsets.back())
        refuse(fmt::format("falls from {}", offsets.back()));
      offsets.push_back(static_cast<Index>(value.re));
    }
  }
  return std::make_shared<const Shape>(std::move(offsets));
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

h5::Source& Inputs::open_dense(const std::string& address, const h5::SourceOptions& options) {
  h5::Source& source = sources_.emplace_back(h5::parse_address(address), options);
  if (source.item_offsets())
    throw InputError(source.name() + " is variable-length, which only the first input may be");
  return source;
}

Input Inputs::open(const std::string& address) {
  const h5::SourceOptions plain{.unpack = options_.source.unpack};
  if (!streamed_.empty()) return streamed_.emplace_back(Input{{&open_dense(address, plain)}});
  h5::Source& first = sources_.emplace_back(h5::parse_address(address), options_.source);
  Input input{{&first}, first.item_offsets()};
  if (!options_.imag.empty()) {
    input.sources.push_back(&sources_.emplace_back(h5::parse_address(options_.imag), plain));
    require_parts(first, *input.sources[1]);
  }
  if (!options_.offsets.empty())
    input.offsets = read_offsets(open_dense(options_.offsets, {.unpack = {.raw = true}}), first);
  return streamed_.emplace_back(input);
}

Input Inputs::open_table(const std::string& address) { return {{&open_dense(address, {})}}; }

Type Inputs::working_type() const {
  Type type;
  for (const Input& input : streamed_) {
    type.is_complex |= input.is_complex();
    for (const h5::Source* source : input.sources) {
      type.is_double |= source->working_type().is_double;
    }
  }
  type.is_double = options_.is_double.value_or(type.is_double);
  return type;
}

std::vector<std::string> Inputs::warnings() const {
  std::vector<std::string> all = warnings_;
  for (const h5::Source& source : sources_) {
    for (const std::string& warning : source.warnings()) {
      if (std::ranges::find(all, warning) == all.end()) all.push_back(warning);
    }
  }
  return all;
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
  std::string text = fmt::format("{} {} {} {} {}", how.field, how.pairs,
                                 to_string({options_.imag.empty(), options_.offsets.empty()}), how.unpack.raw,
                                 static_cast<int>(how.unpack.gaps));
  for (const h5::Source& source : sources_) text += "\n" + source.identity();
  for (const std::string& file : files()) {
    const auto status = sys::status_of(file).value_or(sys::FileStatus{});
    text += fmt::format("\n{} {}", status.bytes, status.modified_nanoseconds);
  }
  return text;
}

}  // namespace crunch::stream
