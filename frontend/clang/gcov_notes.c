// A .gcno file is a header and then records, each a tag, a length and fields (see GCC's gcov-io.h).
// clang writes the format of GCC 9 to 11, where lengths count words of 32 bits and strings are
// padded to a word. Since GCC 12 they count bytes, with no padding, and the header has a checksum.
#include "frontend/clang/gcov_notes.h"

#include "interp/base/files.h"

#include <stdio.h>
#include <string.h>

enum { TAG_FUNCTION = 0x01000000, TAG_LINES = 0x01450000, FIRST_TO_COUNT_BYTES = 12 };

typedef struct Conversion {
  const uint32_t *next, *end;
  FILE *out;
  bool counts_bytes;
} Conversion;

GcovVersion gcov_version_of(Bytes notes) {
  return notes.size >= 2 * sizeof(uint32_t) ? ((const uint32_t *)notes.data)[1] : 0;
}

unsigned gcov_major(GcovVersion version) {
  return (((version >> 24) - 'A') * 10) + ((version >> 16 & 0xff) - '0');
}

static uint32_t take_word(Conversion *file) { return file->next < file->end ? *file->next++ : 0; }

static uint32_t put_word(Conversion *file, uint32_t word) {
  fwrite(&word, sizeof word, 1, file->out);
  return word;
}

static void copy_words(Conversion *file, unsigned count) {
  while (count--) put_word(file, take_word(file));
}

// Null for the empty string that ends a list.
static const char *take_string(Conversion *file) {
  uint32_t words = take_word(file);
  if (!words || words > file->end - file->next) return nullptr;
  file->next += words;
  return (const char *)(file->next - words);
}

static const char *put_string(Conversion *file, const char *string) {
  size_t bytes = string ? strlen(string) + 1 : 0, words = (bytes + 3) / 4;
  put_word(file, file->counts_bytes ? bytes : words);
  if (string) fwrite(string, 1, bytes, file->out);
  if (!file->counts_bytes) fwrite("\0\0\0", 1, (words * 4) - bytes, file->out);
  return string;
}

static void convert_fields(Conversion *record, uint32_t tag) {
  if (tag == TAG_FUNCTION) {
    copy_words(record, 3);                   // its number and checksums
    put_string(record, take_string(record)); // its name
    copy_words(record, 1);                   // whether the compiler made it up
    put_string(record, take_string(record)); // its file
  } else if (tag == TAG_LINES) {
    copy_words(record, 1); // the block; then line numbers, and a 0 before each file's name
    while (put_word(record, take_word(record)) || put_string(record, take_string(record))) {
    }
  }
  copy_words(record, record->end - record->next);
}

static void convert_record(Conversion *file, uint32_t tag) {
  uint32_t words = take_word(file);
  if (words > file->end - file->next) words = file->end - file->next;
  Bytes fields;
  Conversion record = {file->next, file->next + words, open_memstream(&fields.data, &fields.size),
                       file->counts_bytes};
  convert_fields(&record, tag);
  fclose(record.out);
  put_word(file, tag);
  put_word(file, file->counts_bytes ? fields.size : fields.size / 4);
  fwrite(keep(fields.data), 1, fields.size, file->out);
  file->next += words;
}

bool convert_gcov_notes(const char *path, GcovVersion version) {
  Bytes notes = read_file(path), converted;
  if (!notes.data) return true; // clang writes none for a source with no functions
  const uint32_t *words = (const uint32_t *)notes.data;
  Conversion file = {words, words + (notes.size / 4),
                     open_memstream(&converted.data, &converted.size),
                     gcov_major(version) >= FIRST_TO_COUNT_BYTES};
  copy_words(&file, 1); // the magic number
  take_word(&file);
  put_word(&file, version);
  copy_words(&file, 1); // a stamp that the .gcda file repeats
  if (file.counts_bytes) put_word(&file, 0);
  take_string(&file);
  put_string(&file, working_directory()); // by which tools find the sources; clang writes "."
  copy_words(&file, 1);
  for (uint32_t tag; (tag = take_word(&file));) convert_record(&file, tag);
  fclose(file.out);
  keep(converted.data);
  return write_file(path, converted);
}
