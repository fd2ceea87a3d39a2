#pragma once

#include <functional>
#include <type_traits>
#include <vector>

#include "crunch/core/scalar.hpp"

namespace crunch::ranks {

/// The processes that run one job: the ranks of mpirun or srun, or else this one alone. They share the
/// output file, and tell each other only how they fared. Only the main thread may use it.
class World {
 public:
  /// MPI is started only if `may_join` and a launcher has started several ranks.
  explicit World(bool may_join);
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World();

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] int ranks_on_this_node() const { return ranks_on_this_node_; }

  /// The leader makes and publishes the output, and alone speaks to the user.
  [[nodiscard]] bool is_leader() const { return rank_ == 0; }

  /// Runs `step` on every rank. If it throws on any, all throw the Failure of the first such rank.
  void together(const std::function<void()>& step) const;

  /// For a long `step` to call now and then: it ends the step if another rank has failed.
  void give_up_if_another_failed() const;

  /// Every rank's `value`, for every rank.
  template <class T>
    requires std::is_trivially_copyable_v<T>
  [[nodiscard]] std::vector<T> gather(const T& value) const {
    std::vector<T> values(size_, value);
    gather_bytes(&value, sizeof value, values.data());
    return values;
  }

  /// Every rank's `values`, of which all have equally many.
  [[nodiscard]] std::vector<std::vector<Index>> gather(const std::vector<Index>& values) const;

 private:
  void gather_bytes(const void* mine, int bytes, void* all) const;

  int rank_ = 0;
  int size_ = 1;
  int ranks_on_this_node_ = 1;
};

}  // namespace crunch::ranks
