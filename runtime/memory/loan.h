// A loan is ordinary host memory that a copy will use after its call has returned: a copy in a
// graph, or in a batch. Under --check it is a finding if the memory is freed, its function
// returns or a source changes, before the host has waited for each run of the copy.
//
// All functions are thread-safe, and take null for a loan.
#pragma once

#include "interp/exec/routine_event.h"

typedef struct Loan Loan;

// Null unless the check is on, and the region is in ordinary memory.
Loan *loan_create(const Region *region, bool is_for_graph, const HostStack *issued_at);
void loan_retain(Loan *loan);
void loan_release(Loan *loan);

// The copy's turn has come.
void loan_use(Loan *loan, const WorkOrder *order);

// A copy is about to write ordinary memory, which may rightly be an earlier one's source.
void loans_note_copy_to_host(void);

// Looks for loans whose function has returned, and for sources that have changed. The host calls it
// as each API call begins.
void loans_check(void);
