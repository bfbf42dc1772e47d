// What kernels print. It is held until the host synchronises, as on a GPU.
#pragma once

#include <stdint.h>

// Takes over an stb_ds array of characters. Texts are written in the order of their positions.
void output_add(uint64_t position, char *text);

void output_flush(void);
