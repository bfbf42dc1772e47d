// Tells which thread's write has touched a watched value, and what that held before.
#include "interp/debugger/points.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

enum { MOST_WATCHED_BYTES = 1 << 24 };

// Another function's variable may later have the same address.
static const Variable *local_at(const Frame *frame, uint64_t address) {
  const Object *object = frame ? frame_find_local(frame, address) : nullptr;
  if (!object) return nullptr;
  while (object < frame->locals || object >= frame->locals + arrlen(frame->function->locals))
    frame = frame->caller;
  return &frame->function->locals[object - frame->locals];
}

bool watch_is_in_global_memory(const Watch *watch) {
  return watch->place.has_address && !address_window(watch->place.address);
}

// Null if it cannot be read. The caller frees it.
static uint8_t *read_value(View *view, Datum datum) {
  uint8_t *bytes = allocate_zeroed(datum.type->size + 1, 1);
  if (datum_read(&view->environment, datum, bytes)) return bytes;
  free(bytes);
  return nullptr;
}

static void move_watch(Watch *watch, const View *view, Datum place, uint8_t *bytes) {
  free(watch->bytes);
  watch->bytes = bytes;
  watch->place = place;
  watch->place.bytes = nullptr;
  bool is_local = place.has_address && address_window(place.address) == LOCAL_WINDOW;
  watch->local = is_local ? local_at(view->thread.frame, place.address) : nullptr;
}

char *watchpoint_add(View *view, const char *text, bool by_location, const char *condition,
                     Point **added) {
  Datum datum;
  if (!view->thread.launch) return format_string("a watchpoint needs a kernel that is stopped");
  if (!view_evaluate(view, text, &datum)) return format_string("%s", view->environment.error);
  if (!datum.has_address && (by_location || !view->call.scope))
    return format_string("this value is not in memory, so no thread can write it");
  if (!datum.type->size || datum.type->size > MOST_WATCHED_BYTES)
    return format_string("a watched value must have from 1 byte to 16 MiB");
  uint8_t *bytes = read_value(view, datum);
  if (!bytes) return format_string("%s", view->environment.error);
  Watch *watch = allocate_zeroed(1, sizeof *watch);
  *watch = (Watch){.launch_id = view->thread.launch->id, .owner = view->thread.id};
  move_watch(watch, view, datum, bytes);
  if (!by_location && view->call.scope) {
    char *no_error;
    watch->expression = expression_parse(text, &no_error);
    watch->body = view->call.scope->body;
    watch->depth = call_depth(view->call.frame, view->call.scope);
  }
  return point_add((Point){.text = format_string("%s", text), .watch = watch}, condition, added);
}

static void open_for_owner(View *view, const Watch *watch, const Scene *scene) {
  Thread owner = scene->launch->id == watch->launch_id ? find_thread(scene, watch->owner)
                                                       : (Thread){.launch = scene->launch};
  for (unsigned level = 0; view_open(view, owner, level), view->call.scope; level++)
    if (view->call.scope->body == watch->body &&
        call_depth(view->call.frame, view->call.scope) == watch->depth)
      return;
}

// The variables of a block or a call that has yet to begin will start as zeros.
void watch_refresh(Watch *watch, const Scene *scene) {
  View view;
  open_for_owner(&view, watch, scene);
  Datum datum;
  if (watch->expression && view.call.scope &&
      evaluate(&view.environment, watch->expression, &datum) &&
      datum.type->size == watch->place.type->size) {
    uint8_t *bytes = read_value(&view, datum);
    if (bytes) return move_watch(watch, &view, datum, bytes);
  }
  free(watch->bytes);
  watch->bytes = !watch->place.has_address
                     ? nullptr
                     : read_value(&view, watch->place) ?: allocate_zeroed(watch->place.type->size, 1);
}

const DebugType *watched_part(const DebugType *type, uint64_t *offset, FILE *label) {
  uint64_t rest = *offset;
  while (type->kind == TYPE_ARRAY || type->size > MOST_CHANGED_BYTES) {
    if (type->kind == TYPE_ARRAY && type->inner->size) {
      type = type->inner;
      if (label) fprintf(label, "[%" PRIu64 "]", rest / type->size);
      rest %= type->size;
      continue;
    }
    const DebugMember *member = type->members, *end = member + type->member_count;
    while (member < end && rest - member->bit_offset / 8 >= member->type->size) member++;
    if (member == end) return builtin_type("unsigned char"); // of padding
    if (label && *member->name) fprintf(label, ".%s", member->name);
    type = member->type;
    rest -= member->bit_offset / 8;
  }
  *offset -= rest;
  return type;
}

static void describe_change(const Watch *watch, uint64_t offset, const uint8_t *now,
                            Change *change) {
  change->offset = offset;
  size_t size = watched_part(watch->place.type, &offset, nullptr)->size;
  memcpy(change->before, watch->bytes + offset, size);
  memcpy(change->after, now + offset, size);
}

static LaneMask lanes_that_reach(const Watch *watch, const Scene *scene, const Access *write) {
  const Object *object = write->object;
  LaneMask lanes = {};
  if (!watch->place.has_address || watch->place.address - object->address >= object->size)
    return lanes;
  if (object->kind < OBJECT_SHARED) return write->lanes;
  if (scene->launch->id != watch->launch_id) return lanes;
  if (object->kind == OBJECT_SHARED) {
    const Block *owner = object->owner;
    // An address that has a rank says which block of the owner's cluster is meant.
    for (unsigned rank = 0; rank < (block_has_ranks(owner) ? owner->cluster_size : 0); rank++)
      if (owner->cluster[rank]->index == watch->owner.block) return write->lanes;
    return owner->index == watch->owner.block ? write->lanes : lanes;
  }
  unsigned lane = lane_of_thread(scene->gang, watch->owner);
  if (lane < GANG_LANES && local_at(scene->gang->frame, object->address) == watch->local)
    mask_add(&lanes, lane);
  return mask_and(lanes, write->lanes);
}

// Of several lanes that write one place, the last is the one whose value stays.
static unsigned see_write_to_place(Watch *watch, const Scene *scene, const Access *write,
                                   bool any_write, Change *change) {
  LaneMask lanes = lanes_that_reach(watch, scene, write);
  const DebugType *type = watch->place.type;
  unsigned writer = GANG_LANES;
  bool has_changed = false;
  FOR_EACH_LANE (lane, &lanes) {
    uint64_t address = write->object->address + access_offset(write, lane);
    uint64_t first = MAX(address, watch->place.address) - watch->place.address;
    if (first >= type->size || address + write->size <= watch->place.address) continue;
    uint64_t end = MIN(address + write->size - watch->place.address, type->size);
    View view;
    view_open(&view, running_thread(scene, lane), 0);
    for (uint64_t next = first; next < end;) {
      uint64_t start = next;
      Datum part = watch->place;
      part.type = watched_part(type, &start, nullptr);
      part.address += start;
      Change seen = {.offset = next};
      if (!datum_read(&view.environment, part, seen.after)) break;
      memcpy(seen.before, watch->bytes + start, part.type->size);
      memcpy(watch->bytes + start, seen.after, part.type->size);
      bool differs = memcmp(seen.before, seen.after, part.type->size) != 0;
      if (differs || (any_write && !has_changed)) *change = seen;
      if (differs || (any_write && !has_changed) || (has_changed && change->offset == next))
        writer = lane;
      has_changed |= differs;
      next = start + part.type->size;
    }
  }
  return writer;
}

// The expression may now name another place, or have another value.
static unsigned see_write_by_owner(Watch *watch, const Scene *scene, const Access *write,
                                   Change *change) {
  unsigned lane = lane_of_thread(scene->gang, watch->owner);
  if (!watch->expression || scene->launch->id != watch->launch_id || lane == GANG_LANES ||
      !mask_has(&write->lanes, lane))
    return GANG_LANES;
  View view;
  open_for_owner(&view, watch, scene);
  Datum datum;
  if (!view.call.scope || !evaluate(&view.environment, watch->expression, &datum) ||
      datum.type->size != watch->place.type->size ||
      (datum.has_address && datum.address == watch->place.address))
    return GANG_LANES;
  uint8_t *now = read_value(&view, datum);
  if (!now) return GANG_LANES;
  size_t size = datum.type->size, same = 0;
  while (watch->bytes && same < size && watch->bytes[same] == now[same]) same++;
  bool differs = watch->bytes && same < size;
  if (differs) describe_change(watch, same, now, change);
  move_watch(watch, &view, datum, now);
  return differs ? lane : GANG_LANES;
}

unsigned watch_see_write(Watch *watch, const Scene *scene, const Access *write, bool any_write,
                         Change *change) {
  // A bulk copy is announced before its bytes arrive.
  unsigned writer = see_write_to_place(watch, scene, write, any_write || write->work, change);
  return writer < GANG_LANES ? writer : see_write_by_owner(watch, scene, write, change);
}
