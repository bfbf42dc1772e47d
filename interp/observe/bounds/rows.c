// Reports an index that is outside its row or member array.
#include "interp/observe/bounds/rows.h"

#include "interp/base/containers.h"
#include "interp/exec/registers.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static int64_t index_of(const Gang *gang, const Op *probe, unsigned subscript, unsigned lane) {
  const Subscripts *subscripts = probe->detail;
  const Register *source = gang_register(gang, op_input(probe, 1 + 2 * subscript));
  uint64_t bits = register_lane(source, lane);
  bool extends = source->register_class == CLASS_32 && !subscripts->each[subscript].is_unsigned;
  return extends ? (int32_t)bits : (int64_t)bits;
}

// The first index of an access that is out of range.
typedef struct Overrun {
  const char *mark; // its place in the pattern
  int64_t index;
  uint64_t length;
} Overrun;

// Writes the pattern with this lane's indices.
static Overrun write_access(FILE *out, const Gang *gang, const Op *probe, unsigned lane) {
  const Subscripts *subscripts = probe->detail;
  Overrun overrun = {};
  unsigned subscript = 0;
  for (const char *next = subscripts->pattern; *next; next++) {
    if (*next != '#' && *next != '%') {
      fputc(*next, out);
      continue;
    }
    int64_t index = index_of(gang, probe, subscript, lane);
    uint64_t length = gang_input(gang, probe, 2 + 2 * subscript++, lane);
    fprintf(out, "%" PRId64, index);
    uint64_t place = (uint64_t)index + (subscripts->wraps && index < 0 ? length : 0);
    if (!overrun.mark && *next == '%' && place >= length) overrun = (Overrun){next, index, length};
  }
  return overrun;
}

static void explain(Finding *finding, const Gang *gang, const Op *probe, unsigned lane) {
  size_t length;
  FILE *out = require_memory(open_memstream(&finding->message, &length));
  fprintf(out, "thread " DIM3_FORMAT " ", DIM3_FIELDS(finding->thread));
  Overrun overrun = write_access(out, gang, probe, lane);
  // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the probe says that there is one
  bool is_row = overrun.mark[-2] == ']', is_last = strcmp(overrun.mark, "%]") == 0;
  fputs(", ", out);
  if (!is_last) fprintf(out, "whose index %" PRId64 " is ", overrun.index);
  fprintf(out, "%s of its %s of %" PRIu64, overrun.index < 0 ? "before the start" : "past the end",
          !is_row   ? "array"
          : is_last ? "row"
                    : "dimension",
          overrun.length);
  fclose(out);
  finding->advice = is_row ? "this reaches into another row: guard the index, or make the rows "
                             "longer. To go through all the rows on purpose, use a flat pointer"
                           : "this reaches into what lies beside the array: guard the index, or "
                             "make the array longer";
}

void check_subscripts(const Gang *gang, const Op *probe) {
  LaneMask outside = mask_and(gang->active, register_mask(gang_register(gang, probe->in[0])));
  unsigned lane = mask_next(&outside, 0);
  Finding finding = gang_finding(gang, probe, lane, FINDING_OUT_OF_BOUNDS);
  finding.warning = true;
  finding.count = mask_count(&outside);
  if (finding_repeats(&finding)) return;
  explain(&finding, gang, probe, lane);
  finding_report(&finding);
}
