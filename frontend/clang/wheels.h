// nvcc and the headers of NVIDIA's host libraries, where no toolkit has them. They come in wheels
// of up to hundreds of megabytes, so each is fetched only when it is needed. Thread-safe.
#pragma once

#include "frontend/clang/cache.h"
#include "frontend/clang/toolchain.h"

bool is_in_wheel(const char *header);

// Says that it fetches the header's wheel, unless another compiler has done so meanwhile. Returns
// null, or the lines of an error.
const char *fetch_header(const Toolchain *toolchain, const Cache *cache, const char *header);

// The same for the recent CCCL, which may have the header, and which the toolchain then has.
const char *fetch_recent_cccl(Toolchain *toolchain, const Cache *cache, const char *header);

// Fetches nvcc into this folder beside the headers. Returns its path, or null after printing why.
#define FETCHED_NVCC "nvcc-13"
const char *fetch_nvcc(const Toolchain *toolchain, const Cache *cache);

// Fetches what the toolkit lacks of libraries such as "cublas". Returns false after printing why.
bool fetch_libraries(const Toolchain *toolchain, const Cache *cache, Words names);
