// Reads source places and names from debug information and the frontend's metadata. The positions
// of metadata operands are known only here, and to symbols.c and debug_types.c.
#include "interp/base/attributes.h"
#include "interp/base/embedded.h"
#include "interp/base/text.h"
#include "interp/decode/loaded.h"
#include "interp/report/memory_source.h"
#include "interp/report/own_line.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

enum { SCOPE_PARENT = 1, SUBPROGRAM_NAME = 2, SUBPROGRAM_UNIT = 5 };
enum { ORIGIN_NAME, ORIGIN_FILE, ORIGIN_LINE, ORIGIN_SHAPE, ORIGIN_DIRECTORY };

LLVMValueRef node_operand(LLVMValueRef node, unsigned index) {
  if (!node || !LLVMIsAMDNode(node) || index >= LLVMGetMDNodeNumOperands(node)) return nullptr;
  LLVMValueRef *operands = allocate_zeroed(LLVMGetMDNodeNumOperands(node), sizeof *operands);
  LLVMGetMDNodeOperands(node, operands);
  LLVMValueRef operand = operands[index];
  free(operands);
  return operand;
}

const char *intern_counted(const char *text, size_t length) {
  char *copy = copy_string(text, length);
  const char *interned = intern_string(copy);
  free(copy);
  return interned;
}

const char *node_string(LLVMValueRef node, unsigned index) {
  LLVMValueRef operand = node_operand(node, index);
  unsigned length = 0;
  const char *text = operand ? LLVMGetMDString(operand, &length) : nullptr;
  return text ? intern_counted(text, length) : nullptr;
}

void read_library_directories(Module *module) {
  const char *name = PREPARED_MARK;
  unsigned count = LLVMGetNamedMetadataNumOperands(module->ir, name);
  LLVMValueRef *nodes = allocate_zeroed(count, sizeof *nodes);
  LLVMGetNamedMetadataOperands(module->ir, name, nodes);
  for (unsigned i = 0; i < count; i++) {
    const char *directory = node_string(nodes[i], 0);
    if (directory) arrput(module->library_directories, directory);
  }
  free(nodes);
}

void read_memory_sources(const Module *module) {
  unsigned count = LLVMGetNamedMetadataNumOperands(module->ir, MEMORY_SOURCES_MARK);
  LLVMValueRef *nodes = allocate_zeroed(count, sizeof *nodes);
  LLVMGetNamedMetadataOperands(module->ir, MEMORY_SOURCES_MARK, nodes);
  for (unsigned i = 0; i < count; i++)
    memory_source_add(node_string(nodes[i], 0), node_string(nodes[i], 1));
  free(nodes);
}

SourceLocation scope_location(LLVMMetadataRef scope, unsigned line, unsigned column) {
  LLVMMetadataRef file = LLVMDIScopeGetFile(scope);
  if (!file) return (SourceLocation){};
  unsigned name_length, directory_length;
  const char *name = LLVMDIFileGetFilename(file, &name_length);
  const char *directory = LLVMDIFileGetDirectory(file, &directory_length);
  return memory_source_split(
      (SourceLocation){.file = intern_counted(name, name_length),
                       .directory = intern_counted(directory, directory_length),
                       .line = line,
                       .column = column});
}

bool is_library(const Module *module, SourceLocation location) {
  if (!location.file) return true;
  char *path = location.file[0] == '/' ? format_string("%s", location.file)
                                       : format_string("%s/%s", location.directory, location.file);
  bool found = source_is_in_library_folder(path);
  for (size_t i = 0; i < arrlenu(module->library_directories) && !found; i++) {
    const char *directory = module->library_directories[i];
    size_t length = strlen(directory);
    found = length && strncmp(path, directory, length) == 0 &&
            (path[length] == '/' || directory[length - 1] == '/');
  }
  free(path);
  return found;
}

static LLVMValueRef scope_subprogram(const Module *module, LLVMMetadataRef scope) {
  LLVMValueRef node = LLVMMetadataAsValue(module->context, scope);
  while (node && LLVMGetMetadataKind(LLVMValueAsMetadata(node)) != LLVMDISubprogramMetadataKind)
    node = node_operand(node, SCOPE_PARENT);
  return node;
}

// Of a place in a header, and of those that it is inlined into, notes the one that is most surely
// the user's own. The caller has chosen among the outer ones already.
static void choose_own_line(LLVMValueRef subprogram, Site *site, SourceLocation caller) {
  LLVMValueRef unit = node_operand(subprogram, SUBPROGRAM_UNIT);
  SourceLocation source =
      unit ? scope_location(LLVMValueAsMetadata(unit), 0, 0) : (SourceLocation){};
  if (caller.reached_from) caller = *caller.reached_from;
  if (source_ownership(caller, source) > source_ownership(site->location, source))
    site->location = source_reached_from(site->location, caller);
}

Site *site_at(Module *module, LLVMMetadataRef place) {
  Site *site = hmget(module->sites, place);
  if (site) return site;
  site = module_allocate(module, sizeof *site);
  site->in_library = true;
  site->place = place;
  if (place) {
    LLVMMetadataRef scope = LLVMDILocationGetScope(place);
    site->location =
        scope_location(scope, LLVMDILocationGetLine(place), LLVMDILocationGetColumn(place));
    LLVMValueRef subprogram = scope_subprogram(module, scope);
    site->function = node_string(subprogram, SUBPROGRAM_NAME);
    site->in_library = is_library(module, site->location);
    site->has_user_location = !site->in_library && site->location.line;
    LLVMMetadataRef call = LLVMDILocationGetInlinedAt(place);
    bool is_own = site->has_user_location && !source_is_header(site->location);
    const Site *caller = call && !is_own ? site_at(module, call) : nullptr;
    if (caller && caller->has_user_location) {
      if (site->has_user_location)
        choose_own_line(subprogram, site, caller->location);
      else
        site->location = caller->location;
      site->has_user_location = true;
    }
    if (call) site->inlined_at = site_at(module, call);
  }
  hmput(module->sites, place, site);
  return site;
}

Site *site_of(Module *module, LLVMValueRef instruction) {
  return site_at(module, LLVMInstructionGetDebugLoc(instruction));
}

SourceLocation function_location(LLVMValueRef function) {
  LLVMMetadataRef subprogram = LLVMGetSubprogram(function);
  if (!subprogram) return (SourceLocation){};
  return scope_location(subprogram, LLVMDISubprogramGetLine(subprogram), 0);
}

LLVMValueRef attached_node(Module *module, LLVMValueRef value, const char *kind_name) {
  unsigned kind = LLVMGetMDKindIDInContext(module->context, kind_name, (unsigned)strlen(kind_name));
  if (LLVMIsAInstruction(value)) return LLVMGetMetadata(value, kind);
  if (!LLVMIsAGlobalVariable(value)) return nullptr;
  size_t count;
  LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(value, &count);
  LLVMValueRef node = nullptr;
  for (unsigned i = 0; i < count; i++)
    if (LLVMValueMetadataEntriesGetKind(entries, i) == kind)
      node = LLVMMetadataAsValue(module->context, LLVMValueMetadataEntriesGetMetadata(entries, i));
  LLVMDisposeValueMetadataEntries(entries);
  return node;
}

Site *site_in_metadata(Module *module, LLVMValueRef instruction, const char *kind) {
  LLVMValueRef node = attached_node(module, instruction, kind);
  LLVMMetadataRef place = node ? LLVMValueAsMetadata(node) : nullptr;
  if (!place || LLVMGetMetadataKind(place) != LLVMDILocationMetadataKind) return nullptr;
  return site_at(module, place);
}

void read_variable_origin(Module *module, LLVMValueRef value, Variable *variable) {
  LLVMValueRef node = attached_node(module, value, "cusim.variable");
  LLVMValueRef line = node_operand(node, ORIGIN_LINE);
  if (!line || !LLVMIsAConstantInt(line)) return;
  variable->name = node_string(node, ORIGIN_NAME);
  variable->shape = node_string(node, ORIGIN_SHAPE);
  variable->declared =
      memory_source_split((SourceLocation){.file = node_string(node, ORIGIN_FILE),
                                           .directory = node_string(node, ORIGIN_DIRECTORY),
                                           .line = (uint32_t)LLVMConstIntGetZExtValue(line)});
}

const char *parameter_name(LLVMValueRef function, unsigned index) {
  const char *given = string_attribute_at(function, index + 1, ATTRIBUTE_NAME);
  if (given) return intern_string(given);
  const char *name = value_name(LLVMGetParam(function, index));
  return *name ? intern_counted(name, strcspn(name, ".")) : nullptr;
}

// Cuts trailing ", !dbg !12" attachments and a "#3" attribute group.
static void trim_annotations(char *text) {
  for (char *last; (last = strrchr(text, ' ')) && (last[1] == '!' || last[1] == '#');) {
    if (last[2 + strspn(last + 2, "0123456789")]) return;
    char *cut = last[1] == '#' ? last : strrchr(text, ',');
    if (!cut) return;
    *cut = '\0';
  }
}

// Printing the function once is far quicker than printing each instruction, which renumbers it all.
const char **instruction_texts(LLVMValueRef function) {
  const char **texts = nullptr;
  char *printed = LLVMPrintValueToString(function), *rest = printed;
  for (char *line; (line = strsep(&rest, "\n"));) {
    if (strspn(line, " ") != 2 || line[2] == ']') continue;
    trim_annotations(line);
    arrput(texts, intern_string(line + 2));
  }
  LLVMDisposeMessage(printed);
  return texts;
}
