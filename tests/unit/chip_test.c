/* Checks each GCN chip's row against llc: the ELF machine number of every name, and the occupancy of kernels
 * that use given amounts of registers and LDS. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/job.h"
#include "target/chip.h"

typedef struct usage {
  unsigned vgprs, sgprs, lds_bytes, group_size;
} usage;

static const usage usages[] = {{24, 8, 0, 64},     {25, 8, 0, 64},      {65, 8, 0, 64}, {97, 8, 0, 64},
                               {121, 8, 0, 64},    {256, 8, 0, 64},     {4, 49, 0, 64}, {4, 57, 0, 64},
                               {4, 73, 0, 64},     {4, 81, 0, 64},      {4, 89, 0, 64}, {4, 8, 20480, 64},
                               {4, 8, 10240, 256}, {4, 8, 30720, 1024}, {4, 8, 0, 128}, {4, 8, 0, 768}};

static bool report(bool holds, const chip *c, const char *what, unsigned ours, unsigned theirs) {
  if (!holds) printf("%s: %s is %u, but should be %u\n", c->name, what, ours, theirs);
  return holds;
}

static FILE *run_llc(const char *name, unsigned wave_size, const char *flags, const char *ir) {
  static char command[1 << 14];
  const char *program = getenv("LLC");
  snprintf(command, sizeof command,
           "%s -mtriple=amdgcn-- -mcpu=%s -mattr=+wavefrontsize%u %s -o - <<'END'\n%s\nEND",
           program ? program : "llc-22", name, wave_size, flags, ir);
  return popen(command, "r");
}

static bool name_is_right(const chip *c, const char *name) {
  enum { FLAGS_OFFSET = 48 };
  unsigned char header[4096] = {0};
  FILE *object = run_llc(name, c->default_wave_size, "-filetype=obj", "");
  if (!object) return false;
  bool whole = fread(header, 1, sizeof header, object) > FLAGS_OFFSET;
  pclose(object);
  return report(whole && chip_find(name) == c && chip_find_elf_machine(CHIP_GCN, header[FLAGS_OFFSET]) == c,
                c, "the machine number", c->elf_machine, header[FLAGS_OFFSET]);
}

static void write_kernels(char *ir, size_t size) {
  for (unsigned i = 0; i < COUNT_OF(usages); i++) {
    const usage *u = &usages[i];
    size_t used = strlen(ir);
    snprintf(ir + used, size - used,
             "define amdgpu_kernel void @k%u() \"amdgpu-flat-work-group-size\"=\"%u,%u\" "
             "\"amdgpu-lds-size\"=\"%u\" {\n"
             "  call void asm sideeffect \"\", \"~{v%u},~{s%u}\"()\n  ret void\n}\n",
             i, u->group_size, u->group_size, u->lds_bytes, u->vgprs - 1, u->sgprs - 1);
  }
}

static void read_figure(const char *line, const char *label, unsigned *figure) {
  if (strncmp(line, label, strlen(label)) == 0) *figure = (unsigned)strtoul(line + strlen(label), NULL, 10);
}

static bool occupancy_is_right(const chip *c, unsigned wave_size) {
  char ir[1 << 13] = "", line[512];
  write_kernels(ir, sizeof ir);
  FILE *listing = run_llc(c->name, wave_size, "", ir);
  if (!listing) return false;
  unsigned seen = 0, sgprs = 0, vgprs = 0;
  bool right = true;
  while (fgets(line, sizeof line, listing)) {
    unsigned theirs = 0;
    read_figure(line, "; NumSGPRsForWavesPerEU:", &sgprs);
    read_figure(line, "; NumVGPRsForWavesPerEU:", &vgprs);
    read_figure(line, "; Occupancy:", &theirs);
    if (!theirs || seen == COUNT_OF(usages)) continue;
    const usage *u = &usages[seen++];
    unsigned ours = chip_occupancy(c, wave_size, vgprs, sgprs, u->lds_bytes, u->group_size);
    snprintf(line, sizeof line, "the occupancy of kernel %u in wave%u", seen - 1, wave_size);
    right &= report(ours == theirs, c, line, ours, theirs);
  }
  pclose(listing);
  return report(seen == COUNT_OF(usages), c, "the number of kernels", seen, COUNT_OF(usages)) && right;
}

/* A budget must keep its waves, and one more register must lose one unless the wave can name no more. */
static bool budgets_are_tight(const chip *c, unsigned wave_size) {
  bool right = true;
  for (unsigned waves = 1; waves <= c->max_waves; waves++) {
    unsigned vgprs = chip_max_vgprs(c, wave_size, waves), sgprs = chip_max_sgprs(c, waves, 2);
    bool all_vgprs = vgprs == chip_vgprs(c, wave_size)->limit;
    bool all_sgprs = sgprs == c->sgprs.limit || chip_has(c, FEATURE_SGPR_INIT_BUG) ||
                     (!chip_has(c, FEATURE_XNACK_MASK_SLOT) && sgprs + 2 == c->sgprs.limit);
    right &= report(chip_waves_with_vgprs(c, wave_size, vgprs) >= waves &&
                        (all_vgprs || chip_waves_with_vgprs(c, wave_size, vgprs + 1) < waves),
                    c, "the waves of a VGPR budget", chip_waves_with_vgprs(c, wave_size, vgprs), waves);
    right &= report(all_sgprs || (chip_waves_with_sgprs(c, sgprs + 2) >= waves &&
                                  chip_waves_with_sgprs(c, sgprs + 3) < waves),
                    c, "the waves of an SGPR budget", chip_waves_with_sgprs(c, sgprs + 2), waves);
  }
  return right;
}

int main(void) {
  bool right = !chip_find("gfx9") && !chip_find("");
  const chip *c;
  for (unsigned i = 0; (c = chip_at(i)); i++) {
    if (c->architecture != CHIP_GCN) continue;
    right &= name_is_right(c, c->name);
    for (const char *const *alias = c->aliases; *alias; alias++) right &= name_is_right(c, *alias);
    for (unsigned wave_size = 32; wave_size <= 64; wave_size *= 2)
      if (chip_has_wave_size(c, wave_size))
        right &= occupancy_is_right(c, wave_size) && budgets_are_tight(c, wave_size);
  }
  return !right;
}
