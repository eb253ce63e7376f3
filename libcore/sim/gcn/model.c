#include "sim/gcn/model.h"

#include <string.h>

#include "support/job.h"

enum {
  GFX7 = HAZARD_WAIT_STATES | HAZARD_STORE_DATA,
  GFX8 = GFX7 | HAZARD_SGPR_TO_VMEM | HAZARD_M0_TO_MESSAGE,
  GFX9 = GFX8 | HAZARD_M0_TO_INDEX,
  GFX11 = HAZARD_CMPX_PERMLANE | HAZARD_WAVE64_FORWARDING,
  GFX12_QUIRKS = QUIRK_LOADS_WRITE_OUT_OF_ORDER | QUIRK_STORES_REPEAT_FIRST,
};

#define GFX6_LAYOUT {52, 64, 14, 141, 14, 1, true, false, 0}
#define GFX9_LAYOUT {52, 64, 14, 141, 16, 1, false, false, 0}
#define GFX10_LAYOUT {52, 62, 14, 0, 0, 1, false, true, 56}
#define GFX11_LAYOUT {52, 62, 14, 0, 0, 2, false, true, 42}
#define GFX12_LAYOUT {49, 62, 16, 0, 0, 2, false, true, 42}

/* The first match wins. */
static const model models[] = {
    {"gfx6", HAZARD_WAIT_STATES | HAZARD_SGPR_TO_SMEM, 1, 0, GFX6_LAYOUT},
    {"gfx7", GFX7, 1, 0, GFX6_LAYOUT},
    {"gfx8", GFX8, 2, 0, GFX6_LAYOUT},
    {"gfx94", GFX9 | HAZARD_FORWARDING, 2, 0, GFX9_LAYOUT},
    {"gfx95", GFX9 | HAZARD_FORWARDING, 2, 0, GFX9_LAYOUT},
    {"gfx9-4", GFX9 | HAZARD_FORWARDING, 2, 0, GFX9_LAYOUT},
    {"gfx9", GFX9, 2, 0, GFX9_LAYOUT},
    {"gfx101", HAZARD_SCALAR_OVERWRITES | HAZARD_CMPX_PERMLANE, 0, QUIRK_PERMUTES_HALF_WAVES, GFX10_LAYOUT},
    {"gfx10-1", HAZARD_SCALAR_OVERWRITES | HAZARD_CMPX_PERMLANE, 0, QUIRK_PERMUTES_HALF_WAVES, GFX10_LAYOUT},
    {"gfx10", 0, 0, QUIRK_PERMUTES_HALF_WAVES, GFX10_LAYOUT},
    {"gfx115", GFX11, 0, QUIRK_PERMUTES_HALF_WAVES, GFX11_LAYOUT},
    {"gfx11", GFX11 | HAZARD_TRANSCENDENTAL_USE, 0, QUIRK_PERMUTES_HALF_WAVES, GFX11_LAYOUT},
    {"gfx120", HAZARD_CMPX_PERMLANE | HAZARD_SGPR_CACHE, 0, GFX12_QUIRKS, GFX12_LAYOUT},
    {"gfx12-generic", HAZARD_CMPX_PERMLANE | HAZARD_SGPR_CACHE, 0, GFX12_QUIRKS, GFX12_LAYOUT},
};

const model *sim_model_of(const chip *c) {
  for (size_t i = 0; i < COUNT_OF(models); i++)
    if (!strncmp(c->name, models[i].name, strlen(models[i].name))) return &models[i];
  return NULL;
}
