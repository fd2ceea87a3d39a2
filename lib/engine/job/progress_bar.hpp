#pragma once

#include "base/sys/stopwatch.hpp"
#include "crunch/core/scalar.hpp"

namespace crunch::job {

/// One line on stderr that shows a long run's progress, rate and time left. Only a terminal gets it.
class ProgressBar {
 public:
  /// `bytes` is the input that the whole run stands for.
  ProgressBar(bool wanted, Index bytes);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void show(double fraction);

 private:
  bool enabled_;
  bool shown_ = false;
  double bytes_;
  double next_seconds_ = 0.5;
  sys::Stopwatch clock_;
};

}  // namespace crunch::job
