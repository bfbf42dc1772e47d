// Holds each thread's flag.
#include "interp/report/tentative.h"

static thread_local _Atomic bool *flag;

void tentative_begin(_Atomic bool *has_report) { flag = has_report; }

bool tentative_drops_report(void) {
  if (flag) *flag = true;
  return flag;
}
