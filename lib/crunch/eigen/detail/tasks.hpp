#pragma once

// A task joins a team routine to the strided arrays of a batch. It reaches them through an `item`, which is
// one matrix or a pack of several: `gather(f)` collects `f(offsets)`, and `scatter(f, values...)` calls
// `f(offsets, values...)` with each matrix's own values.

#include "crunch/core/error.hpp"
#include "crunch/core/outcome.hpp"
#include "crunch/core/strided.hpp"
#include "crunch/eigen/detail/runner.hpp"
#include "crunch/eigen/team_eigh.hpp"
#include "crunch/eigen/team_lstsq.hpp"
#include "crunch/team/gpu/linked.hpp"

namespace crunch::eigen {

template <class T>
inline constexpr Type type_of{sizeof(Real<T>) == 8, is_complex<T>};

using At = Offsets<operand_count>;

struct OneItem {
  At at;

  template <class Load>
  CRUNCH_INLINE auto gather(const Load& load) const {
    return load(at);
  }

  template <class Store, class... Values>
  CRUNCH_INLINE void scatter(const Store& store, const Values&... values) const {
    store(at, values...);
  }
};

/// The last two axes of an array.
template <class T>
struct Matrices {
  T* data = nullptr;
  Index row_step = 0;
  Index column_step = 0;

  Matrices() = default;
  Matrices(const Strided<T>& array)
      : data(array.data), row_step(array.strides.end()[-2]), column_step(array.strides.back()) {}

  CRUNCH_INLINE T& operator()(Index origin, int i, int j) const {
    return data[origin + i * row_step + j * column_step];
  }

  [[nodiscard]] bool lies_by_columns() const { return std::abs(row_step) < std::abs(column_step); }
};

/// The places in sorted order whose values and vectors are stored.
struct Kept {
  int first = 0;
  int count = 0;

  [[nodiscard]] CRUNCH_INLINE bool has(int k) const { return k >= first && k < first + count; }
};

CRUNCH_INLINE Outcome outcome_of(bool is_good) { return is_good ? Outcome::done : Outcome::failed; }

template <class T>
struct EighTask {
  enum Operand { matrix, value, vector, outcome };
  using Element = T;
  using R = Real<T>;
  static constexpr const char* label = "crunch::eigh";

  Matrices<const T> a;
  R* values;
  Index value_step;
  Matrices<T> vectors{};
  Outcome* outcomes;
  Kept kept;

  [[nodiscard]] EigenPlan::Traversal traversal() const {
    return {a.lies_by_columns(), vectors.lies_by_columns()};
  }

  template <class Crew, class Work, class Item, class... Method>
  CRUNCH_INLINE void operator()(const Crew& crew, const EigenPlan& plan, const Work& work, const Item& item,
                                const Method&... method) const {
    const auto store_value = [&](const At& at, int k, R element) CRUNCH_INLINED {
      if (kept.has(k)) values[at[value] + (k - kept.first) * value_step] = element;
    };
    const auto store_vector = [&](const At& at, int i, int k, T element) CRUNCH_INLINED {
      if (kept.has(k)) vectors(at[vector], i, k - kept.first) = element;
    };
    const auto is_good = team_eigh(
        crew, plan, work,
        [&](int i, int j) CRUNCH_INLINED {
          return item.gather([&](const At& at) CRUNCH_INLINED { return a(at[matrix], i, j); });
        },
        [&](const auto&... given) CRUNCH_INLINED { item.scatter(store_value, given...); },
        [&](const auto&... given) CRUNCH_INLINED { item.scatter(store_vector, given...); }, method...);
    crew.single([&]() CRUNCH_INLINED {
      item.scatter([&](const At& at, bool own) CRUNCH_INLINED { outcomes[at[outcome]] = outcome_of(own); },
                   is_good);
    });
  }
};

/// For an A with no more columns than rows. `left` gets U, and `right` the conjugate of V.
template <class T>
struct SvdTask {
  enum Operand { matrix, value, left_vector, right_vector, outcome, unit };
  using Element = T;
  using R = Real<T>;
  static constexpr const char* label = "crunch::svd";

  Matrices<const T> a;
  R* values;
  Index value_step;
  Matrices<T> left;
  Matrices<T> right;
  Outcome* outcomes;
  /// Unless it is null, it gets each matrix's unit, and the values are stored without that factor.
  R* units;
  Kept kept;
  RuledSide ruled;

  [[nodiscard]] EigenPlan::Traversal traversal() const {
    return {a.lies_by_columns(), left.lies_by_columns(), right.lies_by_columns()};
  }

  template <class Crew, class Work, class Item, class... Method>
  CRUNCH_INLINE void operator()(const Crew& crew, const EigenPlan& plan, const Work& work, const Item& item,
                                const Method&... method) const {
    const auto store_value = [&](const At& at, int k, R element, R factor) CRUNCH_INLINED {
      if (kept.has(k)) values[at[value] + k * value_step] = units != nullptr ? element : element * factor;
      if (k == 0 && units != nullptr) units[at[unit]] = factor;
    };
    const auto store_u = [&](const At& at, int i, int k, T element) CRUNCH_INLINED {
      if (kept.has(k)) left(at[left_vector], i, k) = element;
    };
    const auto store_v = [&](const At& at, int i, int k, T element) CRUNCH_INLINED {
      if (kept.has(k)) right(at[right_vector], i, k) = conj(element) + T{};
    };
    const auto is_good = team_svd(
        crew, plan, work, ruled,
        [&](int i, int j) CRUNCH_INLINED {
          return item.gather([&](const At& at) CRUNCH_INLINED { return a(at[matrix], i, j); });
        },
        [&](const auto&... given) CRUNCH_INLINED { item.scatter(store_value, given...); },
        [&](const auto&... given) CRUNCH_INLINED { item.scatter(store_u, given...); },
        [&](const auto&... given) CRUNCH_INLINED { item.scatter(store_v, given...); }, method...);
    crew.single([&]() CRUNCH_INLINED {
      item.scatter([&](const At& at, bool own) CRUNCH_INLINED { outcomes[at[outcome]] = outcome_of(own); },
                   is_good);
    });
  }
};

template <class T>
struct LstsqTask {
  enum Operand { matrix, right_side, solution, rank, outcome };
  using Element = T;
  using R = Real<T>;
  static constexpr const char* label = "crunch::lstsq";

  Matrices<const T> a;
  Matrices<const T> b;
  Matrices<T> x;
  double* ranks;
  Outcome* outcomes;
  R rcond;

  [[nodiscard]] EigenPlan::Traversal traversal() const { return {a.lies_by_columns()}; }

  template <class Crew, class Work, class Item>
  CRUNCH_INLINE void operator()(const Crew& crew, const EigenPlan& plan, const Work& work,
                                const Item& item) const {
    const auto store_x = [&](const At& at, int i, int j, T element)
                             CRUNCH_INLINED { x(at[solution], i, j) = element; };
    const auto store_rank = [&](const At& at, R own) CRUNCH_INLINED {
      ranks[at[rank]] = own;
      outcomes[at[outcome]] = outcome_of(own >= 0);
    };
    const auto found = team_lstsq(
        crew, plan, work, rcond,
        [&](int i, int j) CRUNCH_INLINED {
          return item.gather([&](const At& at) CRUNCH_INLINED { return a(at[matrix], i, j); });
        },
        [&](int i, int j) CRUNCH_INLINED {
          return item.gather([&](const At& at) CRUNCH_INLINED { return b(at[right_side], i, j); });
        },
        [&](const auto&... given) CRUNCH_INLINED { item.scatter(store_x, given...); });
    crew.single([&]() CRUNCH_INLINED { item.scatter(store_rank, found); });
  }
};

/// A task, and the items that it is run for.
template <class Task>
struct Assignment {
  Task task;
  EigenPlan plan;
  Batch<operand_count> batch;
  /// The work space that is not scratch.
  typename Task::Element* memory;
};

// One for each EigenPlan::Method. `launch_on_gpu` serves both `scratch` and `memory`.
template <class Task>
CRUNCH_GPU_CODE void launch_on_gpu(const ExecutionSpace& space, const Assignment<Task>& assignment,
                                   LaneOrder order);
template <class Task>
void launch_on_cpu(const ExecutionSpace& space, const Assignment<Task>& assignment);
/// The arrays must be the host's. `memory` holds `plan.host_elements` for each of the `threads`.
template <class Task>
void run_with_lapack(const Assignment<Task>& assignment, int threads);

template <class T>
template <class Task>
void Runner<T>::run(const ExecutionSpace& space, const Task& task, const Shape& batch,
                    const std::array<Shape, operand_count>& strides) const {
  using Method = EigenPlan::Method;
  require_reserved(std::cmp_less_equal(elements(element_count(batch)), memory_.size() + on_host_.size()));
  Assignment<Task> assignment{
      task, plan_, {}, plan_.method == Method::lapack ? on_host_.data() : memory_.data()};
  assignment.plan.down = task.traversal();
  for (const Batch<operand_count>& some : BatchAxes<operand_count>(batch, strides).batches()) {
    assignment.batch = some;
    if (plan_.method == Method::lapack) {
      if constexpr (!std::is_same_v<Task, LstsqTask<T>>) run_with_lapack(assignment, threads_);
    } else if (plan_.method == Method::cpu) {
      if constexpr (!on_gpu) launch_on_cpu(space, assignment);
    } else {
      detail::linked(launch_on_gpu<Task>)(space, assignment, order_);
    }
  }
}

}  // namespace crunch::eigen
