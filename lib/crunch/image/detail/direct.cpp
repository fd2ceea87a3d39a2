// For a footprint whose box fits no scratch. The box is only imagined, and each term finds its own element.

#include "crunch/image/detail/methods.hpp"
#include "crunch/image/detail/tiles.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail {
namespace {

template <class Coding>
struct DirectCell {
  using Word = typename Coding::Word;
  using Value = typename Coding::Number;
  static constexpr int depth = 1;

  const TileWork& work;
  const Coding& coding;
  const Box& box;
  int column;

  [[nodiscard]] CRUNCH_INLINE Value get(int offset, int /*j*/) const {
    const Division place = work.grid.pitch.divide(column + offset);
    const Index row = box.row(place.quotient).source;
    const int within = box.column(place.remainder);
    return coding.encoded(row < 0 || within == no_column ? coding.fill
                                                         : static_cast<const Word*>(work.in)[row + within]);
  }

  CRUNCH_INLINE void put(int /*offset*/, int /*j*/, Value value) const {
    static_cast<Word*>(work.out)[box.row(0).target + column] = coding.decoded(static_cast<Word>(value));
  }
};

template <class Method>
struct DirectNeighbourhoods {
  using Coding = typename Method::Coding;
  static constexpr int max_lanes = pass_grain;
  static constexpr int registers = 128;
  static constexpr bool large_scratch = true;

  TileWork work;
  Coding coding;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch /*scratch*/) const {
    const Box box(work.grid, lanes.team().rank);
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      for_each_index(lane, box.outputs(), [&](int column) CRUNCH_INLINED {
        Method::compute(work.passes[0], work.terms, DirectCell<Coding>{work, coding, box, column});
      });
    });
  }
};

}  // namespace

void launch_direct(const ExecutionSpace& space, const TilePlan& plan, const TileWork& work) {
  const auto launch = [&]<class Method>(Method) {
    launch_teams("crunch::image::direct", space, {work.grid.teams, pass_grain, 0, plan.machine.lane_order},
                 DirectNeighbourhoods<Method>{work, typename Method::Coding(plan)});
  };
  if (plan.type.bytes() == 4) return with_plain_method<f32, std::int32_t>(plan.method, launch);
  with_plain_method<f64, std::int64_t>(plan.method, launch);
}

}  // namespace crunch::detail
