#pragma once

#include "crunch/core/constant.hpp"
#include "crunch/core/packet.hpp"
#include "crunch/solve/team_lu.hpp"

namespace crunch {

/// As `team_lu` with one right-hand side, to the same bits, but it leaves only U and that side. A crew has
/// `n` lanes, at most `Order`, and the rows of its matrix begin with a packet.
///
/// A lane keeps its row in registers. Rows are not exchanged: a lane only notes where its own would be. The
/// pivot's row goes to its place in scratch, where the others read it.
template <int Order, class MatrixOf, class BidsOf>
CRUNCH_INLINE void team_register_lu(const CrewLanes& crews, int n, const MatrixOf& matrix_of,
                                    const BidsOf& bids_of) {
  using T = std::remove_reference_t<decltype(matrix_of(0)(0, 0))>;
  constexpr int width = Packet<T>::size;
  struct Row {
    T values[Order];
    T side;
    int place;
  };
  Private<Row, Crews::max_lanes> rows;
  const std::uint32_t mask = detail::row_mask(n);
  const auto phase = [&](const auto& step) CRUNCH_INLINED {
    crews.phase([&](int crew, const Worker& lane) CRUNCH_INLINED {
      step(rows[Worker{crew * lane.count + lane.rank}], matrix_of(crew), bids_of(crew, lane), lane.rank);
    });
  };
  // Calls `body(first, packet)` for the packets of row `i`, from the one with column `From` on.
  const auto for_each_packet = [n]<int From>(const ByRows<T>& a, int i, Constant<From>, const auto& body)
                                   CRUNCH_INLINED {
                                     auto* const packets = reinterpret_cast<Packet<T>*>(&a(i, 0));
                                     CRUNCH_UNROLL
                                     for (int first = From / width * width; first < Order; first += width) {
                                       if (first < n) body(first, packets[first / width]);
                                     }
                                   };

  phase([&](Row& row, const ByRows<T>& a, const Bids& bids, int i) CRUNCH_INLINED {
    row = Row{{}, a(i, n), i};
    for_each_packet(a, i, Constant<0>{}, [&](int first, const Packet<T> packet) CRUNCH_INLINED {
      CRUNCH_UNROLL
      for (int e = 0; e < width; ++e) row.values[first + e] = packet.values[e];
    });
    bids.bid(detail::pivot_bid(row.values[0], i, mask));
  });
  for_each_constant<0, Order>([&]<int J>(Constant<J>) CRUNCH_INLINED {
    if (J >= n) return;
    phase([&](Row& row, const ByRows<T>& a, const Bids& bids, int /*rank*/) CRUNCH_INLINED {
      const auto pivot = static_cast<int>(~bids.highest() & mask);
      row.place = row.place == pivot ? J : row.place == J ? pivot : row.place;
      if (row.place != J) return;
      for_each_packet(a, J, Constant<J>{}, [&](int first, Packet<T>& place) CRUNCH_INLINED {
        Packet<T> packet;
        CRUNCH_UNROLL
        for (int e = 0; e < width; ++e) packet.values[e] = row.values[first + e];
        place = packet;
      });
      a(J, n) = row.side;
    });
    if (J + 1 == n) return;
    phase([&](Row& row, const ByRows<T>& a, const Bids& bids, int /*rank*/) CRUNCH_INLINED {
      // The lanes of finished rows compute too. Their zeros would send the whole warp down a division's slow
      // path.
      const T factor = quotient(row.place > J ? row.values[J] : a(J, J), a(J, J));
      for_each_packet(a, J, Constant<J + 1>{}, [&](int first, const Packet<T> packet) CRUNCH_INLINED {
        CRUNCH_UNROLL
        for (int e = 0; e < width; ++e) {
          if (first + e > J) row.values[first + e] = mul_sub(factor, packet.values[e], row.values[first + e]);
        }
      });
      row.side = mul_sub(factor, a(J, n), row.side);
      bids.bid(row.place > J ? detail::pivot_bid(row.values[(J + 1) % Order], row.place, mask) : 0);
    });
  });
}

}  // namespace crunch
