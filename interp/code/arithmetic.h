// The scalar types and functions that the rows of ops.def and atomics.def are written in.
#pragma once

#include "interp/code/arithmetic/approximate.h"
#include "interp/code/arithmetic/core.h"
#include "interp/code/arithmetic/packed.h"
#include "interp/code/arithmetic/rounding.h"
#include "interp/code/arithmetic/shadow.h"
