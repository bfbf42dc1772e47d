// The attributes by which the frontend tells the decoder how a function would be compiled for a
// GPU. Any of them may be absent.
#pragma once

// The architecture that it was compiled for, such as "80" or "90a".
#define ATTRIBUTE_TARGET "cusim.target"

// An older one that was named too, and for which the user's source is the same.
#define ATTRIBUTE_OLDEST_TARGET "cusim.oldest-target"

// Under --strict: "FRAME REGISTERS SHARED", as far as ptxas has told them.
#define ATTRIBUTE_PTXAS "cusim.ptxas"

// Of a function whose IR cusim's own clang has not made.
#define ATTRIBUTE_FOREIGN "cusim.foreign"

// Of a function that has been given the counters of --device-coverage, or needs none.
#define ATTRIBUTE_COUNTED "cusim.counted"

// Of a function of Numba's: what Python calls it.
#define ATTRIBUTE_PYTHON_NAME "cusim.python_name"

// Of a kernel that Triton has compiled. Its source names no threads and no shared memory.
#define ATTRIBUTE_TRITON "cusim.triton"

// Of a parameter, where the IR has no name for it.
#define ATTRIBUTE_NAME "cusim.name"

// Ends the name of an array of one, which a repair has made to stand in for a variable.
#define STORAGE_SUFFIX "_cusim_storage"
