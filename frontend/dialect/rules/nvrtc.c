// Repairs for NVRTC's -default-device, under which all that names no space is the device's. The
// prelude has clang make every function __host__ __device__, which leaves two things to mend.
#include "frontend/dialect/rules.h"

#include "interp/base/containers.h"

static bool has_default_device(Repair *repair) {
  return words_contain(repair->dialect->passes[DEVICE_PASS]->flags->macros,
                       "-D__CUSIM_DEFAULT_DEVICE=1");
}

static void device_variable(Repair *repair) { add_specifier(repair, "__device__"); }

// The prelude is no document, so nothing is found in it.
static bool redeclares_built_in(Repair *repair) {
  Remark *remarks = repair->diagnostic->remarks;
  return has_default_device(repair) && arrlen(remarks) > 1 &&
         !find_document(repair->dialect, remarks[1].positions->path);
}

// `extern "C" int printf(const char *, ...);` says nothing new, so it can declare another name.
static void needless_declaration(Repair *repair) {
  const Lexeme *end = repair->token;
  while (!is_end(end) && !is(end, "; {")) end = step_over(end);
  if (is(end, ";")) replace(repair, repair->token, text("__cusim_%s", repair->token->spelling));
}

const Rule nvrtc_rules[] = {
    {"a variable with no memory space", "reference to __host__ variable*", "*declared here",
     has_default_device, device_variable},
    {"a declaration of a built-in function", "__*' cannot overload __*", nullptr,
     redeclares_built_in, needless_declaration},
    {},
};
