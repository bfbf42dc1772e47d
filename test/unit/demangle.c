// Linkage names become the names that the source spells.
// RUN: %unit
#undef NDEBUG
#include "interp/report/source.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static bool reads(const char *linkage_name, bool with_parameters, const char *expected) {
  char *name = demangle_name(linkage_name, with_parameters);
  bool same = strcmp(name, expected) == 0;
  free(name);
  return same;
}

int main(void) {
  assert(reads("f", false, "f"));
  assert(reads("_Z5scalePfi", false, "scale") && reads("_Z5scalePfi", true, "scale(float*, int)"));
  assert(reads("_Z5scaleIjEvPT_", false, "scale<unsigned int>"));
  assert(reads("_Z5scaleIfEvPT_", true, "void scale<float>(float*)"));
  assert(reads("_ZN12_GLOBAL__N_14fillILi4EEEvPFviE", false, "(anonymous namespace)::fill<4>"));
  assert(reads("_ZNK3BoxclEi", false, "Box::operator()"));
  assert(reads("_ZZ4scanPiE4tile", false, "scan(int*)::tile"));
  return 0;
}
