// The probes by which the decoder tells the check of dead locals about a variable's life.
#pragma once

typedef enum LifeEvent {
  LIFE_STARTS,
  LIFE_ENDS,
  LIFE_STALE_ACCESS // the next access may go through a pointer from one of its earlier lives
} LifeEvent;

// A probe's inputs: the event, the variable's address, and for the last event whether it does so.
enum { LIFE_EVENT, LIFE_VARIABLE, LIFE_IS_STALE };
