// Follows undefined data through a call of a host library.
#pragma once

#include "interp/observe/init/origin.h"

void follow_computation(Origins *origins, const RoutineEvent *call);
