// nvcc's answers to what build systems ask of a compiler before they use it.
#pragma once

#include "frontend/build/build.h"

// Answers a command line that asks only for versions or lists, and otherwise returns false.
// `as_nvcc` is for a caller that believes it is asking nvcc itself.
bool answer_probe(const Build *build, bool as_nvcc);

// The end of --help, where older scripts look for the architectures.
const char *architectures_help(void);

// What nvcc -v prints of its folders and its link command. Returns false after printing why not.
bool print_nvcc_settings(const Build *build);

// For -Xcompiler -v: the host compiler's search list and link line. CMake reads those where a
// wrapper of nvcc, such as Kokkos's, is its C++ compiler.
void print_host_settings(const Build *build);
