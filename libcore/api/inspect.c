/* A closer look at a program's functions, for statistics and reports. */
#include "api/api.h"
#include "gcn/isa/isa.h"
#include "object/object.h"

typedef struct inspection {
  const wk_program *program;
  const char *function;
  void *answer;
} inspection;

static void find_chip(api_call *call, void *data) {
  const inspection *q = data;
  const chip *target = api_program_read(call, q->program)->chip;
  unsigned index = 0;
  while (chip_at(index) != target) index++;
  wk_chip_at(index, q->answer);
}

wk_status wk_program_chip(wk_context *context, const wk_program *program, wk_chip *description) {
  return api_run(context, find_chip, &(inspection){program, NULL, description});
}

typedef enum resource { RESOURCE_VGPRS, RESOURCE_SGPRS, RESOURCE_LDS } resource;

static unsigned waves_with(const object *o, const object_function *f, resource kind, unsigned amount) {
  if (kind == RESOURCE_VGPRS) return chip_waves_with_vgprs(o->chip, f->wave_size, amount);
  if (kind == RESOURCE_SGPRS) return chip_waves_with_sgprs(o->chip, amount);
  if (!amount || !f->max_group_size) return o->chip->max_waves;
  return chip_waves_with_lds(o->chip, f->wave_size, amount, f->max_group_size);
}

/* How much less of a resource would leave room for more than `waves`; 0 if it does already, or if nothing
 * would. Less of a resource never costs a wave, so this can bisect. */
static unsigned excess(const object *o, const object_function *f, resource kind, unsigned amount,
                       unsigned waves) {
  if (waves >= o->chip->max_waves || waves_with(o, f, kind, amount) > waves) return 0;
  unsigned enough = 0, too_much = amount;
  while (too_much - enough > 1) {
    unsigned middle = enough + (too_much - enough) / 2;
    *(waves_with(o, f, kind, middle) > waves ? &enough : &too_much) = middle;
  }
  return amount - enough;
}

static void measure_occupancy(api_call *call, void *data) {
  const inspection *q = data;
  const object *o = api_program_read(call, q->program);
  const object_function *f = api_function_named(o, q->function);
  object_statistics used = object_measure(o, f);
  const wk_figure figures[] = {
      {"waves", used.waves},
      {"max_waves", o->chip->max_waves},
      {"waves_by_vgprs", waves_with(o, f, RESOURCE_VGPRS, used.vgprs)},
      {"waves_by_sgprs", waves_with(o, f, RESOURCE_SGPRS, used.sgprs)},
      {"waves_by_lds", waves_with(o, f, RESOURCE_LDS, used.lds_bytes)},
      {"excess_vgprs", excess(o, f, RESOURCE_VGPRS, used.vgprs, used.waves)},
      {"excess_sgprs", excess(o, f, RESOURCE_SGPRS, used.sgprs, used.waves)},
      {"excess_lds_bytes", excess(o, f, RESOURCE_LDS, used.lds_bytes, used.waves)},
      {"available_vgprs", chip_vgprs(o->chip, f->wave_size)->limit},
      {"available_sgprs", o->chip->sgprs.limit},
      {"available_lds_bytes", o->chip->lds_bytes},
      {"group_x", f->required_group_size[0]},
      {"group_y", f->required_group_size[1]},
      {"group_z", f->required_group_size[2]},
  };
  *(wk_figures *)q->answer =
      (wk_figures){arena_copy(&call->job.arena, figures, sizeof figures), COUNT_OF(figures)};
  call->lends_results = true;
}

wk_status wk_program_occupancy(wk_context *context, const wk_program *program, const char *function,
                               wk_figures *occupancy) {
  return api_run(context, measure_occupancy, &(inspection){program, function, occupancy});
}

/* Returns its size. A word that is no instruction is listed as data. */
static unsigned describe_instruction(const object *o, const object_function *f, wk_listed_instruction *out) {
  arena *a = &o->job->arena;
  uint64_t code_size = object_code_size(o, f);
  const uint8_t *at =
      o->sections.at[o->symbols.at[f->symbol].section].bytes + object_code_offset(o, f) + out->offset;
  isa_inst inst;
  unsigned size = isa_decode(o->chip, f->wave_size, at, code_size - out->offset, &inst);
  if (!size) {
    uint32_t word;
    memcpy(&word, at, sizeof word);
    out->text = arena_format(a, ".long 0x%08x", word);
    return sizeof word;
  }
  uint32_t traits = isa_info_of(inst.op)->traits;
  int64_t target = (int64_t)out->offset + size + 4LL * (int16_t)inst.imm;
  if ((traits & ISA_BRANCH) && target >= 0 && (uint64_t)target < code_size) out->target = target;
  out->falls_through = !(traits & ISA_NO_FALL_THROUGH);
  buffer text = {.arena = a};
  isa_print(&text, o->chip, &inst, out->target >= 0 ? arena_format(a, ".L%llx", (long long)target) : NULL);
  out->text = text.bytes;
  return size;
}

static void list_instructions(api_call *call, void *data) {
  const inspection *q = data;
  const object *o = api_program_read(call, q->program);
  const object_function *f = api_function_named(o, q->function);
  if (!o->chip->isa) job_fail(o->job, "the code of %s cannot be listed by instruction", o->chip->name);
  vec(wk_listed_instruction) listed = {0};
  uint32_t next = 0;
  object_annotation current = {0};
  for (uint32_t offset = 0; offset + 4ULL <= object_code_size(o, f);) {
    while (next < f->annotations.count && f->annotations.at[next].offset <= offset)
      current = f->annotations.at[next++];
    wk_listed_instruction inst = {.offset = offset,
                                  .target = -1,
                                  .falls_through = true,
                                  .is_annotated = f->annotations.count != 0,
                                  .file = current.file,
                                  .line = current.line,
                                  .live_vgprs = current.live_vgprs,
                                  .live_sgprs = current.live_sgprs};
    offset += describe_instruction(o, f, &inst);
    vec_push(&o->job->arena, listed, inst);
  }
  *(wk_listing *)q->answer = (wk_listing){listed.at, listed.count};
  call->lends_results = true;
}

wk_status wk_program_instructions(wk_context *context, const wk_program *program, const char *function,
                                  wk_listing *listing) {
  return api_run(context, list_instructions, &(inspection){program, function, listing});
}
