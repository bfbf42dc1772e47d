// The folder that build systems take for a CUDA toolkit. frontend/toolkit/ makes it.
#pragma once

#include "frontend/clang/toolchain.h"

// The one that was built or installed with cusim.
const char *toolkit_installed_root(const Toolchain *toolchain);
bool toolkit_installed_root_fits(const Toolchain *toolchain); // it has the toolchain's headers

// One that has the toolchain's headers. Returns null after printing why there is none.
const char *toolkit_root(const Toolchain *toolchain);

// Whether it is one of the toolkit's own folders, whose headers a project must not make its own.
bool is_cuda_directory(const Toolchain *toolchain, const char *directory);

// Under --exec the project's own compilers find CUDA's headers with no -I, as one is often written
// for /usr/local/cuda. cusim's compilers have folders of their own, and take the offer back.
void toolkit_offer_headers(const Toolchain *toolchain);
void toolkit_withdraw_headers(const Toolchain *toolchain);
