/* cusim's own functions, for test runners and for the glue of other languages. CUDA programs need
   none of them. They are in libcusim.so, and are thread-safe. */
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Whether this run has that part of --check, such as "race" or "init". */
int cusimIsChecking(const char *check);

/* Names a folder whose code is a library's, for the host and the device alike. A finding then shows
   the user's line that led there. Call it before that code is loaded. */
void cusimAddLibraryFolder(const char *folder);

/* For --device-coverage, names a device function that may never be compiled. It has statements on
   these lines, the first of which is its heading. They are listed as never run, unless some process
   has code for one of them. */
void cusimDeclareFunction(const char *path, const char *name, const unsigned *lines, size_t count);

/* Ends --device-coverage for this process, and saves its counts. Only a process that has loaded
   cusim by dlopen and is about to call _exit needs it. */
void cusimFinishCoverage(void);

/* Prints a remark on the run, as cusim does its own. */
void cusimNote(const char *text);

/* Findings and notes are no longer printed, and wait for cusimTakeFindings. Those that are left
   when the process ends go to this descriptor. */
void cusimHoldFindings(int descriptor);

/* The text of the findings and notes since the last call, valid until this thread's next call.
 *errors is set to how many of them are errors. One that occurs again is given again. */
const char *cusimTakeFindings(unsigned *errors);

/* Waits for the work of all devices, and then lets those that have faulted work again. Unlike
   cudaDeviceReset, it keeps their memory, streams and modules. */
void cusimRecoverDevices(void);

/* Reports name this test for the findings from now on, under --exec also for those of the processes
   that it starts. `program` is what holds the test, with no slash; null stands for this one. */
void cusimBeginTest(const char *program, const char *name);

/* Does as cusimRecoverDevices, and ends the test. Returns null if it may pass. Otherwise it returns
   a line for each error since the last call, valid until this thread's next call. */
const char *cusimEndTest(void);

/* Makes each function of the shared library jump to the one of the same name in the replacement,
   or in cusim if that is null. So cusim can stand in for a runtime that is linked in statically. No
   thread may be in such a function. Returns null, or why it cannot be done. */
const char *cusimRedirectFunctions(const char *library, const char *replacement);

/* What cusim has last been found to lack, and what to do about it; or null. */
const char *cusimLastUnsupported(void);

/* Gives host memory a device address too, with no copy, until that is passed to cudaFree. Kernels
   are checked as if cudaMalloc had given it. Returns a cudaError_t. */
int cusimLendMemory(void **address, void *host, size_t size);

/* Fills host memory so that, once it is lent, --check knows which parts nothing has written since.
 */
void cusimMarkUnwritten(void *host, size_t size);

#ifdef __cplusplus
}
#endif
