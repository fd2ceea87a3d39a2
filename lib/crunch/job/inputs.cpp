#include "crunch/job/inputs.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "crunch/sys/file.hpp"

namespace crunch::job {
namespace {

void require_parts(const h5::Array& real, const h5::Array& imag) {
  for (const h5::Array* part : {&real, &imag}) {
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

ItemOffsets read_offsets(const h5::Array& source, const h5::Array& values) {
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
  auto values = datasets[0]->array().values(region);
  if (datasets.size() == 2) {
    const auto imag = datasets[1]->array().values(region);
    for (std::size_t i = 0; i < values.size(); ++i) values[i].im = imag[i].re;
  }
  return values;
}

DatasetSource& Inputs::open_dense(const std::string& address, const h5::ReadOptions& options) {
  DatasetSource& dataset = datasets_.emplace_back(h5::parse_address(address), options);
  if (dataset.array().item_offsets()) {
    throw InputError(dataset.array().name() + " is variable-length, which only the first input may be");
  }
  return dataset;
}

Input Inputs::input_of(std::vector<DatasetSource*> datasets) const {
  const h5::Array& first = datasets[0]->array();
  Type type = graph::promoted(first.working_type(), datasets.back()->array().working_type());
  type = {options_.is_double.value_or(type.is_double),
          type.is_complex || first.element().is_complex || datasets.size() == 2};
  return {{first.name(), first.shape(), type, first.item_offsets(), first.item_offsets() != nullptr,
           first.is_from_matlab()},
          std::move(datasets)};
}

graph::Value Inputs::open(const std::string& address) {
  const h5::ReadOptions plain{.unpack = options_.read.unpack};
  if (!streamed_.empty()) return streamed_.emplace_back(input_of({&open_dense(address, plain)})).value;
  std::vector<DatasetSource*> datasets{&datasets_.emplace_back(h5::parse_address(address), options_.read)};
  const h5::Array& first = datasets[0]->array();
  if (!options_.imag.empty()) {
    datasets.push_back(&datasets_.emplace_back(h5::parse_address(options_.imag), plain));
    require_parts(first, datasets[1]->array());
  }
  Input input = input_of(datasets);
  if (!options_.offsets.empty()) {
    input.value.offsets =
        read_offsets(open_dense(options_.offsets, {.unpack = {.raw = true}}).array(), first);
  }
  return streamed_.emplace_back(input).value;
}

Input Inputs::open_table(const std::string& address) { return input_of({&open_dense(address, {})}); }

std::vector<std::string> Inputs::warnings() const {
  std::vector<std::string> all;
  for (const DatasetSource& dataset : datasets_) {
    for (const std::string& warning : dataset.array().warnings()) {
      if (std::ranges::count(all, warning) == 0) all.push_back(warning);
    }
  }
  return all;
}

std::vector<std::string> Inputs::names() const {
  std::vector<std::string> names;
  for (const DatasetSource& dataset : datasets_) names.push_back(dataset.array().name());
  return names;
}

std::vector<std::string> Inputs::files() const {
  std::vector<std::string> files;
  for (const DatasetSource& dataset : datasets_) {
    files.insert(files.end(), dataset.array().files().begin(), dataset.array().files().end());
  }
  return files;
}

bool Inputs::reads(const std::string& file, const std::string& path) const {
  return std::ranges::any_of(datasets_, [&](const DatasetSource& dataset) {
    const h5::Address& address = dataset.array().address();
    return address.path == path && sys::is_same_file(address.file, file);
  });
}

std::string Inputs::identity() const {
  const h5::ReadOptions& how = options_.read;
  std::string text = fmt::format("{} {} {} {} {}", how.field, how.pairs,
                                 to_string({options_.imag.empty(), options_.offsets.empty()}), how.unpack.raw,
                                 static_cast<int>(how.unpack.gaps));
  for (const DatasetSource& dataset : datasets_) text += "\n" + dataset.array().identity();
  for (const std::string& file : files()) text += "\n" + sys::version_of(file);
  return text;
}

}  // namespace crunch::job
