// Compiled transforms against the general kernels, which the other tests check. A GPU has its driver compile
// the text, and a CPU plays it.

#include <doctest/doctest.h>

#include <thread>

#include "crunch/fft/compiled/kernel_text.hpp"
#include "crunch/fft/detail/tables/chirp.hpp"
#include "crunch/fft/detail/tables/tables.hpp"
#include "crunch/team/compilation.hpp"
#include "ptx_player.hpp"
#include "team/kokkos.hpp"
#include "transformed.hpp"

namespace crunch::test {
namespace {

namespace compiled = detail::compiled;

constexpr const char* compiled_label = "crunch::fft::compiled";

template <class R>
struct CompiledCase {
  using Values = std::vector<Complex<R>>;

  Machine machine;
  FftPlan plan;
  std::vector<compiled::Schedule> schedules;
  FftOptions options;
  /// One team is full, and the next one isn't.
  Shape shape{schedules.size() == 1 ? schedules[0].lines + 1 : 2, plan.length};

  [[nodiscard]] Values with(Compilation when, const Values& values) const {
    const Compilation before = set_compilation(when);
    Values bins;
    const bool is_compiled = launches_kernel(
        compiled_label, [&] { bins = transformed<Complex<R>>(values, shape, options, machine); });
    set_compilation(before);
    CHECK(is_compiled == (when == Compilation::at_once));
    return bins;
  }

  /// In place, with the tables that its method would give the kernel.
  [[nodiscard]] Values played(Values values) const {
    const ExecutionSpace& space = default_space();
    compiled::Tables tables;
    std::optional<Chirp<R>> chirp;
    std::array<Buffer<Complex<R>>, 3> steps;
    if (plan.method == FftMethod::bluestein) {
      const ChirpTables<R> own = chirp.emplace(space, plan.length, plan.parts[0].length, machine).tables();
      tables = compiled::Tables{.chirp = own.chirp, .shift = own.shift, .filters = own.filters};
    } else if (plan.method == FftMethod::four_step) {
      const int fine = compiled::Tables::fine_columns;
      const Index bins = plan.parts[0].length;
      steps = {root_products<R>(space, plan.length, bins, fine, 1),
               root_products<R>(space, plan.length, ceil_div(plan.parts[1].length, fine), bins, fine),
               root_products<R>(space, plan.length, fine, bins, 1)};
      tables = compiled::Tables{steps[0].data(), steps[1].data(), steps[2].data()};
    }
    Values work(values.size());
    for (const compiled::Schedule& schedule : schedules) {
      const compiled::DenseLines lines{(schedule.part == compiled::Part::rows ? work : values).data(),
                                       (schedule.part == compiled::Part::columns ? work : values).data(),
                                       static_cast<int>(shape[0]), static_cast<int>(shape[1])};
      const compiled::Arguments arguments(schedule, lines, options.transform == Transform::fft ? 1 : -1,
                                          fft_scale(options, plan.length), tables);
      play_ptx<R>(
          kernel_text(schedule, 90),
          {schedule.teams_for(lines.count), schedule.lanes, schedule.scratch_bytes(), machine.lane_order},
          &arguments);
    }
    return values;
  }

  void check(const Values& values) const {
    const Values general = with(Compilation::never, values);
    if constexpr (on_gpu) {
      CHECK(same_bits(with(Compilation::at_once, values), general));
    } else {
      CHECK(same_bits(played(values), general));
    }
  }
};

/// None unless all kernels of the plan have one.
std::vector<compiled::Schedule> schedules_of(const FftPlan& plan, int point_bytes, const Machine& machine) {
  std::vector<compiled::Schedule> schedules;
  for (const compiled::Part part : compiled::parts_of(plan, point_bytes, machine)) {
    const auto schedule = compiled::schedule_for(plan, part, point_bytes, machine);
    if (!schedule) return {};
    schedules.push_back(*schedule);
  }
  return schedules;
}

/// Returns whether the length has a compiled kernel.
template <class R>
bool check_compiled(Index length, Random& random) {
  const std::vector<Machine> all = large_machines();
  const Machine& machine = all[random.between(0, std::ssize(all) - 1)];
  const FftPlan plan = plan_fft(length, sizeof(Complex<R>), machine.with_large_scratch());
  const auto schedules = schedules_of(plan, sizeof(Complex<R>), machine);
  if (schedules.empty()) return false;
  INFO("length ", length, " of ", sizeof(Complex<R>), " bytes, ", plan.describe());
  const CompiledCase<R> test{
      machine, plan, schedules, {random.coin() ? Transform::fft : Transform::ifft, {1}}};
  auto values = random.values<Complex<R>>(element_count(test.shape));
  // In a line of zeros, the sign of each bin depends on every step.
  for (Index i = 0; i < length; ++i) values[i] = values[i] * R{0};
  test.check(values);
  return true;
}

}  // namespace

TEST_CASE("a compiled transform has the bits of the general one") {
  Random random(21);
  // Copies at both ends, fused passes, held and shared primes, Bluestein's method, and four steps in one
  // kernel or two.
  for (const Index length : {6, 29, 625, 323, 134, 1340, 251, 1279, 9856, 15125}) {
    CHECK_MESSAGE(check_compiled<float>(length, random), length);
    CHECK_MESSAGE(check_compiled<double>(length, random), length);
  }
}

TEST_CASE("compiled transforms of drawn lengths have the bits of the general ones" *
          doctest::test_suite("sweep")) {
  Random random(22);
  for (int count = 0; count < 40;) {
    const Index length = random.coin()
                             ? random.log_between(2, 4096)
                             : random.between(8, 32) * random.between(8, 32) * random.between(8, 16);
    count += (random.coin() ? check_compiled<float>(length, random) : check_compiled<double>(length, random))
                 ? 1
                 : 0;
  }
}

TEST_CASE("on every card, a compiled transform fits a multiprocessor") {
  Random random(23);
  for (const Card& card : cards()) {
    for (int trial = 0; trial < 40; ++trial) {
      const int point_bytes = trial % 2 == 0 ? 8 : 16;
      const FftPlan plan =
          plan_fft(random.log_between(2, 20000), point_bytes, card.machine.with_large_scratch());
      INFO(card.name, ", ", plan.describe());
      for (const compiled::Schedule& schedule : schedules_of(plan, point_bytes, card.machine)) {
        CHECK(schedule.scratch_bytes() <= card.machine.large_scratch_bytes);
        CHECK(schedule.teams * schedule.lanes <= card.multiprocessor_lanes);
      }
    }
  }
}

TEST_CASE("a transform is compiled in the background, once it has had some work" * doctest::skip(!on_gpu) *
          doctest::test_suite("sweep")) {
  const ExecutionSpace& space = default_space();
  const Shape shape{4096, 770};
  const Buffer<c64> values("test::values", element_count(shape));
  const auto lines = planes(dense(values.data(), shape));
  Fft<float> fft(shape, {.axes = {1}});
  fft.reserve(space, shape);
  int calls = 0;
  while (calls < 5000 && !launches_kernel(compiled_label, [&] { fft(space, lines.as_const(), lines); })) {
    ++calls;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  CHECK(calls > 1);
  CHECK(calls < 5000);
}

}  // namespace crunch::test
