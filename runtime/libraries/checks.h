// Checks of a call's arguments. Each gives a status, which is 0 if all is well. The library that
// uses them must define INVALID_VALUE and EXECUTION_FAILED, and name its parameters as the manual
// does, since warnings quote them.
#pragma once

#include "runtime/libraries/library.h"

#define REQUIRE(condition)                                                                         \
  ((condition) ? 0 : library_refuse(INVALID_VALUE, "it needs %s", #condition))

// Stores a result through a pointer that the program gave.
#define GIVE(pointer, value)                                                                       \
  ((pointer) ? (*(pointer) = (value), 0) : library_refuse(INVALID_VALUE, #pointer " is null"))

// Stores an argument that is one of the `count` values of an enumeration.
#define CHOOSE(place, choice, count)                                                               \
  ((unsigned)(choice) < (count) ? ((place) = (choice), 0)                                          \
                                : library_refuse(INVALID_VALUE, #choice " is not a known value"))

#define KNOWN_OR(status, object, type)                                                             \
  (library_has(&(type), object)                                                                    \
       ? 0                                                                                         \
       : library_refuse(status, #object " is null, destroyed or of another kind"))
#define KNOWN(object, type) KNOWN_OR(INVALID_VALUE, object, type)

// Defines the two functions that make and destroy an object that starts zeroed. Destroying a null
// one does nothing.
#define CREATE_AND_DESTROY(create, destroy, type)                                                  \
  EXPORT int create(void **object) {                                                               \
    LIBRARY_CALL(__func__);                                                                        \
    return GIVE(object, library_create(&type));                                                    \
  }                                                                                                \
  DESTROYER(destroy, type)

#define DESTROYER(destroy, type)                                                                   \
  EXPORT int destroy(void *object) {                                                               \
    LIBRARY_CALL(__func__);                                                                        \
    return !object || library_destroy(&type, object) ? 0 : KNOWN(object, type);                    \
  }

#define ISSUE(handle, compute, call)                                                               \
  (library_issue((handle)->stream, compute, &(call), sizeof(call)) ? EXECUTION_FAILED : 0)
#define ISSUE_AND_WAIT(handle, compute, call)                                                      \
  (library_issue_and_wait((handle)->stream, compute, &(call), sizeof(call)) ? EXECUTION_FAILED : 0)

// Calls F with the letter and the type of each precision.
#define IN_FOUR_PRECISIONS(F) F(S, CUDA_R_32F) F(D, CUDA_R_64F) F(C, CUDA_C_32F) F(Z, CUDA_C_64F)
