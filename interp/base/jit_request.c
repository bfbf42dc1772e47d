// A request is a list of records. Each is a letter for its kind, a size, that many bytes and a
// zero.
#include "interp/base/jit_request.h"

#include "interp/base/containers.h"

#include <string.h>

enum { JOB = 'j', OPTION = 'o', NAME = 'n', CONTENTS = 'c', LAZY_CONTENTS = 'l', COUNTERS = '#' };

static void write_record(FILE *file, char kind, const char *data, size_t size) {
  fputc(kind, file);
  fwrite(&size, sizeof size, 1, file);
  if (size) fwrite(data, 1, size, file);
  fputc(0, file);
}

void jit_request_write(const JitRequest *request, FILE *file) {
  write_record(file, JOB, request->job, strlen(request->job));
  if (request->adds_counters) write_record(file, COUNTERS, "", 0);
  for (size_t i = 0; i < arrlenu(request->options); i++)
    write_record(file, OPTION, request->options[i], strlen(request->options[i]));
  for (size_t i = 0; i < arrlenu(request->files); i++) {
    const JitFile *input = &request->files[i];
    write_record(file, NAME, input->name, strlen(input->name));
    write_record(file, input->is_lazy ? LAZY_CONTENTS : CONTENTS, input->contents.data,
                 input->contents.size);
  }
}

bool jit_request_read(Bytes bytes, JitRequest *request) {
  *request = (JitRequest){};
  const char *name = "";
  for (char *next = bytes.data, *end = next + bytes.size; next < end;) {
    char kind = *next++;
    Bytes record = {.data = next + sizeof record.size};
    if ((size_t)(end - next) < sizeof record.size) return false;
    memcpy(&record.size, next, sizeof record.size);
    if ((size_t)(end - record.data) <= record.size) return false;
    next = record.data + record.size + 1;
    switch (kind) {
    case JOB: request->job = record.data; break;
    case COUNTERS: request->adds_counters = true; break;
    case OPTION: arrput(request->options, record.data); break;
    case NAME: name = record.data; break;
    default: arrput(request->files, ((JitFile){name, record, kind == LAZY_CONTENTS}));
    }
  }
  return request->job;
}

void jit_request_free(JitRequest *request) {
  arrfree(request->options);
  arrfree(request->files);
}
