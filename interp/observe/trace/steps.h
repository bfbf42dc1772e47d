// What a trace says of asynchronous work, mbarriers, clusters and dependent launches.
#pragma once

#include "interp/observe/trace/event.h"

// Each fills in a zeroed step.
void step_for_work(Step *step, PlaceNames *names, const Block *block, const AsyncWork *work);
void step_for_mbarrier(Step *step, PlaceNames *names, const Block *block,
                       const MbarrierEvent *event);
void step_for_cluster_barrier(Step *step, const Block *block, ClusterStep which);
// A commit, a wait for groups, a proxy fence, or either form of griddepcontrol.
void step_for_operation(Step *step, const Op *op);
