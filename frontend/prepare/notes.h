// A note tells the checks what the source said of an access, where LLVM's passes would lose that.
// It is a call of llvm.sideeffect with an operand bundle: the passes keep it and its operands, and
// count it as free when they inline and unroll. A plain run's bytecode has nothing of it.
#pragma once

#include "frontend/prepare/steps.h"

// The note follows the access, so that one that is a fault in any run is reported as that alone.
void build_note_after(const Unit *unit, LLVMValueRef access, const char *tag,
                      LLVMValueRef *operands, unsigned count);

LLVMOpcode operation_of(LLVMValueRef value); // of an instruction or a constant expression; else 0
bool is_member_address(LLVMValueRef address);
