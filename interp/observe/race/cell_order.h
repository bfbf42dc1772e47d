// What the numbers of cells say of their order (see cell.h), for one cell and for a vector of them.
#pragma once

#include "interp/observe/race/cell.h"

#define INLINE [[gnu::always_inline]] static inline

// It holds for all the lanes of one access.
typedef struct CellOrder {
  Cell floor;      // all below it happen before the access
  Cell others_end; // from the floor up to here they are other blocks', and none happens before it
  Cell own_start, synced_end;
  Cell warp_synced_end; // from own_start up to here, those of a lane's warp happen before it
  Cell sure_start;      // from here on, none happens before it for any other reason
} CellOrder;

enum : Cell { FAR = CELL_THREAD_BITS + 1, WARP_CELLS = WARP_SIZE << CELL_THREAD_SHIFT };

// The two commonest reasons for a cell to happen before the access that leaves `own`.
INLINE bool is_old_or_own(const CellOrder *order, Cell cell, Cell own) {
  Cell apart = cell < order->own_start ? FAR : (cell ^ own) & CELL_THREAD_BITS;
  return !(cell < order->floor ? 0 : apart);
}

// 0 if the cell is known to happen before that access. Else it grows with the distance between
// their threads, as in record.c.
INLINE Cell farness(const CellOrder *order, Cell cell, Cell own) {
  Cell apart = (cell ^ own) & CELL_THREAD_BITS;
  if (cell < order->own_start) return cell < order->floor ? 0 : FAR;
  return cell < (apart < WARP_CELLS ? order->warp_synced_end : order->synced_end) ? 0 : apart;
}

// Whether a cell whose farness is not 0 may yet happen before the access.
INLINE bool is_in_doubt(const CellOrder *order, Cell cell) {
  return cell >= order->others_end && cell < order->sure_start;
}

INLINE bool is_of_other_block(const CellOrder *order, Cell cell) {
  return cell - order->floor < order->others_end - order->floor;
}

INLINE bool precedes_all_lanes(const CellOrder *order, Cell cell) {
  return cell < order->floor || cell - order->own_start < order->synced_end - order->own_start;
}

// The same for vectors. Processors compare those with a sign, so cells are compared as ranks: with
// their top bit flipped. A comparison gives -1 where it holds.

#ifdef __AVX512F__
enum { VECTOR_CELLS = 16 };
#else
enum { VECTOR_CELLS = 8 };
#endif
typedef Cell Cells __attribute__((ext_vector_type(VECTOR_CELLS), aligned(sizeof(Cell))));
typedef int32_t Ranks __attribute__((ext_vector_type(VECTOR_CELLS)));

typedef struct RankOrder {
  Ranks floor, others_end, own_start, synced_end, warp_synced_end, sure_start;
  bool has_doubts; // some cell could be in doubt
} RankOrder;

INLINE Ranks ranks_of(Cells cells) { return (Ranks)(cells ^ 1U << 31); }

INLINE RankOrder rank_order(CellOrder order) {
  return (RankOrder){ranks_of(order.floor),
                     ranks_of(order.others_end),
                     ranks_of(order.own_start),
                     ranks_of(order.synced_end),
                     ranks_of(order.warp_synced_end),
                     ranks_of(order.sure_start),
                     order.others_end < order.sure_start};
}

INLINE bool holds_for_all(Ranks comparison) { return __builtin_reduce_and(comparison) < 0; }
INLINE bool holds_for_any(Ranks comparison) { return __builtin_reduce_or(comparison) < 0; }

INLINE Ranks farnesses(const RankOrder *order, Ranks ranks, Cells own) {
  Ranks apart = (ranks ^ (Ranks)own) & (int)CELL_THREAD_BITS;
  Ranks synced_end = apart < (int)WARP_CELLS ? order->warp_synced_end : order->synced_end;
  return ranks < order->own_start ? ~(ranks < order->floor) & (int)FAR
                                  : ~(ranks < synced_end) & apart;
}

INLINE Ranks are_in_doubt(const RankOrder *order, Ranks ranks) {
  return ~(ranks < order->others_end) & (ranks < order->sure_start);
}
