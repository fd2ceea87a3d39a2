#include "engine/stream/pipeline.hpp"

#include <optional>

#include "base/sys/stop.hpp"
#include "base/sys/stopwatch.hpp"

namespace crunch::stream {
namespace {

class Pipeline {
 public:
  Pipeline(const std::vector<Stage>& stages, Index slabs, int depth, sys::ThreadPool& pool)
      : stages_(stages), slabs_(slabs), pool_(pool), states_(stages.size()) {
    for (int slot = 0; slot < depth; ++slot) slots_.push_back({.slab = slot});
  }

  void run() {
    std::unique_lock lock(mutex_);
    post_ready();
    while (running_ > 0 || (!error_ && states_.back().next_slab < slabs_)) {
      const std::optional<std::size_t> stage = stage_for_caller();
      if (!stage) {
        changed_.wait(lock);
        continue;
      }
      const Index slab = start(*stage);
      lock.unlock();
      execute(*stage, slab, false);
      lock.lock();
    }
    if (error_) std::rethrow_exception(error_);
  }

 private:
  struct StageState {
    Index next_slab = 0;
    /// Slabs that it has taken on, and those of them that have found a thread.
    int running = 0;
    int executing = 0;
    sys::Stopwatch busy;
  };

  struct Slot {
    Index slab = 0;
    std::size_t next_stage = 0;
  };

  [[nodiscard]] bool is_callers(std::size_t stage) const {
    return stages_[stage].runs == Stage::Runs::on_caller;
  }

  /// The stage that the calling thread runs next: its own if that is ready, or else one for which the pool
  /// has no thread left.
  [[nodiscard]] std::optional<std::size_t> stage_for_caller() const {
    std::optional<std::size_t> found;
    for (std::size_t stage = 0; stage < stages_.size(); ++stage) {
      if (!is_ready(stage)) continue;
      if (is_callers(stage)) return stage;
      found = stage;
    }
    return found;
  }

  [[nodiscard]] bool is_ready(std::size_t stage) const {
    const StageState& state = states_[stage];
    const Slot& slot = slots_[state.next_slab % slots_.size()];
    return !error_ && state.next_slab < slabs_ && slot.slab == state.next_slab && slot.next_stage == stage &&
           (state.running == 0 || stages_[stage].runs == Stage::Runs::side_by_side);
  }

  Index start(std::size_t stage) {
    StageState& state = states_[stage];
    ++state.running;
    ++running_;
    return state.next_slab++;
  }

  /// The last stages go first: their slabs are still in the cache, and they free a slot.
  void post_ready() {
    for (std::size_t stage = stages_.size(); stage-- > 0;) {
      for (; !is_callers(stage) && is_ready(stage) && posted_ + 1 < pool_.threads(); ++posted_) {
        pool_.post([this, stage, slab = start(stage)] { execute(stage, slab, true); });
      }
    }
  }

  void execute(std::size_t stage, Index slab, bool is_posted) {
    const auto slot = static_cast<int>(slab % std::ssize(slots_));
    StageState& state = states_[stage];
    std::unique_lock lock(mutex_);
    if (state.executing++ == 0) state.busy = {};
    lock.unlock();
    std::exception_ptr error;
    try {
      sys::throw_if_stopped();
      stages_[stage].run(slab, slot);
    } catch (...) {
      error = std::current_exception();
    }
    lock.lock();
    if (!error_) error_.swap(error);
    if (--state.executing == 0 && stages_[stage].seconds != nullptr) {
      *stages_[stage].seconds += state.busy.seconds();
    }
    --state.running;
    --running_;
    if (is_posted) --posted_;
    if (++slots_[slot].next_stage == stages_.size()) slots_[slot] = {.slab = slab + std::ssize(slots_)};
    post_ready();
    changed_.notify_one();
  }

  const std::vector<Stage>& stages_;
  Index slabs_;
  sys::ThreadPool& pool_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<StageState> states_;
  std::vector<Slot> slots_;
  /// The tasks under way in all stages, and how many of them were posted to the pool.
  int running_ = 0;
  int posted_ = 0;
  std::exception_ptr error_;
};

}  // namespace

void run_pipeline(const std::vector<Stage>& stages, Index slabs, int depth, sys::ThreadPool& pool) {
  Pipeline(stages, slabs, depth, pool).run();
}

}  // namespace crunch::stream
