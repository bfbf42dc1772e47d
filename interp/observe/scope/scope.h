// The check for local variables that are used after their life has ended.
//
// The preparation marks where the user's variables start and end, and keeps in memory each one that
// an access may reach after its end (frontend/prepare/scopes.c). This observer remembers for which
// lanes such a variable is dead. A GPU mostly still finds the old value there, so it only warns.
#pragma once

#include "interp/exec/observer.h"

Observer *scope_observer_create(void);
