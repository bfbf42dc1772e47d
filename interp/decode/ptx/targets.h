// Whether ptxas would take an instruction for a given architecture.
#pragma once

// `target` is such as "80" or "90a". These return null, or a message that the caller frees.
char *ptx_judge_assembly(const char *text, const char *target);
char *ptx_judge_intrinsic(const char *name, const char *target); // without "llvm.nvvm."
