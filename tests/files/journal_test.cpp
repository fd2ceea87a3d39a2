#include "files/publishing/journal.hpp"

#include <doctest/doctest.h>
#include <fcntl.h>

#include <filesystem>
#include <numeric>

using namespace crunch;
using output::Journal;

TEST_CASE("a journal takes any number of datasets and inputs") {
  const sys::File file(std::filesystem::temp_directory_path(), O_RDWR | O_TMPFILE);
  file.resize(8192);
  Shape numbers(3000);
  std::iota(numbers.begin(), numbers.end(), 5);
  Journal::append_to(file, {.ranks = 2, .counts = 3000, .annex_bytes = 100}, numbers);
  const Tally tally{.gaps = numbers, .outputs = {{1, 2, 3}}, .findings = {{1, {{0, 7}}}}};
  Journal(file, 1).write({.round = 4, .remaining = {whole({2, 3})}, .tally = tally});

  CHECK(!Journal(file, 0).read());
  const Progress progress = Journal(file, 1).read().value_or(Progress{});
  CHECK((progress.round == 4 && progress.tally.gaps == numbers &&
         progress.remaining == std::vector{whole({2, 3})}));
  CHECK((progress.tally.outputs.at(0).subnormal == 3 && progress.tally.findings.at(1).flags[1] == 7));
  CHECK((Journal(file, 0).dataset_offsets() == numbers));
  Journal::remove_from(file);
  CHECK(file.status().bytes == 8192);
}
