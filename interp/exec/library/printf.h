// Device printf.
#pragma once

#include "interp/exec/library/external.h"

// int vprintf(const char *format, void *arguments)
ExternalFunction device_printf;
