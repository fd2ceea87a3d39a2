#include "crunch/filter/plan.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <span>

#include "crunch/fft/options.hpp"
#include "crunch/filter/detail/sizes.hpp"

namespace crunch {
namespace detail {

LaneTile lane_tile(const FilterOptions& options, Type type) {
  constexpr Index comfortable_bytes = 16 << 10;
  const auto packet = static_cast<int>(16 / type.bytes());
  const Index tap_bytes = options.complex_taps ? type.bytes() : type.real().bytes();
  LaneTile tile{.tap_pitch = round_up(ceil_div(options.taps, options.up * options.down), packet)};
  for (tile.lanes = 128;; tile.lanes /= 2) {
    tile.outputs = tile.lanes * LaneTile::lane_packets * packet;
    tile.sample_pitch = ((tile.outputs + tile.tap_pitch) / packet | 1) * packet;
    tile.sample_bytes = options.down * tile.sample_pitch * type.bytes();
    tile.bytes = tile.sample_bytes + options.down * tile.tap_pitch * tap_bytes;
    if (tile.bytes <= comfortable_bytes || tile.lanes == warp_lanes) return tile;
  }
}

PackTile pack_tile(const FilterOptions& options, Type type) {
  constexpr Index cached_bytes = 16 << 10;
  const Index periods = cached_bytes / (std::max(options.up, options.down) * type.bytes());
  PackTile tile{.periods = round_up(std::clamp<Index>(periods, 1, ceil_div(options.outputs, options.up) + 1),
                                    PackTile::least_periods),
                .oldest = floor_div(options.offset - (options.taps - 1), options.up)};
  const Index newest = ((options.up - 1) * options.down + options.offset) / options.up;
  tile.pitch = tile.periods + (newest - tile.oldest) / options.down + 1;
  tile.bytes = options.down * tile.pitch * type.bytes();
  return tile;
}

}  // namespace detail

namespace {

/// Times, in units of one real multiply-add of the tiled kernel. To measure them again, run
/// `h5crunch-bench filter --method M` at numbers of taps on both sides of each crossing.
class FilterCosts {
 public:
  FilterCosts(const FilterOptions& options, Type type, bool is_cpu)
      : options_(options), type_(type), is_cpu_(is_cpu) {}

  [[nodiscard]] double of(const FilterPlan& plan) const {
    const auto outputs = static_cast<double>(std::max<Index>(options_.outputs, 1));
    if (plan.method == FilterMethod::plain) return outputs * products() * plain_product();
    if (plan.method == FilterMethod::tiled)
      return round_up_to(outputs, tile_outputs()) * products() * tiled_product();
    const auto block = static_cast<double>(plan.block);
    return round_up_to(outputs, block) / block * static_cast<double>(plan.length) * point(plan);
  }

 private:
  static double round_up_to(double count, double unit) { return std::ceil(count / unit) * unit; }

  [[nodiscard]] double products() const {
    return static_cast<double>(ceil_div(options_.taps, options_.up) * type_.parts() *
                               (options_.complex_taps ? 2 : 1));
  }

  /// On a GPU, neighbouring lanes read further apart the more they skip.
  [[nodiscard]] double plain_product() const {
    return is_cpu_ ? 32 : 8 * static_cast<double>(std::clamp<Index>(options_.down / options_.up, 1, 16));
  }

  /// The large tiles of a decimating filter leave room for few teams.
  [[nodiscard]] double tiled_product() const { return !is_cpu_ && options_.down > 1 ? 1.4 : 1; }

  [[nodiscard]] double tile_outputs() const {
    return static_cast<double>(is_cpu_ ? options_.up * detail::PackTile::least_periods / type_.parts()
                                       : options_.up * detail::lane_tile(options_, type_).outputs);
  }

  /// Of a complex point, there and back.
  [[nodiscard]] double point(const FilterPlan& plan) const {
    const auto bits = static_cast<double>(std::bit_width(static_cast<std::uint64_t>(plan.length)) - 1);
    if (plan.method == FilterMethod::gpu_blocks) {
      // The longest transform exchanges its parts in turn, and the sums of pieces halve the teams that fit.
      const bool is_longest = plan.length * type_.real().bytes() == 32768;
      return (4 * bits - 1) * (plan.pieces * plan.turns + 1) * (plan.pieces > 1 ? 2.1 : is_longest ? 1.4 : 1);
    }
    // A longer block outgrows a core's first cache, and then the Fft takes two passes.
    if (plan.method == FilterMethod::cpu_blocks) return 40 + 5 * bits + 20 * std::max(bits - 12, 0.0);
    if (is_cpu_) return 90 + 10 * bits + (bits > 15 ? 250 : 0);
    return bits > 13 ? 1000 + 10 * bits : 850;
  }

  const FilterOptions& options_;
  Type type_;
  bool is_cpu_;
};

/// A multiple of this many points keeps a warp's loads and stores within whole cache lines.
Index lead_of(Index taps, Index length, int pieces) {
  const Index least = pieces == 1 ? taps - 1 : ceil_div(taps, pieces);
  return round_up(least, length >= 1024 ? 32 : 8);
}

}  // namespace

FilterPlan filter_plan_by(FilterMethod method, const FilterOptions& options, Type type, Index length,
                          int pieces, int turns) {
  if (method == FilterMethod::plain || method == FilterMethod::tiled) return {method, 1, options.taps - 1};
  const Index lead = turns > 1 ? length / 2 : lead_of(options.taps, length, pieces);
  const Index run = ceil_div(length - lead, options.down);
  // Two runs of a real recording are the parts of one complex transform.
  const Index runs = turns * (type.is_complex ? Index{1} : 2);
  return {.method = method,
          .block = runs * run,
          .back = pieces * lead,
          .ahead = (runs - 1) * run * options.down + length - lead - 1,
          .length = length,
          .lead = lead,
          .pieces = pieces,
          .turns = turns};
}

FilterPlan plan_filter(const FilterOptions& options, Type type, bool is_cpu) {
  constexpr int most_pieces = 16;
  constexpr int turns_in_chain = 8;
  // Of the real parts of a block. Scratch holds the block twice.
  constexpr Index most_cached_bytes = 512 << 10;
  // The teams of one remainder write every up-th output, and beyond this hardly one in a sector.
  constexpr int most_tiled_up = 8;
  const FilterCosts costs(options, type, is_cpu);
  FilterPlan best = filter_plan_by(FilterMethod::plain, options, type);
  const auto consider = [&](FilterMethod method, Index length = 0, int pieces = 1, int turns = 1) {
    if (length > 0 && lead_of(options.taps, length, pieces) + options.down > length) return;
    const FilterPlan plan = filter_plan_by(method, options, type, length, pieces, turns);
    if (costs.of(plan) < costs.of(best)) best = plan;
  };
  if (is_cpu ? detail::pack_tile(options, type).fits()
             : options.up <= most_tiled_up && options.offset <= max_filter_taps &&
                   detail::lane_tile(options, type).fits()) {
    consider(FilterMethod::tiled);
  }
  // So few products cost less than a transform, however short the recording.
  if (ceil_div(options.taps, options.up) <= 32) return best;
  if (!is_cpu && options.up == 1) {
    const auto lengths = type.is_double ? std::span<const int>(detail::double_block_lengths)
                                        : std::span<const int>(detail::single_block_lengths);
    for (const int length : lengths) consider(FilterMethod::gpu_blocks, length);
    for (int pieces = 2; pieces <= most_pieces; ++pieces)
      consider(FilterMethod::gpu_blocks, lengths.back(), pieces);
    const Index half = lengths.back() / 2;
    const Index halves = ceil_div(options.taps, half);
    if (halves > 1 && halves <= most_pieces && half % options.down == 0)
      consider(FilterMethod::gpu_blocks, lengths.back(), static_cast<int>(halves), turns_in_chain);
  }
  if (is_cpu && options.up == 1) {
    for (Index length = 256; length * type.real().bytes() <= most_cached_bytes; length *= 2)
      consider(FilterMethod::cpu_blocks, length);
  }
  for (Index length = 256; length <= max_fft_length; length *= 2) consider(FilterMethod::in_memory, length);
  return best;
}

std::string FilterPlan::describe() const {
  if (method == FilterMethod::plain) return "direct sums from memory";
  if (method == FilterMethod::tiled) return "direct sums from scratch";
  const std::string place = method == FilterMethod::gpu_blocks   ? "registers"
                            : method == FilterMethod::cpu_blocks ? "cache"
                                                                 : "memory";
  return "overlap-save in " + place + ", " + std::to_string(length) + " points" +
         (pieces > 1 ? ", " + std::to_string(pieces) + " pieces" : "") + ", blocks of " +
         std::to_string(block);
}

}  // namespace crunch
