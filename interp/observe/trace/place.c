// Addresses as a name and an offset.
#include "interp/observe/trace/place.h"

#include "interp/base/containers.h"
#include "interp/observe/trace/number.h"

void place_names_add(PlaceNames *names, const Object *object) {
  uint32_t number = object->kind == OBJECT_HEAP ? ++names->heap_allocations : ++names->allocations;
  hmput(names->numbers, object, number);
}

void place_names_remove(PlaceNames *names, const Object *object) {
  if (!object->name && object->kind < OBJECT_SHARED) (void)hmdel(names->numbers, object);
}

// Prefers the parameter that points nearest below the place.
static bool name_by_parameter(const Launch *launch, NamedAddress *place) {
  const Parameter *parameters = launch->kernel->parameters;
  int64_t offset = place->offset;
  uint64_t nearest = UINT64_MAX;
  for (ptrdiff_t i = 0; i < arrlen(parameters); i++) {
    if (parameters[i].type != VALUE_POINTER || !parameters[i].name) continue;
    uint64_t pointer;
    memcpy(&pointer, launch->parameters + parameters[i].offset, sizeof pointer);
    uint64_t start = pointer - place->object->address, distance = (uint64_t)offset - start;
    if (start > place->object->size || (place->name && distance >= nearest)) continue;
    nearest = distance;
    place->name = parameters[i].name;
    place->offset = (int64_t)distance;
  }
  return place->name;
}

static void name_within_parameters(const Kernel *kernel, NamedAddress *place) {
  for (ptrdiff_t i = 0; i < arrlen(kernel->parameters); i++) {
    const Parameter *parameter = &kernel->parameters[i];
    if (!parameter->name || (uint64_t)(place->offset - parameter->offset) >= parameter->size)
      continue;
    place->name = parameter->name;
    place->offset -= parameter->offset;
    return;
  }
}

NamedAddress place_in_object(PlaceNames *names, const Launch *launch, const Object *object,
                             int64_t offset) {
  if (!object) return (NamedAddress){.name = "host"};
  NamedAddress place = {object, object->name, .offset = offset,
                        .element_size = object->element_size};
  if (place.name) return place;
  if (object->kind >= OBJECT_SHARED) {
    place.name = place_space_name(&place);
    if (object->kind == OBJECT_PARAMETER) name_within_parameters(launch->kernel, &place);
  } else if (!launch || !name_by_parameter(launch, &place)) {
    place.name = object->freed ? "freed" : object->kind == OBJECT_HEAP ? "heap" : "alloc";
    place.number = object->freed ? 0 : hmget(names->numbers, object);
  }
  return place;
}

NamedAddress place_for_block(PlaceNames *names, const Block *block, const Object *object,
                             int64_t offset) {
  NamedAddress place = place_in_object(names, block->launch, object, offset);
  place.is_remote = object && is_remote_shared(block, object);
  if (place.is_remote) place.rank = ((const Block *)object->owner)->rank;
  return place;
}

NamedAddress place_of_pointer(PlaceNames *names, const Gang *gang, uint64_t address) {
  if (!address) return (NamedAddress){.name = "null"};
  if (address <= UINT32_MAX) return (NamedAddress){};
  if (address_window(address) == FUNCTION_WINDOW) {
    Function **functions = gang->block->program->functions;
    uint64_t index = function_index_at(address);
    return (NamedAddress){.name = index < gang->block->program->function_count && functions[index]
                                      ? functions[index]->name
                                      : nullptr};
  }
  const Object *object = gang_find_object(gang, address);
  if (!object && address_window(address)) return (NamedAddress){};
  return place_for_block(names, gang->block, object,
                         object ? (int64_t)(address - object->address) : 0);
}

PlaceText place_object_text(const NamedAddress *place) {
  PlaceText result;
  size_t length = strnlen(place->name, sizeof result.text - 2 * sizeof(NumberText));
  char *end = stpcpy(mempcpy(result.text, place->name, length),
                     place->number ? number_text(VALUE_INT64, place->number).text : "");
  if (place->is_remote) stpcpy(stpcpy(end, "@"), number_text(VALUE_INT64, place->rank).text);
  return result;
}

PlaceText place_text(const NamedAddress *place) {
  PlaceText result = place_object_text(place);
  int64_t count;
  bool indexed = place_index(place, &count);
  if (!indexed && !count) return result;
  char *end = stpcpy(strchr(result.text, 0), indexed ? "[" : count > 0 ? "+" : "");
  stpcpy(stpcpy(end, number_text(VALUE_INT64, (uint64_t)count).text), indexed ? "]" : "");
  return result;
}

const char *place_space_name(const NamedAddress *place) {
  switch (place->object->kind) {
  case OBJECT_CONSTANT: return "constant";
  case OBJECT_SHARED: return "shared";
  case OBJECT_LOCAL: return "local";
  case OBJECT_PARAMETER: return "parameter";
  default: return "global";
  }
}
