// Reads which pages have been touched from /proc/self/pagemap.
#include "interp/observe/init/host_pages.h"

#include "interp/observe/init/contents.h"
#include "interp/report/notice.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

// A look takes time for each page. After so many, the object counts as written.
enum { MOST_LOOKS = 64, PAGES_AT_ONCE = 512 };

// mincore would take a page that is swapped out for one that was never there.
static const uint64_t PRESENT_OR_SWAPPED = 3ULL << 62;

static bool define_touched_pages(int map, const Object *object, Contents *contents) {
  uint64_t page_bytes = (uint64_t)getpagesize(), entries[PAGES_AT_ONCE];
  for (uint64_t place = 0; place < object->size;) {
    size_t count = MIN(howmany(object->size - place, page_bytes), PAGES_AT_ONCE);
    off_t position = (off_t)((object->address + place) / page_bytes * sizeof *entries);
    if (pread(map, entries, count * sizeof *entries, position) !=
        (ssize_t)(count * sizeof *entries))
      return false;
    for (size_t i = 0; i < count; i++, place += page_bytes)
      if (entries[i] & PRESENT_OR_SWAPPED)
        contents_set(contents, place, MIN(page_bytes, object->size - place), BYTE_DEFINED, 0);
  }
  return true;
}

static void define_all_but_pattern(const Object *object, Contents *contents) {
  enum { WORD = sizeof UNWRITTEN_PATTERN };
  uint64_t written = 0; // where the run of written words began
  for (uint64_t place = 0; place + WORD <= object->size; place += WORD) {
    if (memcmp(object->storage + place, &UNWRITTEN_PATTERN, WORD) != 0) continue;
    contents_set(contents, written, place - written, BYTE_DEFINED, 0);
    written = place + WORD;
  }
  contents_set(contents, written, object->size - written, BYTE_DEFINED, 0);
}

bool host_pages_need_look(Object *object, uint64_t period) {
  if (!object->has_fresh_pages && (!object->is_lent || object->freed)) return false;
  const Contents *contents = contents_of(object);
  return contents_are_doubtful(contents) && contents->last_look != period;
}

void host_pages_look(Object *object, uint64_t period) {
  if (!host_pages_need_look(object, period)) return;
  Contents *contents = contents_of(object);
  contents->last_look = period;
  if (contents->looks++ >= MOST_LOOKS) {
    contents_define_all(contents);
    return;
  }
  if (object->is_lent) {
    define_all_but_pattern(object, contents);
    return;
  }
  // It is not kept open, since the program may close any descriptor, or fork.
  int map = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
  if (map < 0 || !define_touched_pages(map, object, contents)) {
    notice_once(
        "/proc/self/pagemap cannot be read, so managed and pinned memory counts as written");
    contents_define_all(contents);
  }
  if (map >= 0) close(map);
}
