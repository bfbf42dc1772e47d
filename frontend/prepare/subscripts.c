// Keeps the subscripts of an access to a row or a member array, for the check of bounds. LLVM's
// passes would fold tile[2][16] and tile[3][0] into one address, so this comes before them. After
//
//     right = tile[y][x + 1];    // int tile[5][16]
//
// it puts a note (see notes.h):
//
//     call void @llvm.sideeffect() ["cusim.subscripts"(!"reads tile[#][%]", y, 5, x + 1, 16)]
//
// Each # and % has an index and the length of its array, and only a % is to be checked. The rest
// are how programs flatten an array on purpose, or are bounded by the variable itself.
#include "frontend/prepare/notes.h"
#include "frontend/prepare/source_types.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <string.h>

enum { MOST_SUBSCRIPTS = 8, MOST_STEPS = 32 };

// An stb_ds map from a variable's address to its node in the debug information.
typedef struct LocalNode {
  LLVMValueRef key, value;
} LocalNode;

typedef struct Reader {
  const Unit *unit;
  LLVMTargetDataRef layout;
  LocalNode *locals;
} Reader;

// What an address stands for in the source.
typedef struct Path {
  const char *text;                           // with a # for each subscript
  LLVMValueRef operands[2 * MOST_SUBSCRIPTS]; // an index and a length for each
  unsigned count;
  unsigned checked; // a bit for each subscript
  SourceType type;  // of what the text names
  uint64_t offset;  // of the address within that
  bool is_variable; // the text names a whole variable
  bool is_pointer;  // the text names a pointer, and the type is what that points to
  bool is_first;    // the text ends in a literal [0]
  bool in_union;
} Path;

static bool is_subscript(LLVMValueRef address) {
  return operation_of(address) == LLVMGetElementPtr && LLVMGetNumOperands(address) == 3 &&
         LLVMGetTypeKind(LLVMGetGEPSourceElementType(address)) == LLVMArrayTypeKind &&
         LLVMIsNull(LLVMGetOperand(address, 1));
}

// What LLVM's types say that the address points to, or null.
static LLVMTypeRef target_type(LLVMValueRef address) {
  if (operation_of(address) != LLVMGetElementPtr) return nullptr;
  LLVMTypeRef whole = LLVMGetGEPSourceElementType(address);
  if (is_member_address(address))
    return LLVMStructGetTypeAtIndex(whole, LLVMConstIntGetZExtValue(LLVMGetOperand(address, 2)));
  return is_subscript(address) ? LLVMGetElementType(whole) : whole;
}

static void enter_element(Path *path, uint64_t index) {
  path->text = text("%s[%llu]", path->text, (unsigned long long)index);
  path->is_first = !index;
  path->is_variable = path->is_pointer = false;
}

static bool enter_member(Path *path) {
  SourceMember *members = source_members(path->type), found = {};
  // The largest, since an empty base class shares its offset with something else.
  for (size_t i = 0; i < arrlenu(members); i++)
    if (path->offset - members[i].offset < members[i].type.size &&
        members[i].type.size > found.type.size)
      found = members[i];
  arrfree(members);
  if (!found.name) return false;
  if (*found.name) {
    path->text = text("%s%s%s", path->text, path->is_pointer ? "->" : ".", found.name);
    path->is_pointer = false;
  }
  path->is_variable = path->is_first = false;
  path->type = found.type;
  path->offset -= found.offset;
  return true;
}

// Goes into the element or the member that holds the address. clang leaves out such a step where
// it is constant and adds nothing to the address.
static bool enter_part(Path *path) {
  path->in_union |= path->type.kind == SOURCE_UNION;
  if (path->type.kind == SOURCE_STRUCTURE) return enter_member(path);
  if (path->type.kind != SOURCE_ARRAY) return false;
  if (path->is_pointer) enter_element(path, 0);
  path->type = source_inner_type(path->type);
  if (!path->type.size) return false;
  enter_element(path, path->offset / path->type.size);
  path->offset %= path->type.size;
  return true;
}

// False if the declared type has no such array here: the address was cast, or is in a union.
static bool enter_array(Path *path, uint64_t count, uint64_t size) {
  Path inner = *path;
  while (inner.offset || inner.type.kind != SOURCE_ARRAY || inner.type.count != count ||
         inner.type.size != size)
    if (!enter_part(&inner)) {
      path->in_union = inner.in_union;
      return false;
    }
  *path = inner;
  if (path->is_pointer) enter_element(path, 0);
  return true;
}

static void add_subscript(const Reader *reader, Path *path, LLVMValueRef index, uint64_t length,
                          bool is_checked) {
  if (path->count == MOST_SUBSCRIPTS) *path = (Path){.text = "..."};
  path->text = text("%s[#]", path->text);
  path->checked |= (unsigned)is_checked << path->count;
  path->operands[2 * path->count] = index;
  path->operands[(2 * path->count++) + 1] =
      LLVMConstInt(LLVMInt64TypeInContext(reader->unit->context), length, false);
  path->is_first = LLVMIsNull(index);
  path->is_variable = path->is_pointer = path->in_union = false;
}

// Where the declared type is no help. clang names the address of a member after the member, and
// LLVM adds digits to make that unique.
static const char *guessed_text(const Path *path, LLVMValueRef array) {
  if (!is_member_address(array) || !*name_of(array)) return path->text;
  int length = (int)strlen(name_of(array));
  while (length > 1 && strchr("0123456789", name_of(array)[length - 1])) length--;
  return text("%s.%.*s", path->text, length, name_of(array));
}

static void follow_subscript(const Reader *reader, Path *path, LLVMValueRef address) {
  LLVMValueRef array = LLVMGetOperand(address, 0);
  LLVMTypeRef type = LLVMGetGEPSourceElementType(address);
  uint64_t length = LLVMGetArrayLength2(type);
  bool is_declared = enter_array(path, length, LLVMABISizeOfType(reader->layout, type));
  if (!is_declared) path->text = guessed_text(path, array);
  // An array of one element, or of none, stands for as many as its allocation has room for.
  bool is_checked = (is_declared || target_type(array) == type) && length > 1 &&
                    !path->is_variable && !path->in_union &&
                    !(path->is_first && (is_declared || !is_member_address(array)));
  add_subscript(reader, path, LLVMGetOperand(address, 2), length, is_checked);
  path->type = is_declared ? source_inner_type(path->type) : (SourceType){};
  path->offset = 0;
}

// The subscripts so far only gave a place to start from, as in (&tile[y][16])[-1].
static void follow_arithmetic(const Reader *reader, Path *path, LLVMValueRef address) {
  path->checked = 0;
  LLVMTypeRef step = LLVMGetGEPSourceElementType(address);
  uint64_t stride = LLVMABISizeOfType(reader->layout, step);
  // This is how clang finds a base class.
  if (stride == 1 && path->type.kind == SOURCE_STRUCTURE &&
      add_constant_offset(reader->layout, address, &path->offset))
    return;
  if (!path->is_pointer || stride != path->type.size) path->type = (SourceType){};
  add_subscript(reader, path, LLVMGetOperand(address, 1), 0, false);
  path->offset = 0;
}

// The address was loaded from what the path names.
static void follow_pointer(Path *path) {
  while (enter_part(path)) {
  }
  SourceKind kind = path->type.kind;
  bool is_known = kind == SOURCE_POINTER || kind == SOURCE_REFERENCE;
  path->type = is_known ? source_inner_type(path->type) : (SourceType){};
  path->is_pointer = kind == SOURCE_POINTER;
  path->is_variable = path->is_first = path->in_union = false;
  path->checked = 0;
  path->offset = 0;
}

static Path variable_path(Reader *reader, LLVMValueRef address) {
  LLVMValueRef node = hmget(reader->locals, address);
  if (LLVMIsAGlobalVariable(address)) node = global_declaration(reader->unit, address);
  if (node)
    return (Path){source_variable_name(node), .type = source_variable_type(node),
                  .is_variable = true};
  // An extern __shared__ array has no debug information.
  return (Path){.text = LLVMIsAGlobalVariable(address) ? name_of(address) : "(...)"};
}

static Path path_of(Reader *reader, LLVMValueRef address, int steps_left) {
  LLVMOpcode opcode = operation_of(address);
  if (!steps_left ||
      (opcode != LLVMGetElementPtr && opcode != LLVMLoad && opcode != LLVMAddrSpaceCast))
    return variable_path(reader, address);
  Path path = path_of(reader, LLVMGetOperand(address, 0), steps_left - 1);
  if (opcode == LLVMLoad)
    follow_pointer(&path);
  else if (is_subscript(address))
    follow_subscript(reader, &path, address);
  else if (is_member_address(address))
    add_constant_offset(reader->layout, address, &path.offset);
  else if (opcode == LLVMGetElementPtr)
    follow_arithmetic(reader, &path, address);
  return path;
}

static void note_subscripts(Reader *reader, LLVMValueRef access, LLVMValueRef address,
                            const char *verb) {
  while (is_member_address(address)) address = LLVMGetOperand(address, 0);
  if (!is_subscript(address)) return;
  Path path = path_of(reader, address, MOST_STEPS);
  if (!path.checked) return;
  char *pattern = format_string("%s %s", verb, path.text), *mark = pattern;
  for (unsigned i = 0; (mark = strchr(mark + 1, '#')); i++)
    if (path.checked >> i & 1) *mark = '%';
  const Unit *unit = reader->unit;
  LLVMValueRef operands[1 + COUNT_OF(path.operands)] = {
      LLVMMetadataAsValue(unit->context, metadata_text(unit, pattern))};
  free(pattern);
  memcpy(operands + 1, path.operands, sizeof path.operands);
  build_note_after(unit, access, NOTE_SUBSCRIPTS, operands, 1 + (2 * path.count));
}

static bool is_reference(LLVMValueRef call, unsigned argument) {
  static const char *const attributes[] = {"dereferenceable", "dereferenceable_or_null", "byval"};
  for (size_t i = 0; i < COUNT_OF(attributes); i++) {
    unsigned kind = LLVMGetEnumAttributeKindForName(attributes[i], strlen(attributes[i]));
    if (LLVMGetCallSiteEnumAttribute(call, argument + 1, kind)) return true;
  }
  return false;
}

// Whether it is one of CUDA's functions of this kind, such as atomicAdd for "atomic".
static bool has_stem(const char *linkage_name, const char *stem) {
  return starts_with(linkage_name + strspn(linkage_name, "_ZL0123456789"), stem);
}

// A library's function stands for the access that it makes: an atomic, __ldg, or an operator of
// __half's. Any other that is given a pointer may want only a place to start from.
static void note_call(Reader *reader, LLVMValueRef call) {
  if (LLVMIsAMemIntrinsic(call)) {
    LLVMValueRef size = LLVMGetOperand(call, 2);
    if (!LLVMIsAConstantInt(size) || LLVMIsNull(size)) return;
    note_subscripts(reader, call, LLVMGetOperand(call, 0), "writes");
    if (!LLVMIsAMemSetInst(call)) note_subscripts(reader, call, LLVMGetOperand(call, 1), "reads");
    return;
  }
  const char *name = callee_name(call);
  for (unsigned i = 0; *name && i < LLVMGetNumArgOperands(call); i++) {
    LLVMValueRef argument = LLVMGetOperand(call, i);
    if (operation_of(argument) != LLVMGetElementPtr) continue;
    const char *verb = !i && has_stem(name, "atomic")                        ? "updates"
                       : !i && has_stem(name, "ldg")                         ? "reads"
                       : is_reference(call, i) && !strstr(name, "addressof") ? "uses"
                                                                             : nullptr;
    if (verb && is_library_function(reader->unit, LLVMGetCalledValue(call)))
      note_subscripts(reader, call, argument, verb);
  }
}

// As in a[y][x] += 1, whose load has the note.
static bool is_also_loaded(LLVMValueRef address) {
  if (LLVMIsAGetElementPtrInst(address))
    FOR_EACH_USE (use, address)
      if (LLVMIsALoadInst(LLVMGetUser(use))) return true;
  return false;
}

static void note_instruction(Reader *reader, LLVMValueRef instruction) {
  switch (LLVMGetInstructionOpcode(instruction)) {
  case LLVMLoad:
    note_subscripts(reader, instruction, LLVMGetOperand(instruction, 0), "reads");
    break;
  case LLVMStore:
    if (!is_also_loaded(LLVMGetOperand(instruction, 1)))
      note_subscripts(reader, instruction, LLVMGetOperand(instruction, 1), "writes");
    break;
  case LLVMAtomicRMW:
  case LLVMAtomicCmpXchg:
    note_subscripts(reader, instruction, LLVMGetOperand(instruction, 0), "updates");
    break;
  case LLVMCall: note_call(reader, instruction); break;
  default: break;
  }
}

void keep_subscripts(const Unit *unit, LLVMValueRef function) {
  if (is_library_function(unit, function)) return;
  Reader reader = {.unit = unit, .layout = LLVMGetModuleDataLayout(unit->module)};
  FOR_EACH_INSTRUCTION (instruction, function) {
    for (LLVMDbgRecordRef record = LLVMGetFirstDbgRecord(instruction); record;
         record = LLVMGetNextDbgRecord(record))
      if (LLVMDbgRecordGetKind(record) == LLVMDbgRecordDeclare)
        hmput(reader.locals, LLVMDbgVariableRecordGetValue(record, 0),
              LLVMMetadataAsValue(unit->context, LLVMDbgVariableRecordGetVariable(record)));
    note_instruction(&reader, instruction);
  }
  hmfree(reader.locals);
}

static bool is_settled(LLVMValueRef note) {
  unsigned length, operand = 1;
  const char *pattern = LLVMGetMDString(LLVMGetOperand(note, 0), &length);
  for (unsigned i = 0; i < length; i++) {
    if (pattern[i] != '#' && pattern[i] != '%') continue;
    LLVMValueRef index = LLVMGetOperand(note, operand++), bound = LLVMGetOperand(note, operand++);
    if (pattern[i] == '%' && (!LLVMIsAConstantInt(index) || !LLVMIsAConstantInt(bound) ||
                              LLVMConstIntGetZExtValue(index) >= LLVMConstIntGetZExtValue(bound)))
      return false;
  }
  return true;
}

void drop_settled_subscripts(const Unit *unit) {
  LLVMValueRef *notes = calls_of(LLVMGetNamedFunction(unit->module, NOTE_FUNCTION));
  for (size_t i = 0; i < arrlenu(notes); i++)
    if (is_note(notes[i], NOTE_SUBSCRIPTS) && is_settled(notes[i]))
      LLVMInstructionEraseFromParent(notes[i]);
  arrfree(notes);
}
