#include "crunch/fft/detail/plans/plane_plan.hpp"

#include <bit>

namespace crunch::detail {
namespace {

bool has_small_butterflies(const FftPlan& plan) {
  return (plan.method == FftMethod::fixed || plan.method == FftMethod::mixed) && plan.length > 1 &&
         std::ranges::max(plan.radices) <= max_butterfly;
}

/// What follows from the request alone.
class PlaneLayout {
 public:
  PlaneLayout(const PlaneRequest& request, int point_bytes)
      : request_(request),
        point_bytes_(point_bytes),
        width_(static_cast<int>(request.first.length)),
        height_(static_cast<int>(request.second.length)),
        gap_(request.walk == Walk::along && request.first.radices[0] * point_bytes % 128 == 0 ? 1 : 0),
        pitch_((width_ + gap_ * (width_ / request.first.radices[0] - 1)) | 1) {}

  [[nodiscard]] int bytes_of(int planes) const { return planes * height_ * pitch_ * point_bytes_; }

  [[nodiscard]] PlanePlan plan(const Machine& machine) const {
    constexpr Index team_bytes = 32 << 10;
    const Radices& down = request_.second.radices;
    const auto planes =
        static_cast<int>(std::max<Index>(1, std::min(team_bytes / (Index{width_} * height_ * point_bytes_),
                                                     machine.large_scratch_bytes / bytes_of(1))));
    PlanePlan plan{{.planes = planes,
                    .scratch_bytes = bytes_of(planes),
                    .walk = request_.walk,
                    .width = Divisor(width_),
                    .height = Divisor(height_),
                    .team_rows = Divisor(planes * height_),
                    .row_span = Divisor(width_ / request_.first.radices[0]),
                    .column_span = height_ / down[0],
                    .column_bins = height_ / down[down.count - 1],
                    .pitch = pitch_,
                    .gap_bits = gap_ > 0 ? std::countr_zero<unsigned>(request_.first.radices[0]) : 30},
                   {}};
    for (int pass = 0; pass < request_.first.radices.count; ++pass) add_row_pass(plan, pass);
    plan.shape.turn = plan.shape.pass_count;
    for (int pass = 0; pass < down.count; ++pass) add_column_pass(plan, pass);
    plan.shape.lanes = best_lanes(plan.shape, machine);
    return plan;
  }

 private:
  /// Starts pass `number` of `line`. `done` and `left` are the products of the radices before and after it.
  static PlanePass& add_pass(PlanePlan& plan, const FftPlan& line, int number, int done, int left) {
    PlaneShape& shape = plan.shape;
    PlanePass pass{.radix = line.radices[number],
                   .first_butterfly = static_cast<int>(plan.butterflies.size())};
    if (shape.pass_count > 0) {
      const PlanePass& before = shape.passes[shape.pass_count - 1];
      pass.first_twiddle = before.first_twiddle + (before.radix - 1) * before.twiddle_pitch;
    }
    if (line.method == FftMethod::fixed ? number > 0 : number + 1 < line.radices.count) {
      pass.twiddling = line.method == FftMethod::fixed ? Twiddling::before : Twiddling::after;
      pass.twiddle_pitch = line.method == FftMethod::fixed ? done : left;
    }
    return shape.passes[shape.pass_count++] = pass;
  }

  /// `bin` is made of the digits that are done, and `point` of those that are left.
  static std::uint16_t index_of(const FftPlan& line, int number, int bin, int point) {
    const bool is_last = number + 1 == line.radices.count;
    return is_last || (number > 0 && line.method == FftMethod::fixed) ? bin : point;
  }

  /// `value` with the order of its digits reversed. Its highest digit is that of pass `begin`, and its lowest
  /// that of the pass before `end`.
  static int reversed(const Radices& radices, int begin, int end, int value) {
    int result = 0;
    for (int pass = end - 1; pass >= begin; value /= radices[pass--]) {
      result = result * radices[pass] + value % radices[pass];
    }
    return result;
  }

  void add_row_pass(PlanePlan& plan, int number) const {
    const Radices& radices = request_.first.radices;
    if (radices[number] == 1) return;
    const int done = radices.product(0, number);
    const int left = radices.product(number + 1, radices.count);
    PlanePass& pass = add_pass(plan, request_.first, number, done, left);
    pass.is_along_rows = true;
    pass.leg_step = plan.shape.column_offset(done);
    pass.butterflies = done * left;
    for (int point = 0; point < left; ++point) {
      const int start = done * pass.radix * reversed(radices, number + 1, radices.count, point);
      for (int bin = 0; bin < done; ++bin) {
        plan.butterflies.push_back(
            {plan.shape.column_offset(start + bin), index_of(request_.first, number, bin, point), 0});
      }
    }
  }

  void add_column_pass(PlanePlan& plan, int number) const {
    const Radices& radices = request_.second.radices;
    const int done = radices.product(0, number);
    const int left = radices.product(number + 1, radices.count);
    PlanePass& pass = add_pass(plan, request_.second, number, done, left);
    pass.leg_step = left * pitch_;
    pass.butterflies = plan.shape.planes * done * left;
    for (int plane = 0; plane < plan.shape.planes; ++plane) {
      for (int block = 0; block < done; ++block) {
        for (int point = 0; point < left; ++point) {
          const int row = plane * height_ + block * pass.radix * left + point;
          const int bin = reversed(radices, 0, number, block);
          plan.butterflies.push_back({row * pitch_, index_of(request_.second, number, bin, point),
                                      static_cast<std::uint16_t>(plane)});
        }
      }
    }
  }

  /// By a model in which a pass takes as long as its busiest lane, and as many teams run side by side as
  /// scratch and registers allow.
  [[nodiscard]] int best_lanes(const PlaneShape& shape, const Machine& machine) const {
    constexpr int reserved_bytes = 1024;
    constexpr int trip_latency = 6;
    const int most_lanes = plane_max_lanes(point_bytes_);
    const int points = shape.team_rows.value() * width_;
    const Index most_teams =
        std::max<Index>(1, machine.multiprocessor_scratch_bytes / (shape.scratch_bytes + reserved_bytes));
    int best = 0;
    double best_rate = 0;
    for (int lanes = 2 * warp_lanes; lanes <= most_lanes; lanes += warp_lanes) {
      int time = 2 * trip_latency;
      for (int pass = 0; pass < shape.pass_count; ++pass) {
        const int radix = shape.passes[pass].radix;
        time += ceil_div(points / radix, lanes) * (trip_latency + radix);
      }
      const double rate = static_cast<double>(std::min<Index>(most_teams, most_lanes / lanes)) / time;
      if (rate > 1.02 * best_rate) {
        best_rate = rate;
        best = lanes;
      }
    }
    return best;
  }

  PlaneRequest request_;
  int point_bytes_;
  int width_;
  int height_;
  int gap_;
  int pitch_;
};

}  // namespace

bool fits_one_kernel(const PlaneRequest& request, int point_bytes, const Machine& machine) {
  return !machine.is_cpu && has_small_butterflies(request.first) && has_small_butterflies(request.second) &&
         request.first.length * request.second.length <= most_plane_points &&
         PlaneLayout(request, point_bytes).bytes_of(1) <= machine.large_scratch_bytes;
}

PlanePlan plan_plane(const PlaneRequest& request, int point_bytes, const Machine& machine) {
  return PlaneLayout(request, point_bytes).plan(machine);
}

}  // namespace crunch::detail
