// What makes build systems take cusim-nvcc for nvcc: a folder shaped like a CUDA toolkit, and the
// words by which nvcc describes itself.
#pragma once

#include "frontend/build/build.h"

// Makes the folder if it is not there. Returns null after printing why it cannot.
const char *toolkit_root(const Build *build);

void print_nvcc_version(const Toolchain *toolchain);

// What nvcc -v prints of its folders and its link command.
void print_nvcc_settings(const Build *build, const char *root);
