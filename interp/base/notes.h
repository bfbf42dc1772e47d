// A note tells the checks what the source said, where LLVM's passes would lose that. It is a call
// that does nothing but name some values at one point of the program, under a tag:
//
//     call void @llvm.sideeffect() ["cusim.alignment"(ptr %address, i32 16)]
//
// The passes keep it and its operands, and count it as free when they inline and unroll. A plain
// run's bytecode has nothing of it. The frontend writes notes, and the decoder reads them.
#pragma once

#define NOTE_FUNCTION "llvm.sideeffect"

// Each of these files of frontend/prepare/ gives the operands of its own.
#define NOTE_SUBSCRIPTS "cusim.subscripts" // subscripts.c
#define NOTE_ALIGNMENT "cusim.alignment"   // casts.c
#define NOTE_COUNT "cusim.count"           // counters.c; only under --device-coverage
#define NOTE_WITNESS "cusim.witness."      // witnesses.c; the name of an operation follows
#define NOTE_INTEGERS NOTE_WITNESS "integers"
// A negative index counts from the end, and a length need not be constant.
#define NOTE_PYTHON_SUBSCRIPTS NOTE_SUBSCRIPTS ".python"

// The debugger's, from statements.c and mirrors.c. The place of each says which scope it is in.
#define NOTE_FOR_DEBUGGER "cusim.debug."
#define NOTE_STATEMENT NOTE_FOR_DEBUGGER "statement"   // a line begins
#define NOTE_FIRST_STATEMENT NOTE_STATEMENT ".first"   // and so does its function
#define NOTE_RETURNED NOTE_FOR_DEBUGGER "returned"     // ([value, the callee's DISubprogram])
#define NOTE_VARIABLE NOTE_FOR_DEBUGGER "variable"     // (address, DILocalVariable)
#define NOTE_ASSIGNMENT NOTE_FOR_DEBUGGER "assignment" // (address in a mirror, value)
#define MIRROR_TAG "cusim.mirror"                      // metadata on a mirror's alloca

// These are metadata on an instruction, not calls: see frontend/prepare/checked.h.
#define CHECKED_TAG "cusim.checked"
#define PRODUCT_TAG "cusim.product"
#define SPECULATED_TAG "cusim.speculated"
