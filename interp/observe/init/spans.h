// Looks at, or defines, all the bytes of an access in as few steps as its shape allows. The
// contents are those of its object, and are doubtful.
#pragma once

#include "interp/exec/access_event.h"
#include "interp/observe/init/contents.h"

bool access_is_defined(const Access *access, const Contents *contents);
void define_access(const Access *access, Contents *contents);
