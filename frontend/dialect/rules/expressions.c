// Repairs to expressions. Each passes an operand through a function of cusim/dialect.h, which acts
// on the types that clang refuses and hands any other through as it is. So the repair also holds in
// a template that is used with other types.
#include "frontend/dialect/rules.h"

#include <string.h>

static void wrap_operand(Repair *repair, ptrdiff_t highlight, const char *opening) {
  const Lexeme *first, *last;
  if (!highlighted(repair, highlight, &first, &last))
    return refuse(repair, "clang does not say where its operand is");
  // In `(int)END`, the macro may stand for `start + size`, of which only the start is the operand.
  if (!write_out_macros(repair, first, last)) wrap(repair, first, last, opening);
}

// Device code may cast a pointer to an int, to test its alignment.
static void truncated_pointer(Repair *repair) {
  const Lexeme *first = repair->token, *last = first->partner;
  if (is(first, "(")) {
    first++;
  } else if (is(first, "reinterpret_cast")) {
    last = closing_angle(first + 1);
    first += 2;
  } else { // int(pointer)
    const Lexeme *whole;
    last = highlighted(repair, 0, &whole, &last) ? last->partner : nullptr;
  }
  if (last && last > first)
    wrap_operand(repair, 1, text("::__cusim::cast_operand<%s>(", spell(repair, first, last - 1)));
}

// Device code may ask whether pointer > 0.
static void ordered_null(Repair *repair) {
  const char *message = repair->remark->message;
  bool zero_is_left = strstr(message, "('int' and") || strstr(message, "('long' and");
  wrap_operand(repair, zero_is_left, "::__cusim::ordered_operand(");
}

// half2 sum; sum = {};
static void assigned_braces(Repair *repair) {
  wrap_operand(repair, 0, "::__cusim::assigned_operand(");
}

static bool names_lost_property(Repair *repair) {
  const char *name = repair->remark->message + strlen("no member named '");
  return is_one_of(keep_bytes(name, strcspn(name, "'")).data,
                   "clockRate memoryClockRate computeMode deviceOverlap kernelExecTimeoutEnabled "
                   "maxTexture1DLinear singleToDoublePrecisionPerfRatio "
                   "cooperativeMultiDeviceLaunch");
}

// CUDA 13 took these fields out of cudaDeviceProp, and kept them as attributes.
static void lost_property(Repair *repair) {
  const Lexeme *access = repair->token - 1;
  if (!is(access, ". ->")) return refuse(repair, "its name is qualified");
  wrap_operand(repair, 0,
               is(access, ".") ? "::__cusim::with_lost_fields(" : "::__cusim::with_lost_fields(*");
  if (repair->edits && is(access, "->")) replace(repair, access, ".");
}

const Rule expression_rules[] = {
    {"a cast of a pointer to a smaller integer", "cast from pointer to smaller type*",
     .repair = truncated_pointer},
    {"`pointer > 0`", "ordered comparison between pointer and zero*", .repair = ordered_null},
    {"an assignment of braces", "*'=' is ambiguous (with operand types '*'void')",
     .repair = assigned_braces},
    {"a field that cudaDeviceProp has lost", "no member named '*' in 'cudaDeviceProp'*",
     .applies = names_lost_property, lost_property},
    {},
};
