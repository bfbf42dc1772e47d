// The table of parts. The figures are those of the CUDA programming guide's "Compute Capabilities".
#include "interp/base/part.h"

#include "interp/base/containers.h"

#include <string.h>

// Only -arch chooses those that CAPABILITY_VALUES leaves out.
static const DevicePart PARTS[] = {
    {75, 1024, 16, 64 << 10, 64 << 10, 256},    // Turing
    {80, 2048, 32, 164 << 10, 163 << 10, 128},  // Ampere: A100
    {86, 1536, 16, 100 << 10, 99 << 10, 128},   // Ampere: RTX 30
    {87, 1536, 16, 164 << 10, 163 << 10, 128},  // Ampere: Orin
    {88, 1536, 16, 100 << 10, 99 << 10, 128},   // Ampere
    {89, 1536, 24, 100 << 10, 99 << 10, 128},   // Ada
    {90, 2048, 32, 228 << 10, 227 << 10, 128},  // Hopper
    {100, 2048, 32, 228 << 10, 227 << 10, 128}, // Blackwell, from here on
    {101, 1536, 24, 228 << 10, 227 << 10, 128}, //
    {103, 2048, 32, 228 << 10, 227 << 10, 128}, //
    {110, 1536, 24, 228 << 10, 227 << 10, 128}, //
    {120, 1536, 24, 100 << 10, 99 << 10, 128},  //
    {121, 1536, 24, 100 << 10, 99 << 10, 128},  //
};

static const DevicePart *_Atomic chosen = &PARTS[1]; // of DEFAULT_CAPABILITY

const DevicePart *device_part(void) { return chosen; }

void device_part_choose(unsigned capability) {
  const DevicePart *part = PARTS + COUNT_OF(PARTS) - 1;
  while (part > PARTS && part->capability > capability) part--;
  chosen = part;
}

// The compiler's default is sm_80, so up to there the user may have named no architecture.
CodeParts parts_of_architecture(unsigned architecture) {
  return architecture > DEFAULT_CAPABILITY ? (CodeParts){architecture, architecture}
                                           : (CodeParts){DEFAULT_CAPABILITY, OLDEST_CAPABILITY};
}

bool parse_capability(const char *text, unsigned *capability) {
  if (strlen(text) != strlen("8.0") || text[1] != '.' || !strstr(CAPABILITY_VALUES, text))
    return false;
  *capability = (unsigned)(text[0] - '0') * 10 + (unsigned)(text[2] - '0');
  return true;
}
