// What PTX's memory instructions share: state spaces, addresses, order, and vectors of elements.
#pragma once

#include "interp/decode/ptx/lowerings.h"

// SPACE_GENERIC when the instruction names none.
AddressSpace take_space(Instruction *in);
void ignore_cache_hints(Instruction *in, unsigned policy_operand);

// Takes any order and scope that the instruction names, in place of those given.
MemoryAccess take_order(Instruction *in, MemoryOrder order, MemoryScope scope);

Address address_source(Instruction *in, unsigned index, AddressSpace space);
Address address_plus(Address address, int64_t offset);
Value address_value(Instruction *in, Address address);

// Faults unless the address is so aligned, for an instruction whose own accesses would not notice.
void check_alignment(Instruction *in, Value address, unsigned alignment);
Value is_in_window(Instruction *in, Value address, uint64_t window);

// One access of `length` elements, to or from the terms.
void load_terms(Instruction *in, Address address, MemoryAccess access, PtxType type,
                const Term *terms, unsigned length);
void store_terms(Instruction *in, Address address, MemoryAccess access, PtxType type,
                 const Term *terms, unsigned length);

AtomicKind take_atomic_kind(Instruction *in, PtxType type);
