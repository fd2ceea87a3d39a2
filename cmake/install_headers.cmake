# Run by `cmake --install`. Installs the headers that docs/library.md shows, and the private ones that they include.
set(pending
  crunch.hpp
  arrays/any_array.hpp arrays/chain.hpp arrays/copy.hpp arrays/elementwise.hpp
  arrays/functions.hpp arrays/literal.hpp arrays/reduce.hpp arrays/reduce_plan.hpp
  blas/gemv.hpp blas/gram.hpp blas/matmul.hpp blas/team_gemv.hpp blas/team_gram.hpp blas/team_matmul.hpp
  calls/factorisations.hpp calls/products.hpp calls/signals.hpp calls/transforms.hpp
  core/error.hpp core/host_threads.hpp core/macros.hpp core/outcome.hpp core/scalar.hpp core/shape.hpp core/strided.hpp
  core/type.hpp
  eigen/eigh.hpp eigen/lstsq.hpp eigen/svd.hpp eigen/team_eigh.hpp eigen/team_lstsq.hpp eigen/team_svd.hpp
  fft/fft.hpp fft/lazy_window.hpp fft/options.hpp fft/team_fft.hpp
  filter/circular.hpp filter/filter.hpp filter/plan.hpp
  ragged/queue.hpp ragged/ragged.hpp
  selection/interpolate.hpp selection/median.hpp
  solve/cholesky.hpp solve/factor_plan.hpp solve/qr.hpp solve/solve.hpp solve/team_blocked_cholesky.hpp
  solve/team_cholesky.hpp solve/team_in_registers.hpp solve/team_lu.hpp solve/team_panels.hpp solve/team_qr.hpp
  spectral/csd.hpp spectral/options.hpp spectral/psd.hpp spectral/spectrogram.hpp spectral/stft.hpp
  tall/reduced_qr.hpp tall/row_tree.hpp
  team/atomic.hpp team/buffer.hpp team/compilation.hpp team/crews.hpp team/faults.hpp team/lanes.hpp team/launch.hpp
  team/lockstep.hpp team/machine.hpp team/scratch.hpp team/space.hpp team/threads.hpp team/tiles.hpp team/views.hpp
  team/warp_crews.hpp)

set(installed "")
while(pending)
  list(POP_FRONT pending header)
  list(FIND installed ${header} place)
  if(place EQUAL -1)
    list(APPEND installed ${header})
    cmake_path(GET header PARENT_PATH folder)
    file(INSTALL "${crunch_sources}/${header}" DESTINATION "${crunch_headers}/${folder}")
    file(STRINGS "${crunch_sources}/${header}" included REGEX "^#include \"crunch/")
    list(TRANSFORM included REPLACE "^#include \"crunch/([^\"]+)\".*" "\\1")
    list(APPEND pending ${included})
  endif()
endwhile()
