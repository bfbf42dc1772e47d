// The states of bytes, in pages that take no memory while all their bytes agree.
#include "interp/observe/init/contents.h"

#include "interp/base/containers.h"
#include "interp/code/address.h"
#include "interp/exec/launch.h"

#include <string.h>

static uint64_t page_count(uint64_t size) { return (size + PAGE_BYTES - 1) / PAGE_BYTES; }

static bool starts_undefined(const Object *object) {
  if (object->kind == OBJECT_SHARED) return !is_shared_in_slot(object, SHARED_SLOT_RESERVED);
  return object->kind == OBJECT_DEVICE || object->kind == OBJECT_HEAP ||
         object->kind == OBJECT_LOCAL || object->has_fresh_pages;
}

Contents *contents_of(Object *object) {
  if (object->shadow[SHADOW_INIT] || !starts_undefined(object)) return object->shadow[SHADOW_INIT];
  uint64_t size = object->size * (object->lanes ? object->lanes : 1);
  Contents *contents = allocate_zeroed(1, sizeof *contents + page_count(size) * sizeof(Page));
  contents->size = size;
  contents->doubtful_pages = page_count(size);
  return object->shadow[SHADOW_INIT] = contents;
}

static void free_page(Page *page) {
  free(page->states);
  free(page->origins);
  free(page->defined_bits);
}

void contents_free(Object *object) {
  Contents *contents = object->shadow[SHADOW_INIT];
  for (uint64_t i = 0; contents && i < page_count(contents->size); i++)
    free_page(&contents->pages[i]);
  free(contents);
  object->shadow[SHADOW_INIT] = nullptr;
}

uint64_t contents_find(const Contents *contents, uint64_t place, uint64_t end, bool defined) {
  while (place < end && (contents_state(contents, place) == BYTE_DEFINED) != defined)
    place = contents->pages[place / PAGE_BYTES].states ? place + 1 : (place | (PAGE_BYTES - 1)) + 1;
  return place < end ? place : end;
}

static unsigned bytes_in_page(const Contents *contents, uint64_t index) {
  uint64_t rest = contents->size - index * PAGE_BYTES;
  return rest < PAGE_BYTES ? (unsigned)rest : PAGE_BYTES;
}

static void set_in_page(Contents *contents, uint64_t index, unsigned start, unsigned size,
                        ByteState state, uint32_t origin) {
  Page *page = &contents->pages[index];
  unsigned bytes = bytes_in_page(contents, index);
  bool defined = state == BYTE_DEFINED;
  if (defined && page->defined) return;
  if (!defined || size < bytes) {
    if (!page->states) {
      page->states = reallocate(nullptr, bytes);
      memset(page->states, page->defined ? BYTE_DEFINED : BYTE_UNWRITTEN, bytes);
      page->defined_bytes = page->defined ? (uint16_t)bytes : 0;
      contents->doubtful_pages += page->defined;
      page->defined = false;
    }
    unsigned were_defined = 0;
    for (unsigned i = start; i < start + size; i++) were_defined += page->states[i] == BYTE_DEFINED;
    memset(page->states + start, state, size);
    if (page->defined_bits) memset(page->defined_bits + start, 0, size);
    page->defined_bytes += (defined ? size : 0) - were_defined;
    contents->defined_bytes += (uint64_t)(defined ? size : 0) - were_defined;
    if (state >= BYTE_COPIED) {
      if (!page->origins) page->origins = allocate_zeroed((bytes + 3) / 4, sizeof(uint32_t));
      for (unsigned word = start / 4; word * 4 < start + size; word++) page->origins[word] = origin;
    }
    if (page->defined_bytes < bytes) return;
  }
  contents->defined_bytes += bytes - page->defined_bytes;
  free_page(page);
  *page = (Page){.defined = true};
  contents->doubtful_pages--;
}

void contents_set(Contents *contents, uint64_t place, uint64_t size, ByteState state,
                  uint32_t origin) {
  while (size) {
    unsigned start = place % PAGE_BYTES;
    unsigned part = size < PAGE_BYTES - start ? (unsigned)size : PAGE_BYTES - start;
    set_in_page(contents, place / PAGE_BYTES, start, part, state, origin);
    place += part;
    size -= part;
  }
}

void contents_define_bits(Contents *contents, uint64_t place, uint8_t bits) {
  if (!bits) return;
  Page *page = &contents->pages[place / PAGE_BYTES];
  if (!page->defined_bits)
    page->defined_bits = allocate_zeroed(bytes_in_page(contents, place / PAGE_BYTES), 1);
  page->defined_bits[place % PAGE_BYTES] = bits;
}

void contents_define_all(Contents *contents) {
  if (contents->doubtful_pages) contents_set(contents, 0, contents->size, BYTE_DEFINED, 0);
}
