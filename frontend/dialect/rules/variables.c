// Repairs to the declarations of variables.
#include "frontend/dialect/rules.h"

#include "frontend/dialect/declaration.h"
#include "frontend/prepare/prepare.h"

#include <stdlib.h>
#include <string.h>

// Once a macro is written out, clang points at the `shared` of __attribute__((shared)).
static const Lexeme *outside_attribute(const Lexeme *token) {
  const Lexeme *inner = token->enclosed, *outer = inner ? inner->enclosed : nullptr;
  return outer && is(outer - 1, "__attribute__") ? outer - 1 : token;
}

// The __shared__ of a declaration, or null.
static const Lexeme *shared_specifier(const Declaration *declaration) {
  for (const Lexeme *next = declaration->first; next < declaration->end; next++)
    if (is(next, "__shared__") || (is(next, "shared") && outside_attribute(next) != next))
      return outside_attribute(next);
  return nullptr;
}

// Code that both sides run may say __shared__ for the device alone, by a macro or under an #if.
static bool is_always_shared(const Repair *repair, const Declaration *declaration) {
  const Lexeme *shared = shared_specifier(declaration);
  return shared && !declaration->is_divided && is_read_by_both_passes(repair, shared);
}

static const Lexeme *place_for_specifier(const Declaration *declaration, const Lexeme *name) {
  const Lexeme *shared = shared_specifier(declaration);
  if (shared && shared < name) return shared;
  return declaration->name && declaration->name <= name ? declaration->declarator : name;
}

// As in `Sum a, b[sizeof a];`.
static bool uses_own_name(const Declaration *declaration) {
  for (const Lexeme *next = declaration->name; next && next < declaration->end; next++)
    if (next->kind == LEXEME_NAME && next->enclosed != declaration->name->enclosed &&
        find_between(declaration->name, next, next->spelling))
      return find_between(declaration->name, declaration->end, ",");
  return false;
}

// nvcc runs no constructor for a __shared__ object. clang has an attribute that says so, but takes
// it for a class only in an array. So the object becomes an array of one, and its name a structured
// binding, which unlike a reference has the same decltype as the object:
//
//   static __shared__ Sum sum_storage [[clang::loader_uninitialized]][1];
//   static auto &[sum] = sum_storage;
static void shared_object(Repair *repair) {
  const Lexeme *name = repair->token;
  Declaration declaration = declaration_at(name);
  if (name->kind != LEXEME_NAME || is(name + 1, "= { (")) return; // nvcc refuses it too
  // The names will be declared only after the statement, which would be too late.
  if (uses_own_name(&declaration) && !isolate_variable(repair, name, &declaration)) return;
  repair->for_one_pass = !is_always_shared(repair, &declaration);
  // The attribute needs `static`, which __shared__ only implies.
  if (!specifier_before(name, "static"))
    insert_before(repair, place_for_specifier(&declaration, name), "static ");
  static const char attribute[] = " [[clang::loader_uninitialized]]";
  if (is(name + 1, "[")) return insert_after(repair, name, attribute);

  if (is(name - 1, "::") || !is(declaration.end, ";"))
    return refuse(repair, "its declaration is not a statement of its own");
  const char *spelled = spell(repair, name, name);
  replace(repair, name, text("%s" STORAGE_SUFFIX "%s[1]", spelled, attribute));
  append_statement(repair, declaration.end,
                   text("static auto &[%1$s] = %1$s" STORAGE_SUFFIX ";", spelled));
}

// nvcc takes an extern __shared__ variable that has a size for a definition.
static void sized_extern_shared(Repair *repair) {
  const Lexeme *shared = outside_attribute(repair->token);
  Declaration declaration = declaration_at(shared);
  const Lexeme *word = find_between(declaration.first, declaration.end, "extern");
  // One beside it may have no size, and stay extern.
  bool is_alone = !find_between(declaration.first, declaration.end, ",");
  if ((!word || !is_alone) && !isolate_variable(repair, shared, &declaration)) return;
  repair->for_one_pass = !is_always_shared(repair, &declaration);
  if (word) blank(repair, word, word + (word[1].kind == LEXEME_STRING));
}

// nvcc passes over a memory space on a parameter, and __device__ beside a local __shared__.
static void needless_space(Repair *repair) {
  const Lexeme *word = repair->token, *specifier = outside_attribute(word);
  if (!is(word, "__device__ __constant__ device constant")) return;
  Declaration declaration = declaration_at(specifier);
  bool is_parameter = is(specifier->enclosed, "(") && !is(specifier->enclosed - 1, "for if switch");
  if (is_parameter || shared_specifier(&declaration))
    blank(repair, word, word);
  else
    write_out_macros(repair, declaration.first, declaration.end - 1);
}

// Device code may jump to a case past `int n = 1;`. clang allows that only for a variable with no
// initialiser, so the variable is declared with none and then constructed in its place:
//
//   int n; ::new (address of n) ValueHolder<decltype(n)>{ 1};
//
// A const variable cannot do without an initialiser, but a const member of an anonymous union can.
static void bypassed_initializer(Repair *repair) {
  Declaration declaration;
  if (!isolate_variable(repair, repair->token, &declaration)) return;
  const Lexeme *name = declaration.name, *initializer = declaration.initializer;
  if (!initializer) return refuse(repair, "its type has a constructor");
  if (find_between(declaration.first, name, "& && constexpr") || is(name - 1, "&") ||
      (is(name + 1, "[") && is(name + 2, "]")))
    return refuse(repair, "it cannot be declared without its initialiser");
  const Lexeme *deduced = find_between(declaration.first, name, "auto");
  if (deduced) {
    if (!is(initializer, "=")) return refuse(repair, "`auto` needs an initialiser after `=`");
    const char *type =
        text("__decay(decltype(%s))", spell(repair, initializer + 1, declaration.end - 1));
    if (is(declaration.declarator, "*")) type = text("__remove_pointer(%s)", type);
    return replace(repair, deduced, type);
  }

  const char *spelled = spell(repair, name, name), *before = ";";
  if (is_const(&declaration)) {
    insert_before(repair, declaration.first, "union { ");
    before = text("; char %s" STORAGE_SUFFIX "; };", spelled);
  }
  before = text("%s ::new ((void *)__builtin_addressof(%s))", before, spelled);
  if (!is(initializer, "="))
    return insert_before(repair, initializer, text("%s decltype(%s)", before, spelled));
  replace(repair, initializer, text("%s ::__cusim::ValueHolder<decltype(%s)>{", before, spelled));
  replace(repair, declaration.end, "};");
}

// nvcc takes `alignas(64) CUtensorMap map;`, though the type has 128. A class or a field keeps the
// larger, as with GCC's attribute. On a variable that attribute would lower the alignment, so a
// variable gets a second alignas.
static void weak_alignment(Repair *repair) {
  const Lexeme *word = repair->token, *around = word->enclosed;
  if (!is(word, "alignas") || !is(word + 1, "(") || !word[1].partner) return;
  bool is_field = is(around, "{") && opens_type(around) &&
                  !find_between(declaration_at(word).first, declaration_at(word).end, "static");
  if (!is_field && !specifier_before(word, "struct class union enum")) {
    const char *least = strpbrk(repair->remark->message, "123456789");
    return insert_before(repair, word, text("alignas(%lu) ", strtoul(least, nullptr, 10)));
  }
  replace(repair, word, "__attribute__((aligned");
  replace(repair, word + 1, "(__cusim::alignment<");
  replace(repair, word[1].partner, ">())))");
}

// CUDA 12 dropped texture<T>, which the prelude brings back. Each was private to its file.
static void texture_reference(Repair *repair) {
  const Lexeme *type = repair->token;
  if (is(type->enclosed, "(") || is(type - 1, "< , = ::") ||
      specifier_before(type, "typedef extern"))
    return refuse(repair, "only the definition of a variable can have this type");
  insert_before(repair, type,
                specifier_before(type, "static") ? "__managed__ __cusim::"
                                                 : "static __managed__ __cusim::");
}

const Rule variable_rules[] = {
    {"a __shared__ object with a constructor", "initialization is not supported for __shared__*",
     .repair = shared_object},
    {"`extern __shared__` with a size", "__shared__ variable * cannot be 'extern'",
     .repair = sized_extern_shared},
    {"a memory space that means nothing", "*not allowed on non-static local variables",
     .repair = needless_space},
    {"a `case` past a declaration", "cannot jump from switch*", "jump bypasses variable init*",
     .repair = bypassed_initializer},
    {"an `alignas` below the type's own alignment", "requested alignment is less than minimum*",
     .repair = weak_alignment},
    {"a texture reference", "no template named 'texture'*", .repair = texture_reference},
    {},
};
