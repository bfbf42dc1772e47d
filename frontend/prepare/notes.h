// Makes and recognises the notes that interp/base/notes.h describes.
#pragma once

#include "frontend/prepare/steps.h"
#include "interp/base/notes.h"

bool is_note(LLVMValueRef value, const char *start_of_tag);

// At the builder.
void build_note(const Unit *unit, const char *tag, LLVMValueRef *operands, unsigned count);
// The note follows the access, so that one that is a fault in any run is reported as that alone.
void build_note_after(const Unit *unit, LLVMValueRef access, const char *tag,
                      LLVMValueRef *operands, unsigned count);

LLVMOpcode operation_of(LLVMValueRef value); // of an instruction or a constant expression; else 0
bool is_member_address(LLVMValueRef address);
