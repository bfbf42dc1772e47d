// The table of parts.
#include "interp/base/part.h"

const DevicePart *device_part(void) {
  static const DevicePart AMPERE = {80};
  return &AMPERE;
}
