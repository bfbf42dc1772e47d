// Reports a race between a wgmma and other code for a register.
#pragma once

#include "interp/exec/observer.h"

void report_register_race(Observer *self, Gang *gang, const RegisterRace *race);
