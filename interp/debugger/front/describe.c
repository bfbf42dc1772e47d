// Says where and why the program has stopped.
#include "interp/debugger/front/commands.h"

#include "interp/base/containers.h"

void write_source_line(SourceLocation location, FILE *out) {
  char *line = source_line_text(location);
  const char *shown = line ? printable_text(line) : "(the source cannot be read)";
  if (location.line == 1 && starts_with(shown, BYTE_ORDER_MARK)) shown += strlen(BYTE_ORDER_MARK);
  fprintf(out, "%u\t%s\n", location.line, shown);
  free(line);
}

void write_place(SourceLocation location, FILE *out) {
  char *path = source_shown_path(location);
  fprintf(out, "%s:%u", printable_text(path), location.line);
  free(path);
}

void write_call(View *view, FILE *out) {
  fprintf(out, "%s (", view->call.scope->function);
  const DebugSymbol **parameters = view_list_symbols(view, true);
  for (size_t i = 0; i < arrlenu(parameters); i++) {
    Datum datum;
    fprintf(out, "%s%s=", i ? ", " : "", parameters[i]->name);
    if (view_symbol(view, parameters[i], &datum))
      show_datum(&view->environment, datum, (Style){.is_brief = true}, out);
    else
      fputs("?", out);
  }
  arrfree(parameters);
  fputs(") at ", out);
  write_place(view->call.location, out);
  fputc('\n', out);
}

const char *thread_state_text(ThreadState state) {
  static const char *const TEXTS[] = {[THREAD_ABSENT] = "is not resident",
                                      [THREAD_ENDED] = "has ended",
                                      [THREAD_UNSTARTED] = "has not started",
                                      [THREAD_RUNNING] = "is running",
                                      [THREAD_READY] = "waits for its turn",
                                      [THREAD_SPINNING] = "spins",
                                      [THREAD_AT_WARP_OPERATION] = "waits for lanes of its warp",
                                      [THREAD_AT_BARRIER] = "waits at a barrier"};
  return TEXTS[state];
}

static void write_change(const Point *point, FILE *out) {
  const Change *change = &session.stop.change;
  const DebugType *whole = point->watch->place.type;
  uint64_t offset = change->offset;
  bool is_split = watched_part(whole, &offset, nullptr) != whole;
  fprintf(out, is_split && strpbrk(point->text, "*@") ? "(%s)" : "%s", point->text);
  offset = change->offset;
  Datum value = {watched_part(whole, &offset, out), .first_bit = point->watch->place.first_bit,
                 .bit_count = point->watch->place.bit_count};
  View view;
  session_view(&view);
  for (int is_new = 0; is_new < 2; is_new++) {
    value.bytes = is_new ? change->after : change->before;
    fputs(is_new ? "\nNew value = " : "\nOld value = ", out);
    show_datum(&view.environment, value, (Style){}, out);
  }
}

static void write_point(FILE *out) {
  const Point *point = point_find(session.stop.point);
  if (point && point->watch) {
    fprintf(out, "Watchpoint %u: ", point->number);
    write_change(point, out);
    fputc('\n', out);
  }
  if (session.condition_error)
    fprintf(out, "The condition of %u cannot be tested: %s\n", session.stop.point,
            session.condition_error);
}

static void write_result(FILE *out) {
  const Statement *statement = statement_at(session.run->scene.op);
  View view;
  session_view(&view);
  Datum datum;
  if (!statement || !statement->result || !view.call.scope ||
      !view_symbol(&view, statement->result, &datum))
    return;
  fprintf(out, "Value returned is $%zu = ", history_add(&view, datum));
  show_datum(&view.environment, datum, (Style){}, out);
  fputc('\n', out);
}

static void write_finding(FILE *out) {
  const Finding *finding = &session.launch->latest.finding;
  fprintf(out, "%s [%s]: %s\n", finding->warning ? "Warning" : "Finding",
          FINDING_KINDS[finding->kind].spelling, finding->message);
  if (finding->race.is_within_launch) fputs("(`race` goes to the other access.)\n", out);
}

void write_stop_reason(FILE *out) {
  fputs(session.news ?: "", out);
  free(session.news);
  session.news = nullptr;
  switch (session.stop.reason) {
  case STOP_BREAKPOINT:
  case STOP_WATCHPOINT: return write_point(out);
  case STOP_RETURN: return write_result(out);
  case STOP_FINDING: return write_finding(out);
  case STOP_THREAD_END:
    fputs("The thread is about to end, and has not come to that line.\n", out);
    break;
  case STOP_EARLIER_ACCESS: fputs("The earlier access of the race\n", out); break;
  case STOP_LATER_ACCESS: fputs("The later access of the race\n", out); break;
  case STOP_PAUSE: fputs("Interrupted\n", out); break;
  case STOP_LAUNCH_START:
    fputs("The launch began here; there is no going back further.\n", out);
    break;
  case STOP_LAUNCH_END:
    fprintf(out, "[The launch of %s has ended, and can still be run backwards]\n",
            session.run->scene.launch->kernel->name);
    break;
  case STOP_EXIT:
    fprintf(out, "[The program has exited with status %d]\n", session.exit_status);
    break;
  default: break;
  }
}

void write_position(unsigned breakpoint, FILE *out) {
  static struct {
    uint64_t launch_id, depth;
    ThreadId thread;
    const DebugScope *body;
  } shown;
  View view;
  session_view(&view);
  const Launch *launch = view.thread.launch;
  if (!launch || session.stop.reason == STOP_LAUNCH_END) {
    shown.launch_id = 0;
    return;
  }
  bool is_other_thread = shown.launch_id != launch->id || !same_thread(shown.thread, session.focus);
  if (is_other_thread) {
    fprintf(out, "[Switching focus to block " DIM3_FORMAT ", thread " DIM3_FORMAT,
            DIM3_FIELDS(view.block_index), DIM3_FIELDS(view.thread_index));
    fprintf(out, view.thread.state == THREAD_RUNNING ? "]\n" : ", which %s]\n",
            thread_state_text(view.thread.state));
  }
  const DebugScope *body = view.call.scope ? view.call.scope->body : nullptr;
  uint64_t depth = body ? call_depth(view.call.frame, body) : 0;
  bool is_other_call = shown.launch_id != launch->id || shown.body != body || shown.depth != depth;
  if (breakpoint) fprintf(out, "Breakpoint %u, ", breakpoint);
  if (body && (is_other_call || breakpoint)) write_call(&view, out);
  if (body)
    write_source_line(view.call.location, out);
  else if (view.thread.frame)
    fprintf(out, "The thread is in %s, which has none of your lines.\n", launch->kernel->name);
  shown = (typeof(shown)){launch->id, depth, session.focus, body};
}
