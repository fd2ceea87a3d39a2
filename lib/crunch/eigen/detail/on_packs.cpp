#include "crunch/eigen/detail/abreast.hpp"
#include "crunch/eigen/detail/tasks.hpp"

namespace crunch::eigen {
namespace {

/// As many matrices as a pack is wide.
template <class T>
class PackOfItems {
 public:
  using Numbers = Abreast<Real<T>>;
  static constexpr int width = Numbers::width;

  /// Beyond the batch, the last item is repeated.
  PackOfItems(const Batch<operand_count>& batch, int first) : count_(std::min(width, batch.count - first)) {
    for (int k = 0; k < width; ++k) at_[k] = batch(first + std::min(k, count_ - 1));
  }

  template <class Load>
  AbreastOf<T> gather(const Load& load) const {
    T elements[width];
    for (int k = 0; k < width; ++k) elements[k] = load(at_[k]);
    const auto* const reals = reinterpret_cast<const Real<T>*>(elements);
    if constexpr (is_complex<T>) {
      const auto parts = unzip(Pack<Real<T>>::load(reals), Pack<Real<T>>::load(reals + width));
      return {Numbers::of(parts.re.values), Numbers::of(parts.im.values)};
    } else {
      return Numbers::of(Pack<T>::load(reals).values);
    }
  }

  template <class Store, class... Values>
  void scatter(const Store& store, const Values&... values) const {
    for (int k = 0; k < count_; ++k) store(at_[k], own(values, k)...);
  }

 private:
  static int own(int index, int /*k*/) { return index; }
  static Real<T> own(const Numbers& numbers, int k) { return numbers.values[k]; }
  static bool own(const typename Numbers::Truths& truths, int k) { return truths.bits[k] != 0; }
  static Complex<Real<T>> own(const Complex<Numbers>& numbers, int k) {
    return {own(numbers.re, k), own(numbers.im, k)};
  }

  int count_;
  At at_[width];
};

template <class Task>
struct PackKernel {
  using T = typename Task::Element;
  static constexpr int max_lanes = 1;
  static constexpr int registers = 0;

  Assignment<Task> assignment;

  void operator()(const Lanes& lanes, Scratch scratch) const {
    // Copies, which the compiler knows that the stores leave alone.
    const Task task = assignment.task;
    const EigenPlan plan = assignment.plan;
    AbreastOf<T>* const own = scratch[Slot<AbreastOf<T>>{}];
    task(Solo(), plan, EigenWork<AbreastOf<T>>{own, own + plan.matrix_elements},
         PackOfItems<T>(assignment.batch, lanes.team().rank * PackOfItems<T>::width));
  }
};

}  // namespace

template <class Task>
void launch_on_packs(const ExecutionSpace& space, const Assignment<Task>& assignment) {
  using T = typename Task::Element;
  const Launch launch{ceil_div(assignment.batch.count, PackOfItems<T>::width), 1,
                      assignment.plan.scratch_bytes(sizeof(AbreastOf<T>))};
  launch_teams(Task::label, space, launch, PackKernel<Task>{assignment});
}

#define CRUNCH_FOR_TYPE(T)                                                              \
  template void launch_on_packs(const ExecutionSpace&, const Assignment<EighTask<T>>&); \
  template void launch_on_packs(const ExecutionSpace&, const Assignment<SvdTask<T>>&);  \
  template void launch_on_packs(const ExecutionSpace&, const Assignment<LstsqTask<T>>&)

CRUNCH_FOR_TYPE(f32);
CRUNCH_FOR_TYPE(f64);
CRUNCH_FOR_TYPE(c64);
CRUNCH_FOR_TYPE(c128);

#undef CRUNCH_FOR_TYPE

}  // namespace crunch::eigen
