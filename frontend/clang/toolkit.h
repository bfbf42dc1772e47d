// The folder that build systems take for a CUDA toolkit. frontend/toolkit/ makes it.
#pragma once

#include "frontend/clang/toolchain.h"

// The one that was built or installed with cusim.
const char *toolkit_installed_root(const Toolchain *toolchain);
bool toolkit_installed_root_fits(const Toolchain *toolchain); // it has the toolchain's headers

// One that has the toolchain's headers. Returns null after printing why there is none.
const char *toolkit_root(const Toolchain *toolchain);
