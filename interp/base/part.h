// The GPUs that cusim can stand for. All the devices of a process are of one kind.
#pragma once

typedef struct DevicePart {
  unsigned capability; // 86 for compute capability 8.6
} DevicePart;

const DevicePart *device_part(void);
