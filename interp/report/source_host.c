// Finds the user's source line behind a call in host code, from the process's DWARF.
#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/report/own_line.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

// Locations borrow their strings from the session, so it is never closed.
static struct {
  pthread_mutex_t lock;
  Dwfl *session;
  struct {
    void *key;
    SourceLocation value;
  } *known;
} debug = {.lock = PTHREAD_MUTEX_INITIALIZER};

// A toolkit can be installed anywhere, so its include folders are known by what they hold.
static bool is_library_header(SourceLocation location) {
  static const char *const LANDMARKS[] = {"cuda_runtime_api.h", "thrust/version.h",
                                          "__clang_cuda_runtime_wrapper.h", "cuda/experimental"};
  char *path = source_path(location);
  bool found = starts_with(path, "/usr/include/") || starts_with(path, "/usr/lib/") ||
               strstr(path, "/include/c++/") || strstr(path, "/share/cusim/include/");
  for (char *slash; !found && (slash = strrchr(path, '/'));) {
    *slash = 0;
    for (size_t i = 0; !found && i < COUNT_OF(LANDMARKS); i++) {
      char *landmark = format_string("%s/%s", path, LANDMARKS[i]);
      found = access(landmark, F_OK) == 0;
      free(landmark);
    }
  }
  free(path);
  return found;
}

static bool is_users(SourceLocation location) {
  return location.file && location.line && !is_library_header(location);
}

// libdw joins a file with the compilation directory; the compiler was given it without.
static SourceLocation unit_location(Dwarf_Die *unit, const char *file, uint64_t line,
                                    uint64_t column) {
  Dwarf_Attribute attribute;
  const char *directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
  if (file && directory && starts_with(file, directory) && file[strlen(directory)] == '/')
    file += strlen(directory) + 1;
  return (SourceLocation){
      .file = file, .directory = directory, .line = (uint32_t)line, .column = (uint32_t)column};
}

static uint64_t number_attribute(Dwarf_Die *entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(entry, name, &attribute), &value);
  return value;
}

// The function that clang makes to launch a kernel has the kernel's own lines.
static bool is_launch_stub(const char *name) { return name && strstr(name, "__device_stub__"); }

static const char *linkage_name(Dwarf_Die *function) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
}

static SourceLocation call_location(Dwarf_Die *unit, Dwarf_Die *inlined) {
  Dwarf_Files *files = nullptr;
  if (dwarf_getsrcfiles(unit, &files, nullptr) != 0) return (SourceLocation){};
  return unit_location(
      unit, dwarf_filesrc(files, number_attribute(inlined, DW_AT_call_file), nullptr, nullptr),
      number_attribute(inlined, DW_AT_call_line), number_attribute(inlined, DW_AT_call_column));
}

// A place in a header is reached from the first of its callers that is in none.
static void pass_caller(SourceLocation *found, SourceLocation caller) {
  if (found->reached_from || !source_is_header(*found) || !caller.line) return;
  if (source_is_header(caller))
    found->reached_from = caller.reached_from;
  else
    *found = source_reached_from(*found, caller);
}

// Goes through the calls inlined at the address, from the innermost out to `scope`. Each one's
// place replaces *found until that is in the user's code.
static void leave_inlined_calls(Dwarf_Die *unit, Dwarf_Die *scope, Dwarf_Addr address,
                                SourceLocation *found) {
  Dwarf_Die child;
  for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
    if (dwarf_tag(&child) != DW_TAG_namespace && dwarf_haspc(&child, address) != 1) continue;
    leave_inlined_calls(unit, &child, address, found);
    if (dwarf_tag(&child) != DW_TAG_inlined_subroutine) continue;
    if (is_launch_stub(linkage_name(&child)) || !is_users(*found))
      *found = call_location(unit, &child);
    else
      pass_caller(found, call_location(unit, &child));
  }
}

static SourceLocation locate_in_unit(Dwarf_Die *unit, Dwarf_Addr address) {
  Dwarf_Line *row = dwarf_getsrc_die(unit, address);
  int line = 0;
  int column = 0;
  SourceLocation found = {};
  if (row && dwarf_lineno(row, &line) == 0 && dwarf_linecol(row, &column) == 0)
    found =
        unit_location(unit, dwarf_linesrc(row, nullptr, nullptr), (uint64_t)line, (uint64_t)column);
  leave_inlined_calls(unit, unit, address, &found);
  return is_users(found) ? found : (SourceLocation){};
}

// libdw's own search for separate debug files may go to the network.
static int find_no_debug_file(Dwfl_Module *, void **, const char *, Dwarf_Addr, const char *,
                              const char *, GElf_Word, char **) {
  return -1;
}

static Dwfl_Module *find_module(Dwarf_Addr address) {
  static const Dwfl_Callbacks CALLBACKS = {.find_elf = dwfl_linux_proc_find_elf,
                                           .find_debuginfo = find_no_debug_file};
  Dwfl_Module *module = debug.session ? dwfl_addrmodule(debug.session, address) : nullptr;
  if (module) return module;
  if (!debug.session) debug.session = dwfl_begin(&CALLBACKS);
  if (!debug.session) return nullptr;
  dwfl_report_begin_add(debug.session);
  dwfl_linux_proc_report(debug.session, getpid());
  dwfl_report_end(debug.session, nullptr, nullptr);
  return dwfl_addrmodule(debug.session, address);
}

static SourceLocation locate_address(Dwarf_Addr address) {
  Dwfl_Module *module = find_module(address);
  if (!module) return (SourceLocation){};
  const char *path =
      dwfl_module_info(module, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
  if (starts_with(path, "/usr/lib") || starts_with(path, "/lib") || strstr(path, "/libcuda.so") ||
      source_is_in_library_folder(path) || is_launch_stub(dwfl_module_addrname(module, address)))
    return (SourceLocation){};
  // libdw's own lookup needs a table of address ranges, which clang does not write by default.
  Dwarf_Addr bias = 0;
  for (Dwarf_Die *unit = nullptr; (unit = dwfl_module_nextcu(module, unit, &bias));)
    if (dwarf_haspc(unit, address - bias) == 1) return locate_in_unit(unit, address - bias);
  return (SourceLocation){};
}

SourceLocation host_stack_locate(const HostStack *stack) {
  SourceLocation found = {};
  pthread_mutex_lock(&debug.lock);
  for (size_t i = 0; i < COUNT_OF(stack->frames) && stack->frames[i]; i++) {
    void *frame = stack->frames[i];
    // Past the extension module that made the call come the frames of Python itself.
    if (host_stack_follows_scripts() &&
        find_module((uintptr_t)frame) != find_module((uintptr_t)stack->frames[0]))
      break;
    if (hmgeti(debug.known, frame) < 0) {
      SourceLocation location = locate_address((uintptr_t)frame - 1);
      hmput(debug.known, frame, location);
    }
    SourceLocation caller = hmget(debug.known, frame);
    if (found.file)
      pass_caller(&found, caller);
    else
      found = caller;
    if (found.reached_from || (found.file && !source_is_header(found))) break;
  }
  pthread_mutex_unlock(&debug.lock);
  if (!stack->script) return found;
  return found.file ? source_reached_from(found, *stack->script) : *stack->script;
}
