// Device code as it lies in an object file.
#pragma once

#include "interp/base/embedded.h"
#include "interp/base/text.h"

Bytes with_header(const char *magic, CodeParts parts, Bytes bitcode);
