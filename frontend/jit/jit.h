// cusim-nvcc --jit: the compilations that a running program asks for. See
// interp/base/jit_request.h. What a job prints becomes the program's log. Functions that return
// false have printed why.
#pragma once

#include "frontend/build/build.h"
#include "interp/base/jit_request.h"

// jit.c: returns the status to end with.
int serve_jit_request(const char *path);

// link.c: the files are device code, and the options are nvcc's. With -rdc=true the image is left
// unprepared, for a later link.
bool jit_link(const JitRequest *request, const char **image);

// nvrtc.c: the files are a CUDA source and its headers.
bool jit_nvrtc(const JitRequest *request, const char **image);
