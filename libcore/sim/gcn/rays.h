#ifndef WK_SIM_GCN_RAYS_H
#define WK_SIM_GCN_RAYS_H

#include "sim/gcn/machine.h"

/* For an image instruction that tests a node of a BVH. False if the simulator lacks this kind. */
bool bind_ray_test(machine *m, step *s);

#endif
