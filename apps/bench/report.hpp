#pragma once

#include <map>
#include <vector>

#include "case.hpp"

namespace crunch::bench {

/// Prints a line for each case, as a table or as JSON, and under a table the geometric means.
class Report {
 public:
  Report(std::string title, bool json) : title_(std::move(title)), json_(json) {}

  void add(const Case& job, const Result& result);
  void summarise() const;

 private:
  struct Speeds {
    std::vector<double> of_peer;
    std::vector<double> of_plain;
    std::vector<double> of_copy;
  };

  std::string title_;
  bool json_;
  std::map<std::string, Speeds> by_precision_;
};

}  // namespace crunch::bench
