// The repair of an array of variable length that has an initialiser, which GCC allows.
//
// clang allows that only in a new-expression. So the array's name becomes a reference to plain
// bytes, in which `new` constructs the elements. `Scale scales[count] = {{4}};` becomes, in short:
//
//   Scale (*shape)[count];          // the type, with the length evaluated once
//   char bytes[sizeof *shape];
//   auto &scales = *(typeof(shape))bytes;
//   ArrayLife<Scale> life(bytes);   // see cusim/dialect.h; it destroys the elements at the end
//   new (scales) Scale[count]{{4}};
//
// Only the first length of a new-expression can vary, so each row of a matrix gets its own.
#include "frontend/dialect/rules.h"

#include "frontend/dialect/declaration.h"
#include "interp/base/containers.h"

#include <string.h>

typedef struct VariableArray {
  Repair *repair;
  const char *name;
  int rank; // how many lengths are written
  // `new` must not be given fewer elements than values, which a list that is too long would do.
  // It is given more then, and this is the sum of the room that those could take.
  const char *spare_bytes;
} VariableArray;

// Lists the first token of each item between the braces, as an stb_ds array.
static const Lexeme **items_of(const Lexeme *open) {
  const Lexeme **items = nullptr;
  for (const Lexeme *next = open + 1; next < open->partner;) {
    arrput(items, next);
    next = (find_between(next, open->partner, ",") ?: open->partner) + 1;
  }
  return items;
}

static const char *zero_subscripts(int count) {
  return count ? text("[0]%s", zero_subscripts(count - 1)) : "";
}

// The start of the statement that constructs `part`, such as a[2], from the list that follows. The
// items of the list are for what has `depth` subscripts.
static const char *construction(VariableArray *array, const char *part, int depth, size_t values) {
  const char *element = zero_subscripts(depth);
  const char *room = text("%zu * sizeof (*%s_cusim_shape)%s + ", values, array->name, element);
  if (!strstr(array->spare_bytes, text(" %s", room)))
    array->spare_bytes = text("%s%s", array->spare_bytes, room);
  return text("__CUSIM_CONSTRUCT(%1$s, %2$s, %1$s%3$s, %4$zu)", array->name, part, element, values);
}

// Whether a macro in the list may hide the braces of a row. If so, it is being written out.
static bool hides_rows(VariableArray *array, const Lexeme *open, int depth) {
  if (depth + 1 >= array->rank) return false;
  bool hides = false;
  const Lexeme **items = items_of(open);
  for (ptrdiff_t i = 0; i < arrlen(items); i++)
    hides |= is(items[i], "{") ? hides_rows(array, items[i], depth + 1)
                               : write_out_macros(array->repair, items[i], items[i]);
  arrfree(items);
  return hides;
}

// Turns the list for `part`, which has `depth` subscripts, into statements.
static void construct(VariableArray *array, const Lexeme *open, const char *part, int depth) {
  const Lexeme **items = items_of(open);
  size_t values = arrlenu(items), braced = 0, strings = 0;
  for (size_t i = 0; i < arrlenu(items); i++) {
    braced += is(items[i], "{");
    strings += items[i]->kind == LEXEME_STRING;
  }
  if (depth + 1 < array->rank && braced && braced == values) {
    for (size_t i = 0; i < arrlenu(items); i++) {
      construct(array, items[i], text("%s[%zu]", part, i), depth + 1);
      const Lexeme *after = step_over(items[i]);
      if (is(after, ",")) blank(array->repair, after, after);
    }
  } else {
    // With no inner braces, the values run on from one row into the next.
    int element_depth = braced || strings ? depth + 1 : array->rank;
    // In {"text"}, the values may be the string's characters.
    if (values == 1 && strings && element_depth == array->rank)
      values = strlen(spell(array->repair, open, open->partner));
    const char *start = construction(array, part, element_depth, values);
    replace(array->repair, open, text("%s{", start));
    replace(array->repair, open->partner, "};");
  }
  arrfree(items);
}

static void initialized_variable_array(Repair *repair) {
  // clang points at the name, or into the length.
  const Lexeme *token = repair->token;
  for (const Lexeme *open = token->enclosed; open && !is(open, "{"); open = open->enclosed)
    if (is(open, "[")) token = open;
  Declaration declaration;
  if (!isolate_variable(repair, token, &declaration)) return;
  const Lexeme *name = declaration.name, *list = declaration.initializer;
  if (is(list, "=")) list++;
  bool is_string = list && list->kind == LEXEME_STRING;
  if (!is(name + 1, "[") || (!is(list, "{") && !is_string))
    return refuse(repair, "its length or its list of values is not written in its declaration");
  VariableArray array = {repair, name->spelling, 0, " "};
  for (const Lexeme *next = name + 1; is(next, "["); next = step_over(next)) array.rank++;
  if (!is_string && hides_rows(&array, list, 0)) return;

  if (is_string) {
    size_t most_characters = strlen(spell(repair, list, declaration.end - 1));
    replace(repair, list,
            text("%s{%s", construction(&array, array.name, 1, most_characters), list->spelling));
  } else {
    construct(&array, list, array.name, 0);
  }
  replace(repair, name, text("(*%s_cusim_shape)", spell(repair, name, name)));
  const char *storage = text("= nullptr; __CUSIM_ARRAY(%s, %s,%s0); ", array.name,
                             zero_subscripts(array.rank), array.spare_bytes);
  if (is(declaration.initializer, "="))
    replace(repair, declaration.initializer, storage);
  else
    insert_before(repair, list, storage);
  replace(repair, declaration.end,
          text("%s %s_cusim_life.construct_rest();", is_string ? "};" : "", array.name));
}

const Rule variable_array_rules[] = {
    {"an initialised array of variable length", "variable-sized object may not be initialized*",
     .repair = initialized_variable_array},
    {},
};
