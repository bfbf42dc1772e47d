// A library that the system has installed is found, as it is by nvcc.
// REQUIRES: all
// RUN: %cusim-run %s | grep -x PASS
//
// So too by conda's clang, whose configuration file hides the system. This copy has such a file.
// RUN: rm -rf %t && mkdir -p %t/bin && cp "$(type -P clang)" %t/bin && ln -s "$(dirname "$(readlink -f "$(type -P clang)")")/../lib" %t
// RUN: echo --sysroot=%t > %t/bin/clang.cfg && cp %t/bin/clang{,++}.cfg && export CUSIM_CLANG=%t/bin/clang
// RUN: not %cusim-nvcc -x c++ -E %s 2>&1 | grep 'file not found'
// RUN: mkdir %t/conda-meta && %cusim-nvcc -x c++ -E %s | grep 'class .*UnitTest' > /dev/null
#include <gtest/gtest.h>
int main() { puts("PASS"); }
