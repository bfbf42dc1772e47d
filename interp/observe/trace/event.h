// What a trace records, and what turns it into one of the formats.
#pragma once

#include "interp/exec/observer.h"
#include "interp/observe/trace/place.h"
#include "interp/observe/trace/sink.h"

// It rises when the meaning of a format changes, but not when something is added.
enum { TRACE_VERSION = 1 };

// One operand, result or address, for each lane of a warp.
typedef struct Column {
  ValueType type;
  uint32_t lanes; // that have a value
  uint64_t bits[WARP_SIZE];
  NamedAddress places[WARP_SIZE]; // where one has a name, it stands for the bits
} Column;

typedef struct WarpAccess {
  Column addresses; // with no lanes, there was no access
  AccessKind kind;
  uint64_t sizes[WARP_SIZE];
} WarpAccess;

// The memory that one instruction touches. Only a copy has two.
enum { ACCESS_SOURCE, ACCESS_TARGET, ACCESS_ROLE_COUNT };

typedef enum WarpEventKind {
  WARP_INSTRUCTION,
  WARP_DIVERGE, // for these two, `others` is the part that lacks the lowest active lane
  WARP_RECONVERGE,
  WARP_SYNC,
  WARP_ARRIVE,
  WARP_RELEASE,
  WARP_FAULT,
  WARP_STEP
} WarpEventKind;

typedef struct StepField {
  const char *key; // null ends a list
  const char *text;
  int64_t number; // where there is no text
} StepField;

enum { MOST_STEP_FIELDS = 8 };

// An event that every format can write from its description. steps.c has them.
typedef struct Step {
  const char *name;
  char sentence[4 * sizeof(PlaceText)];
  StepField fields[MOST_STEP_FIELDS + 1];
  PlaceText places[3]; // for the fields to point to
  // The mbarrier, or the first block of the cluster, that the warp signals or waits for; or null.
  const void *meeting;
  bool waits;
} Step;

// Writes each as a JSON member, after a comma.
void step_write_fields(Sink *sink, const Step *step);

typedef struct WarpEvent {
  WarpEventKind kind;
  const Block *block;
  unsigned warp; // within the block
  uint32_t active, others;
  uint32_t shown; // the active lanes that pass the filter
  const Site *site;
  SourceLocation location; // in the user's code
  unsigned barrier;
  bool grid_barrier;
  const Step *step;
  // Of an instruction:
  const Column *operands, *results;
  size_t operand_count, result_count;
  const WarpAccess *accesses; // by role
} WarpEvent;

const char *event_name(const WarpEvent *event);

static inline Dim3 event_thread(const WarpEvent *event, unsigned lane) {
  return dim3_position(event->block->launch->block, event->warp * WARP_SIZE + lane);
}

typedef struct CopyEvent {
  NamedAddress to, from;
  bool fill;
  uint64_t size;
  WorkOrder order;
} CopyEvent;

typedef struct CallArgument {
  const char *name;
  NamedAddress place; // of its first item, if it is a batch
  bool is_read, is_written;
} CallArgument;

// Of a host library.
typedef struct CallEvent {
  const char *name;
  const CallArgument *arguments;
  size_t argument_count;
  WorkOrder order;
} CallEvent;

static inline const char *call_argument_verb(const CallArgument *argument) {
  return !argument->is_written ? "reads" : argument->is_read ? "updates" : "writes";
}

// Each record passes sink_admit first.
typedef struct TraceWriter TraceWriter;
struct TraceWriter {
  void (*warp)(TraceWriter *self, const WarpEvent *event);
  void (*launch)(TraceWriter *self, const Launch *launch, bool begins);
  void (*copy)(TraceWriter *self, const CopyEvent *event);
  void (*call)(TraceWriter *self, const CallEvent *event);
  void (*range)(TraceWriter *self, const char *name, bool instant);
  void (*finish)(TraceWriter *self);
  // These may be null. The filter on events does not apply to them.
  void (*launch_ends)(TraceWriter *self, const Launch *launch);
  void (*block_ends)(TraceWriter *self, const Block *block);
  void (*barrier_opens)(TraceWriter *self, const Block *block, const uint32_t *arrived, bool grid);
  // A Step.meeting is made afresh, or else its phase ends.
  void (*meeting_changes)(TraceWriter *self, const void *meeting, bool is_new);
};

TraceWriter *text_writer_create(Sink *sink);
TraceWriter *jsonl_writer_create(Sink *sink);
TraceWriter *perfetto_writer_create(Sink *sink);
