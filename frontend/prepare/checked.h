// What the preparation leaves in the IR for --check=arithmetic and --check=float. A plain run
// ignores all of it.
//
//   !cusim.checked      on an operation to check. It is the operation's place in the source, since
//                       one that is moved out of a loop loses its own.
//   !cusim.product      on a fused multiply-add: the place of its product.
//   !cusim.speculated   on an instruction that flatten.c has taken out of its branch. It counts
//                       only for threads that go on to select its result.
//   a witness           a note (notes.h) such as "cusim.witness.expf"(float %result, float %x). It
//                       stands for an operation that is no longer one instruction: a maths
//                       function that has been inlined, or arithmetic that has been folded away.
#pragma once

#include "frontend/prepare/steps.h"
#include "interp/base/notes.h"

// checked.c
typedef struct FunctionRole FunctionRole;
FunctionRole *mark_checked_operations(const Unit *unit);               // before inlining
void settle_checked_operations(const Unit *unit, FunctionRole *roles); // after it; frees them
// Like replace_instruction, for a new instruction that is the same operation in another form.
void replace_operation(const Unit *unit, LLVMValueRef old, LLVMValueRef new);

// witnesses.c
bool is_witness(LLVMValueRef value);
void build_witness(const Unit *unit, const char *name, LLVMValueRef *values, unsigned count);
void witness_integers(const Unit *unit, LLVMValueRef operation);
void witness_libdevice_call(const Unit *unit, LLVMValueRef call, const char *name);
void witness_half_function(const Unit *unit, LLVMValueRef function, const char *name);
bool drop_idle_witnesses(LLVMValueRef function); // true if there were any

// regrouped.c
void hoist_loop_invariants(const Unit *unit, LLVMValueRef function);
