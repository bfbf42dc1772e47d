// Tells work that was meant for a capture from work that is meant to run beside it.
#include "runtime/graph/escape.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/run/run.h"

// A pointer that an operation is given.
typedef struct GivenPointer {
  uint64_t key;
  bool may_write;
} GivenPointer;

struct SideWork {
  GivenPointer *captured; // stb_ds map, of the graph's first `nodes_seen` nodes
  size_t nodes_seen;
  char *first; // describes the first piece that ran at once
  HostStack first_issued_at;
};

static void add_argument(GivenPointer **arguments, uint64_t address, bool may_write) {
  if (allocation_object_at(address)) arrput(*arguments, ((GivenPointer){address, may_write}));
}

static void add_pointers_among(GivenPointer **arguments, const uint8_t *bytes, size_t size,
                               bool may_write) {
  for (uint64_t word; size >= sizeof word; bytes += sizeof word, size -= sizeof word) {
    memcpy(&word, bytes, sizeof word);
    add_argument(arguments, word, may_write);
  }
}

// Whether the parameter that is `later` places before the last, in a signature such as
// "add(float const*, float*)", points to constants.
static bool points_to_constants(const char *signature, size_t later) {
  const char *end = strrchr(signature, ')');
  for (int depth = 0; end && later && end > signature;) {
    end--;
    depth += (*end == ')' || *end == '>') - (*end == '(' || *end == '<');
    later -= !depth && *end == ',';
  }
  static const char ENDING[] = " const*";
  return end && (size_t)(end - signature) >= strlen(ENDING) &&
         starts_with(end - strlen(ENDING), ENDING);
}

static void add_kernel_arguments(GivenPointer **arguments, const KernelCall *call) {
  const Parameter *parameters = call->kernel->parameters;
  char *signature = demangle_name(call->kernel->linkage_name, true);
  for (size_t i = 0; i < arrlenu(parameters); i++)
    add_pointers_among(arguments, call->parameters + parameters[i].offset, parameters[i].size,
                       !points_to_constants(signature, arrlenu(parameters) - 1 - i));
  free(signature);
}

// An stb_ds array, for the caller to free. What a library's call does with each is not known.
static GivenPointer *arguments_of(const Operation *operation) {
  GivenPointer *arguments = nullptr;
  if (operation_type(operation) == cudaGraphNodeTypeKernel) {
    add_kernel_arguments(&arguments, &operation->kernel);
  } else if (operation->kind == &COPY_OPERATION) {
    add_argument(&arguments, operation->copy.to.address, true);
    add_argument(&arguments, operation->copy.from.address, false);
  } else if (operation->kind == &FILL_OPERATION) {
    add_argument(&arguments, operation->fill.to.address, true);
  } else if (operation->kind == &ROUTINE_OPERATION) {
    add_pointers_among(&arguments, operation->routine.arguments, operation->routine.argument_bytes,
                       false);
  }
  return arguments;
}

static void catch_up(SideWork *side, const Graph *graph) {
  for (; side->nodes_seen < arrlenu(graph->nodes); side->nodes_seen++) {
    GivenPointer *arguments = arguments_of(&graph->nodes[side->nodes_seen]->operation);
    for (size_t i = 0; i < arrlenu(arguments); i++)
      if (arguments[i].may_write || hmgeti(side->captured, arguments[i].key) < 0)
        hmputs(side->captured, arguments[i]);
    arrfree(arguments);
  }
}

static bool depends_on_captured_work(Capture *capture, const Operation *operation) {
  catch_up(capture->side_work, capture->graph);
  GivenPointer *arguments = arguments_of(operation);
  bool depends = false;
  for (size_t i = 0; i < arrlenu(arguments); i++) {
    const GivenPointer *captured = hmgetp_null(capture->side_work->captured, arguments[i].key);
    // Side work that fills what captured work only reads may be preparing the graph's input.
    depends |= captured && captured->may_write;
  }
  arrfree(arguments);
  return depends;
}

static void report(const Capture *capture, const char *work, const HostStack *issued_at,
                   const char *where, const char *advice) {
  Finding finding = {
      .kind = FINDING_CAPTURE_ESCAPE,
      .warning = true,
      .location = host_stack_locate(issued_at),
      .message = format_string("%s runs at once in %s, and will not be in the graph that is being "
                               "captured",
                               work, where),
      .advice = advice};
  finding_add_note(&finding, host_stack_locate(&capture->begun_at), "the capture begins here");
  finding_report(&finding);
}

static void report_side_work(const Capture *capture, const char *work, const HostStack *issued_at) {
  report(capture, work, issued_at, "a stream that has not joined the capture",
         "use the capturing stream, or first make this one wait for an event recorded in that");
}

static void report_default_work(const Capture *capture, const char *work,
                                const Operation *operation) {
  report(capture, work, &operation->issued_at, "the default stream",
         operation->kind == &ROUTINE_OPERATION
             ? "give the library's handle or plan the capturing stream, as by cublasSetStream"
             : "name the capturing stream, in the launch or in the call's Async form; or if this "
               "is to run only once, move it before the capture");
}

// Whether it is the stream that work goes to when the program names none.
static bool is_default(const Stream *stream) {
  const HostThread *thread = host_thread();
  for (size_t i = 0; thread->per_thread_default && i < arrlenu(thread->streams); i++)
    if (thread->streams[i] == stream) return true;
  return !stream->id;
}

void escape_check_operation(const Stream *stream, const Operation *operation) {
  // A library that relaxes its thread's mode does so to work outside the capture.
  if (!(run_options()->checks & CHECK_MEMORY) || operation->kind == &FREE_OPERATION ||
      host_thread()->capture_mode == cudaStreamCaptureModeRelaxed)
    return;
  Capture *capture = capture_of_thread(stream->context);
  if (!capture || capture->invalidated) return;
  if (!capture->side_work) capture->side_work = allocate_zeroed(1, sizeof *capture->side_work);
  SideWork *side = capture->side_work;
  char *work = operation_type(operation) == cudaGraphNodeTypeKernel
                   ? format_string("kernel %s", operation->kernel.kernel->name)
                   : format_string("%s", host_thread()->call);
  if (is_default(stream)) {
    report_default_work(capture, work, operation);
  } else if (depends_on_captured_work(capture, operation)) {
    report_side_work(capture, work, &operation->issued_at);
  } else if (!side->first) {
    side->first = work;
    side->first_issued_at = operation->issued_at;
    return;
  }
  free(work);
}

void escape_check_graph_launch(const Stream *stream) {
  if (!(run_options()->checks & CHECK_MEMORY)) return;
  Operation operation = operation_begin(&EMPTY_OPERATION);
  escape_check_operation(stream, &operation);
}

void escape_end_capture(Capture *capture, bool succeeded) {
  SideWork *side = capture->side_work;
  if (!side) return;
  if (succeeded && side->first && !arrlen(capture->graph->nodes))
    report_side_work(capture, side->first, &side->first_issued_at);
  hmfree(side->captured);
  free(side->first);
  free(side);
}
