// The order of the preparation. LLVM's own -O2 assumes that a program is correct, and so erases
// most of the bugs that cusim is there to find. This pipeline takes from it only what removes
// abstraction (inlining, unrolling, registers for variables, common subexpressions), and leaves
// each access to memory and the branch of each statement where the source has it.
#include "frontend/prepare/steps.h"

#include "frontend/prepare/checked.h"
#include "interp/base/containers.h"

#include <llvm-c/Comdat.h>
#include <llvm-c/Support.h>
#include <pthread.h>
#include <string.h>

#define TO_REGISTERS "sroa<preserve-cfg>,instsimplify," TIDY_BRANCHES
#define SIMPLIFY                                                                                   \
  TO_REGISTERS ",loop(loop-rotate,loop-instsimplify,loop-unroll-full),instsimplify," TO_REGISTERS

// Each round frees the variables that the one before showed to be safe.
enum { MOST_ROUNDS = 8 };

static void tune_passes(void) {
  // A peeled loop would have two copies of a barrier that threads reach in different turns.
  static const char *const options[] = {"cusim", "-inline-threshold=10000", "-unroll-threshold=400",
                                        "-unroll-allow-peeling=false"};
  LLVMParseCommandLineOptions(COUNT_OF(options), options, nullptr);
}

static void expose_to_inliner(const Unit *unit) {
  FOR_EACH_FUNCTION (function, unit->module) {
    if (LLVMIsDeclaration(function)) continue;
    // libdevice has no such attributes, and the inliner wants both sides to agree.
    LLVMRemoveStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, "target-features",
                                     strlen("target-features"));
    LLVMAddTargetDependentFunctionAttr(function, "target-cpu",
                                       text("sm_%u", unit->preparation->architecture));
    if (is_kernel(function)) continue;
    LLVMSetComdat(function, nullptr);
    LLVMSetLinkage(function, LLVMInternalLinkage);
  }
}

// Nobody looks for bugs in the branches of a library, so the short ones may become selects.
static void flatten_library_branches(const Unit *unit) {
  FOR_EACH_FUNCTION (function, unit->module)
    if (LLVMCountBasicBlocks(function) > 1 && is_library_function(unit, function))
      run_passes(unit, function, "sroa<preserve-cfg>,instsimplify,simplifycfg");
}

static bool release_variables(const Unit *unit, LLVMValueRef function) {
  bool has_mirrored = mirror_variables(unit, function);
  return release_safe_variables(unit, function) || has_mirrored;
}

static void free_variables(const Unit *unit, LLVMValueRef function) {
  if (unroll_around_accumulators(unit, function)) run_passes(unit, function, SIMPLIFY);
  for (int round = 0; round < MOST_ROUNDS && release_variables(unit, function); round++)
    run_passes(unit, function, SIMPLIFY);
  if (is_kernel(function)) copy_struct_parameters(unit, function);
  // Only now, since a reference to a copy must not outlive a function that is still to be inlined.
  if (read_positions(unit, function, true) || is_kernel(function))
    run_passes(unit, function, TO_REGISTERS);
  drop_marker_stores(unit, function);
}

// LLVM neither moves, merges nor deletes a volatile access.
static void protect_accesses(const Unit *unit, LLVMValueRef function) {
  FOR_EACH_INSTRUCTION (access, function) {
    keep_read_only_load(access);
    if ((!LLVMIsALoadInst(access) && !LLVMIsAStoreInst(access)) || LLVMGetVolatile(access))
      continue;
    LLVMSetVolatile(access, true);
    tag_instruction(unit, access, "cusim.plain");
  }
}

static void unprotect_accesses(const Unit *unit, LLVMValueRef function) {
  FOR_EACH_INSTRUCTION (access, function) {
    if (!has_tag(unit, access, "cusim.plain")) continue;
    LLVMSetVolatile(access, false);
    LLVMSetMetadata(access, metadata_kind(unit, "cusim.plain"), nullptr);
  }
}

// Stripping the types from the debug information would give such code its function's file.
static bool has_code_from_two_files(const Unit *unit) {
  FOR_EACH_FUNCTION (function, unit->module) {
    if (is_library_function(unit, function)) continue;
    LLVMMetadataRef file = LLVMDIScopeGetFile(LLVMGetSubprogram(function));
    FOR_EACH_INSTRUCTION (instruction, function) {
      LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction);
      if (location && LLVMDIScopeGetFile(LLVMDILocationGetScope(location)) != file) return true;
    }
  }
  return false;
}

static void optimize(const Unit *unit) {
  run_passes(unit, nullptr, "globaldce");
  bool keeps_types = unit->preparation->for_debugger || has_code_from_two_files(unit);
  if (!keeps_types) run_passes(unit, nullptr, "strip-nonlinetable-debuginfo");
  FunctionRole *roles = mark_checked_operations(unit);
  if (unit->preparation->for_debugger) note_for_debugger(unit);
  flatten_library_branches(unit);
  FOR_EACH_FUNCTION (function, unit->module) {
    promote_in_long_function(unit, function);
    cut_long_blocks(unit, function);
  }
  run_passes(unit, nullptr,
             "cgscc(devirt<4>(inline,function(" SIMPLIFY "))),always-inline,globaldce");
  FOR_EACH_FUNCTION (function, unit->module)
    if (!LLVMIsDeclaration(function)) free_variables(unit, function);
  remove_pins(unit);
  drop_settled_subscripts(unit);
  settle_checked_operations(unit, roles);
  FOR_EACH_FUNCTION (function, unit->module) protect_accesses(unit, function);
  // bdce cuts a marker off from a value whose bits have all been written since.
  run_passes(unit, nullptr, "function(early-cse,bdce)");
  FOR_EACH_FUNCTION (function, unit->module)
    while (flatten_expressions(unit, function))
      run_passes(unit, function, "instsimplify," TIDY_BRANCHES);
  FOR_EACH_FUNCTION (function, unit->module)
    if (!LLVMIsDeclaration(function)) hoist_loop_invariants(unit, function);
  run_passes(unit, nullptr, "function(early-cse)");
  if (unit->preparation->fuse_products)
    FOR_EACH_FUNCTION (function, unit->module) fuse_products(unit, function);
  run_passes(unit, nullptr, "function(instsimplify,adce," TIDY_BRANCHES "),globaldce");
  FOR_EACH_FUNCTION (function, unit->module) unprotect_accesses(unit, function);
  if (unit->preparation->flush_denormals)
    FOR_EACH_FUNCTION (function, unit->module) flush_denormals(unit, function);
}

void prepare(const Unit *unit) {
  static pthread_once_t tuned = PTHREAD_ONCE_INIT;
  pthread_once(&tuned, tune_passes);
  apply_annotations(unit);
  keep_constants_settable(unit);
  FOR_EACH_FUNCTION (function, unit->module) drop_absent_results(unit, function);
  relax_atomics(unit);
  call_grid_barriers(unit);
  drop_assumptions(unit);
  FOR_EACH_FUNCTION (function, unit->module) read_positions(unit, function, false);
  FOR_EACH_FUNCTION (function, unit->module) {
    keep_subscripts(unit, function);
    keep_alignments(unit, function);
  }
  FOR_EACH_FUNCTION (function, unit->module) pin_temporaries(unit, function);
  describe_variables(unit);
  FOR_EACH_FUNCTION (function, unit->module) mark_ends_of_lives(unit, function);
  FOR_EACH_FUNCTION (function, unit->module)
    if (is_kernel(function)) describe_parameters(unit, function);
  expose_to_inliner(unit);
  FOR_EACH_FUNCTION (function, unit->module) {
    mark_undefined_constants(unit, function);
    test_whole_bools(unit, function);
    widen_float_casts(unit, function);
  }
  optimize(unit);
  FOR_EACH_FUNCTION (function, unit->module) restore_float_casts(unit, function);
  describe_markers(unit);
  record_system_directories(unit);
}
