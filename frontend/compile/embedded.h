// Device code as it lies in an object file.
#pragma once

#include "frontend/system/text.h"
#include "interp/base/embedded.h"

Bytes with_header(const char *magic, Bytes bitcode);
