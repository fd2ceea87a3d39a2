#pragma once

#include <array>
#include <string>

#include "files/writing/result_file.hpp"

namespace crunch::output {

/// It rises when a reader of older result files would misread a new one.
inline constexpr Index result_format = 1;

/// On a result that was appended: the file's modification times before and after.
inline constexpr const char* append_times_attribute = "append_times";

/// The attributes that count the values of one result. All others of the report describe the whole job.
inline constexpr std::array<const char*, 2> count_attributes{"non_finite", "underflowed"};

/// On each named result of a program: its place among them. In files that lack it, each result has the counts
/// of all.
inline constexpr const char* order_attribute = "h5crunch_order";

/// One result of a job. It may have several datasets, as Q and R are.
struct Result {
  std::string address;
  /// Those of its first dataset, or of the complex array that two of them hold.
  Shape shape;
  Type type;
  /// Its `count_attributes`, if it has its own.
  h5::Attributes counts{};
};

/// What a command that wrote a file has to say.
struct Report {
  /// One, or the named results of a program in their order.
  std::vector<Result> results;
  /// As they are stored on the results, but with the counts of all results added up.
  h5::Attributes facts{};
  /// The files that the patterns and lists among its inputs stood for.
  std::vector<std::string> files{};
  /// Whether --resume found the result, and so did nothing.
  bool was_finished = false;
};

/// The report on the `arrays` of `file`, whose attributes hold their counts.
[[nodiscard]] Report report_on(const std::string& file, std::vector<h5::ResultArray> arrays,
                               h5::Attributes facts);

}  // namespace crunch::output
