// The findings about threads that fail to meet as they must. The scheduler makes those that every
// run reports, and observe/meeting/ the rest.
#pragma once

#include "interp/code/meeting.h"
#include "interp/exec/frame.h"

// A thread at a barrier.
typedef struct BarrierArrival {
  const Op *op;
  const Site *site;
  unsigned thread;  // in its block
  const Site *call; // where its callers part from another thread's, if both are at one operation
} BarrierArrival;

static inline BarrierArrival arrival_in_frame(const Gang *gang, const Frame *frame, const Op *op,
                                              unsigned lane) {
  return (BarrierArrival){
      .op = op, .site = frame_user_site(frame, op), .thread = gang->first_thread + lane};
}

// Of the first active lane.
static inline BarrierArrival arrival_of(const Gang *gang, const Op *op) {
  return arrival_in_frame(gang, gang->frame, op, mask_next(&gang->active, 0));
}

// A barrier-divergence finding at an arrival, still without its words.
Finding arrival_finding(const Block *block, BarrierArrival arrival);

// Two threads complete one barrier from different operations or calls.
void report_different_barriers(const Block *block, BarrierArrival one, BarrierArrival other,
                               bool warning);

// Words a finding whose thread meets the other at one barrier, in different trips of a loop.
void explain_two_trips(Finding *finding, Dim3 other);

// Reports a barrier number or thread count of the active lanes that PTX does not allow. Returns
// whether there was an error. If the block is stuck, that error is what ends the launch.
bool report_bad_barrier(const Gang *gang, const Op *op, bool is_stuck);

// Whether only some lanes of a warp are active, for a matrix instruction.
static inline bool has_partial_warp(const Gang *gang) {
  return gang->active_warps != gang->whole_warps;
}
// The finding about that, for the caller to report.
Finding partial_warp_finding(const Gang *gang, const Op *op, const char *instruction);
