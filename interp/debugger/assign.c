// Keeps the mirrors of variables up to date: see frontend/prepare/mirrors.c. This is no access of
// the program's, so the checks and the look for spinning do not hear of it.
#include "interp/debugger/session.h"

#include "interp/exec/access.h"

// Most assignments are of whole words, to the same variable in every lane.
static void assign_words(const Gang *gang, const Object *mirror, uint64_t offset, unsigned size,
                         const uint64_t *values) {
  for (unsigned word = 0; word < size / 4; word++) {
    uint32_t *row = (uint32_t *)lane_byte(mirror, 0, offset + 4 * word);
    FOR_EACH_BIT (warp, gang->whole_warps)
      for (unsigned lane = warp * WARP_SIZE; lane < (warp + 1) * WARP_SIZE; lane++)
        row[lane] = (uint32_t)(values[lane] >> 32 * word);
    FOR_EACH_BIT (warp, gang->active_warps & ~gang->whole_warps)
      FOR_EACH_BIT (i, gang->active.warp[warp])
        row[warp * WARP_SIZE + i] = (uint32_t)(values[warp * WARP_SIZE + i] >> 32 * word);
  }
}

// And most of those are of one word, in whole warps.
static bool copy_word(const Gang *gang, const Register *source, uint32_t *row) {
  if (source->register_class != CLASS_32 || gang->active_warps != gang->whole_warps ||
      (source->form != FORM_UNIFORM && source->form != FORM_VARYING))
    return false;
  uint32_t same = (uint32_t)source->base;
  FOR_EACH_BIT (warp, gang->active_warps) {
    uint32_t *to = row + warp * WARP_SIZE;
    if (source->form == FORM_VARYING)
      memcpy(to, register_warp(source, warp), WARP_SIZE * sizeof *row);
    else
      for (unsigned i = 0; i < WARP_SIZE; i++) to[i] = same;
  }
  return true;
}

static void assign_part(const Gang *gang, const Access *write, AssignedPart part, Operand value) {
  uint64_t values[GANG_LANES], offset = write->row_shift ? *write->starts + part.offset : 0;
  bool is_in_words = write->row_shift && offset % 4 == 0 && part.size % 4 == 0;
  if (is_in_words &&
      copy_word(gang, gang_register(gang, value), (uint32_t *)lane_byte(write->object, 0, offset)))
    return;
  gang_read_lanes(gang, value, values);
  if (is_in_words) return assign_words(gang, write->object, offset, part.size, values);
  FOR_EACH_LANE (lane, &write->lanes)
    for (unsigned i = 0; i < part.size; i++)
      *lane_byte(write->object, lane, access_offset(write, lane) + part.offset + i) =
          (uint8_t)(values[lane] >> 8 * i);
}

// An index that is out of range is the concern of the program's own store.
bool assign_mirror(Gang *gang, const Op *op, uint64_t offsets[GANG_LANES], Access *write) {
  if (op->input_count < 2) return false;
  const AssignedPart *parts = statement_at(op)->parts, *last = &parts[op->input_count - 2];
  const Register *addresses = gang_register(gang, op->in[0]);
  uint64_t first = register_lane(addresses, mask_next(&gang->active, 0));
  Object *mirror =
      address_window(first) == LOCAL_WINDOW ? frame_find_local(gang->frame, first) : nullptr;
  if (!mirror) return false;
  *write = (Access){op, mirror, last->offset + last->size, .starts = offsets, .kind = ACCESS_WRITE};
  if (addresses->form == FORM_UNIFORM) {
    if (!object_holds(mirror, first, write->size)) return false;
    write->row_shift = WHOLE_GANG;
    write->lanes = gang->active;
    *offsets = first - mirror->address;
  } else {
    FOR_EACH_LANE (lane, &gang->active) {
      uint64_t address = register_lane(addresses, lane);
      if (object_holds(mirror, address, write->size)) mask_add(&write->lanes, lane);
      offsets[lane] = address - mirror->address;
    }
  }
  for (unsigned i = 1; i < op->input_count; i++)
    assign_part(gang, write, parts[i - 1], op_input(op, i));
  return true;
}
