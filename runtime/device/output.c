// Holds the text of finished launches, and writes it to the program's stdout.
#include "runtime/device/output.h"

#include "interp/base/containers.h"

#include <pthread.h>
#include <stdio.h>

typedef struct HeldText {
  uint64_t position;
  char *text;
} HeldText;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static HeldText *held;

void output_add(uint64_t position, char *text) {
  if (!text) return;
  pthread_mutex_lock(&lock);
  size_t index = arrlenu(held);
  while (index && held[index - 1].position > position) index--;
  arrins(held, index, ((HeldText){position, text}));
  pthread_mutex_unlock(&lock);
}

void output_flush(void) {
  pthread_mutex_lock(&lock);
  for (size_t i = 0; i < arrlenu(held); i++) {
    fwrite(held[i].text, 1, arrlenu(held[i].text), stdout);
    arrfree(held[i].text);
  }
  if (held) fflush(stdout);
  arrfree(held);
  pthread_mutex_unlock(&lock);
}
