#include "crunch/fft/cpu/long_line_plan.hpp"

#include "crunch/fft/detail/tables/tables.hpp"
#include "crunch/fft/detail/team/butterfly.hpp"

namespace crunch::detail {

template <class R>
PackPoint<R>* LongLinePlan<R>::transform(const Lanes& lanes, Scratch scratch, Lookahead& ahead) const {
  constexpr int width = Pack<R>::width;
  const PackPoint<R>* columns = scratch[points];
  pack_fft(lanes, mixed, scratch[points], scratch, ahead);

  // The passes are done with their scratch.
  PackPoint<R>* const bins = scratch[Slot<PackPoint<R>>{}];
  const Complex<R>* roots = twiddles;
  const Index squares = packs / width;
  for (Index square = 0; square < squares; ++square) {
    Pack<R> re[width];
    Pack<R> im[width];
    CRUNCH_UNROLL
    for (int k = 0; k < width; ++k, roots += width) {
      const PackPoint<R> turned = *columns++ * load_pairs(&roots->re);
      re[k] = turned.re;
      im[k] = turned.im;
    }
    transpose(re);
    transpose(im);
    PackPoint<R> legs[width];
    CRUNCH_UNROLL
    for (int l = 0; l < width; ++l) legs[l] = {re[l], im[l]};
    butterfly<R, width>(legs);
    CRUNCH_UNROLL
    for (int j = 0; j < width; ++j) bins[square + j * squares] = legs[j];
  }
  return bins;
}

template <class R>
LongLineTables<R>::LongLineTables(const ExecutionSpace& space, Index length, const Machine& machine)
    : radices_(mixed_radices(static_cast<int>(length / Pack<R>::width))),
      mixed_(space, radices_),
      twiddles_(root_products<R>(space, length, length / Pack<R>::width, Pack<R>::width, 1)) {
  plan_.packs = static_cast<int>(length / Pack<R>::width);
  plan_.mixed = mixed_.plan(mixed_shape({radices_, sizeof(PackPoint<R>)}, machine));
  plan_.twiddles = twiddles_.data();
  ScratchLayout layout;
  layout.add<std::byte>(plan_.mixed.scratch_bytes + sizeof(PackPoint<R>));
  plan_.points = layout.add<PackPoint<R>>(plan_.packs + 1);
  plan_.scratch_bytes = layout.bytes();
}

template struct LongLinePlan<float>;
template struct LongLinePlan<double>;
template class LongLineTables<float>;
template class LongLineTables<double>;

}  // namespace crunch::detail
