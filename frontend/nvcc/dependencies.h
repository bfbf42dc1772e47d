// The rules for Make that -M and its kin ask for.
#pragma once

#include "frontend/build/build.h"

const char *dependency_rule(const Build *build, const Compiled *compiled, const char *target);
