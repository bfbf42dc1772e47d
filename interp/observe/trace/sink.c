// Where a trace goes. It bypasses stdio, so that a failure is seen at once and the program's own
// streams are left alone.
#include "interp/observe/trace/sink.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/report/json_text.h"
#include "interp/report/output_path.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

enum { BATCH_BYTES = 64 * 1024, USUAL_PIECE = 256 };

char *sink_open(Sink *sink, const char *path, uint64_t limit) {
  *sink = (Sink){.descriptor = STDERR_FILENO, .limit = limit};
  if (!path) return nullptr;
  sink->path = output_path(path);
  sink->descriptor = open(sink->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (sink->descriptor >= 0) return nullptr;
  char *error = format_string("cannot write the trace %s: %s", sink->path, strerror(errno));
  free(sink->path);
  return error;
}

bool sink_admit(Sink *sink) {
  if (sink->limit && sink->records == sink->limit) sink->at_limit = true;
  if (sink_ended(sink)) return false;
  sink->records++;
  return true;
}

void sink_write(Sink *sink, const char *text) {
  size_t length = strlen(text);
  if (length) memcpy(arraddnptr(sink->pending, length), text, length);
}

void sink_print(Sink *sink, const char *format, ...) {
  size_t used = arrlenu(sink->pending);
  for (size_t room = USUAL_PIECE;;) {
    arrsetcap(sink->pending, used + room);
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(sink->pending + used, room, format, arguments);
    va_end(arguments);
    if (length <= 0) return;
    if ((size_t)length < room) {
      arrsetlen(sink->pending, used + (size_t)length);
      return;
    }
    room = (size_t)length + 1;
  }
}

static int append_piece(const char *piece, size_t length, void *context) {
  Sink *sink = context;
  if (length) memcpy(arraddnptr(sink->pending, length), piece, length);
  return 0;
}

static bool needs_no_escape(const char *text) {
  while (*text >= ' ' && *text <= '~' && *text != '"' && *text != '\\') text++;
  return !*text;
}

void sink_write_json_string(Sink *sink, const char *text) {
  if (text && needs_no_escape(text)) {
    arrput(sink->pending, '"');
    sink_write(sink, text);
    arrput(sink->pending, '"');
    return;
  }
  json_t *string = text_json(text);
  json_dump_callback(string, append_piece, sink, JSON_ENCODE_ANY);
  json_decref(string);
}

// Returns how many bytes went out. The signals that come with a failure would kill the program.
static size_t write_pending(Sink *sink) {
  sigset_t signals, previous;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  sigaddset(&signals, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &signals, &previous);
  size_t done = 0;
  while (done < arrlenu(sink->pending) && !sink->failure) {
    ssize_t count = write(sink->descriptor, sink->pending + done, arrlenu(sink->pending) - done);
    if (count >= 0)
      done += (size_t)count;
    else if (errno == EAGAIN)
      poll(&(struct pollfd){.fd = sink->descriptor, .events = POLLOUT}, 1, -1);
    else if (errno != EINTR)
      sink->failure = errno;
  }
  if (sink->failure) sigtimedwait(&signals, nullptr, &(struct timespec){});
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  return done;
}

static void remove_partial_line(const Sink *sink, size_t written) {
  const char *newline = memrchr(sink->pending, '\n', written);
  off_t partial = (off_t)(newline ? sink->pending + written - (newline + 1) : (ptrdiff_t)written);
  off_t end = lseek(sink->descriptor, 0, SEEK_CUR);
  // A device or a pipe cannot take it back.
  if (end >= partial) (void)ftruncate(sink->descriptor, end - partial);
}

void sink_flush(Sink *sink, bool urgent) {
  // On stderr a trace must keep its place among the findings.
  if (!arrlenu(sink->pending) || (!urgent && sink->path && arrlenu(sink->pending) < BATCH_BYTES))
    return;
  if (!sink->failure) {
    size_t written = write_pending(sink);
    if (sink->failure && sink->failure != EPIPE && sink->path) {
      remove_partial_line(sink, written);
      fprintf(stderr, "cusim: error: cannot write the trace %s: %s; the program goes on untraced\n",
              sink->path, strerror(sink->failure));
    }
  }
  arrdeln(sink->pending, 0, arrlen(sink->pending));
}

bool sink_close(Sink *sink) {
  sink_flush(sink, true);
  // A network file system may say only now that it is full.
  if (sink->path && close(sink->descriptor) && !sink->failure) {
    sink->failure = errno;
    fprintf(stderr, "cusim: error: cannot write the trace %s: %s\n", sink->path, strerror(errno));
  }
  // Whoever closed a pipe has seen enough.
  bool complete = !sink->failure || sink->failure == EPIPE;
  sink->failure = EBADF;
  arrfree(sink->pending);
  return complete;
}
