// Keeps the alignment that a cast asks of an array in shared, constant or global memory. In
//
//     float4 v = ((float4 *)tile)[i];    // __shared__ float tile[128]
//
// nvcc makes one load that needs 16-byte alignment. clang sees through the cast, and states only
// the 4 bytes that the array promises. So the access gets a note (see notes.h):
//
//     call void @llvm.sideeffect() ["cusim.alignment"(address, 16)]
#include "frontend/prepare/notes.h"

#include "interp/base/attributes.h"
#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <string.h>
#include <sys/param.h>

enum { WIDEST_ACCESS = 16 };

// One of structures is left out, since those may be packed. A __half is a structure too.
static bool is_in_array_of_numbers(const Unit *unit, LLVMValueRef address) {
  while (operation_of(address) == LLVMGetElementPtr || operation_of(address) == LLVMAddrSpaceCast) {
    if (is_member_address(address)) return false;
    address = LLVMGetOperand(address, 0);
  }
  if (!LLVMIsAGlobalVariable(address)) return false;
  LLVMTypeRef type = LLVMGlobalGetValueType(address);
  while (LLVMGetTypeKind(type) == LLVMArrayTypeKind) type = LLVMGetElementType(type);
  return LLVMTypeIsSized(type) &&
         (LLVMGetTypeKind(type) != LLVMStructTypeKind ||
          LLVMABISizeOfType(LLVMGetModuleDataLayout(unit->module), type) <= sizeof(short));
}

static void note_alignment(const Unit *unit, LLVMValueRef access, LLVMValueRef address,
                           uint64_t stated, uint64_t needed) {
  if (needed <= stated || !is_in_array_of_numbers(unit, address)) return;
  LLVMValueRef operands[] = {address,
                             LLVMConstInt(LLVMInt32TypeInContext(unit->context), needed, false)};
  build_note_after(unit, access, NOTE_ALIGNMENT, operands, COUNT_OF(operands));
}

// Whether it is an element of an array of float4, int2 or the like, which are aligned to their
// size.
static bool is_vector_element(LLVMValueRef address) {
  static const char *const stems[] = {"char", "uchar", "short",    "ushort",    "int",   "uint",
                                      "long", "ulong", "longlong", "ulonglong", "float", "double"};
  if (operation_of(address) != LLVMGetElementPtr || LLVMGetNumOperands(address) != 2) return false;
  LLVMTypeRef type = LLVMGetGEPSourceElementType(address);
  const char *name = LLVMGetTypeKind(type) == LLVMStructTypeKind ? LLVMGetStructName(type) : "";
  for (size_t i = 0; name && starts_with(name, "struct.") && i < COUNT_OF(stems); i++) {
    const char *rest = name + strlen("struct.");
    if (starts_with(rest, stems[i]) &&
        (!strcmp(rest + strlen(stems[i]), "2") || !strcmp(rest + strlen(stems[i]), "4")))
      return true;
  }
  return false;
}

static uint64_t stated_alignment(LLVMValueRef copy, unsigned argument) {
  unsigned kind = LLVMGetEnumAttributeKindForName("align", strlen("align"));
  LLVMAttributeRef attribute = LLVMGetCallSiteEnumAttribute(copy, argument + 1, kind);
  return attribute ? LLVMGetEnumAttributeValue(attribute) : 1;
}

// The assignment of a structure; a call of memcpy goes through a function of CUDA's. Its type is
// gone, but either end may show that it is aligned to its size.
static void note_assignment(const Unit *unit, LLVMValueRef copy) {
  if (!LLVMIsAConstantInt(LLVMGetOperand(copy, 2))) return;
  uint64_t size = LLVMConstIntGetZExtValue(LLVMGetOperand(copy, 2));
  if (size > WIDEST_ACCESS || size & (size - 1)) return;
  bool is_aligned = false;
  for (unsigned end = 0; end < 2; end++)
    is_aligned |=
        stated_alignment(copy, end) >= size || is_vector_element(LLVMGetOperand(copy, end));
  for (unsigned end = 0; is_aligned && end < 2; end++)
    note_alignment(unit, copy, LLVMGetOperand(copy, end), stated_alignment(copy, end), size);
}

void keep_alignments(const Unit *unit, LLVMValueRef function) {
  // Another compiler states the alignment that its GPU code will need.
  if (is_library_function(unit, function) || text_attribute(function, ATTRIBUTE_FOREIGN)) return;
  LLVMTargetDataRef layout = LLVMGetModuleDataLayout(unit->module);
  FOR_EACH_INSTRUCTION (access, function) {
    if (LLVMIsAMemCpyInst(access)) note_assignment(unit, access);
    if (!LLVMIsALoadInst(access) && !LLVMIsAStoreInst(access)) continue;
    bool stores = LLVMIsAStoreInst(access);
    LLVMTypeRef type = LLVMTypeOf(stores ? LLVMGetOperand(access, 0) : access);
    note_alignment(unit, access, LLVMGetOperand(access, stores), LLVMGetAlignment(access),
                   MIN(LLVMABIAlignmentOfType(layout, type), WIDEST_ACCESS));
  }
}
