/* Statements in free form, what must be refused and why, and arbitrary bytes and text. */
#include <stdio.h>

#include "gcn/isa/parse.h"

typedef struct tester {
  job job;
  unsigned failures;
  uint64_t seed;
} tester;

typedef struct example {
  const char *chip, *text;
  const char *outcome; /* the statement as it is printed, or part of the reason for refusing it */
} example;

static const example accepted[] = {
    {"gfx900", "V_ADD_F32 v0, 1.0, v1 // comment", "v_add_f32_e32 v0, 1.0, v1"},
    {"gfx900", "v_add_f32 v0, v1, s2", "v_add_f32_e64 v0, v1, s2"},
    {"gfx900", "v_add_f32 v0, -abs(v1), neg(2.0) mul:2", "v_add_f32_e64 v0, -|v1|, neg(2.0) mul:2"},
    {"gfx900", "v_cmp_eq_u32 v0, v1", "v_cmp_eq_u32_e32 vcc, v0, v1"},
    {"gfx900", "v_cndmask_b32 v0, v1, v2", "v_cndmask_b32_e32 v0, v1, v2, vcc"},
    {"gfx900", "v_add_f16 v0, 0.1, v1", "v_add_f16_e32 v0, 0x2e66, v1"},
    {"gfx900", "v_add_f16 v0, 6e-8, v1", "v_add_f16_e32 v0, 1, v1"},
    {"gfx900", "v_rcp_f64 v[0:1], 100.0", "v_rcp_f64_e32 v[0:1], 0x40590000"},
    {"gfx900", "s_mov_b32 s[1+2], 1 << 4 + 0b11 * 010", "s_mov_b32 s3, 40"},
    {"gfx900", "s_mov_b32 s0, lit(1)", "s_mov_b32 s0, lit(0x1)"},
    {"gfx900", "s_waitcnt vmcnt(33) & lgkmcnt(0)", "s_waitcnt vmcnt(33) lgkmcnt(0)"},
    {"gfx900", "s_sendmsg sendmsg(MSG_GS, GS_OP_EMIT, 1)", "s_sendmsg 0x122"},
    {"gfx900", "v_mov_b32 v0, v1 row_shr:1 bound_ctrl:0",
     "v_mov_b32_dpp v0, v1 row_shr:1 row_mask:0xf bank_mask:0xf bound_ctrl:1"},
    {"gfx900", "v_mov_b32 v0, v1 dst_sel:BYTE_1",
     "v_mov_b32_sdwa v0, v1 dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE src0_sel:DWORD"},
    {"gfx900", "ds_swizzle_b32 v0, v1 offset:swizzle(SWAP,16)", "ds_swizzle_b32 v0, v1 offset:16415"},
    {"gfx900", "tbuffer_load_format_x v0, off, s[0:3], 0 format:[BUF_NUM_FORMAT_FLOAT,BUF_DATA_FORMAT_32]",
     "tbuffer_load_format_x v0, off, s[0:3], 0 format:116"},
    {"gfx900", "s_add_u32 s0, s0, callee@rel32@lo+4", "s_add_u32 s0, s0, <callee@rel32@lo+4>"},
    {"gfx900", "s_cbranch_scc0 1b ; back", "s_cbranch_scc0 <1b>"},
    {"gfx700", "v_add_i32 v0, vcc, v1, v2", "v_add_i32_e32 v0, vcc, v1, v2"},
    {"gfx1030", "tbuffer_load_format_x v0, off, s[0:3], 0 format:[BUF_FMT_32_32_32_32_FLOAT]",
     "tbuffer_load_format_x v0, off, s[0:3], 0 format:77"},
    {"gfx1100", "tbuffer_load_format_x v0, off, s[0:3], 0 format:[BUF_FMT_32_32_32_32_FLOAT]",
     "tbuffer_load_format_x v0, off, s[0:3], 0 format:63"},
    {"gfx1100", "global_load_dword v0, v[2:3], off", "global_load_b32 v0, v[2:3], off"},
    {"gfx1100", "v_add_u32 v0, v1, v2", "v_add_nc_u32_e32 v0, v1, v2"},
    {"gfx1100", "v_add_f16 v200, v1, v2", "v_add_f16_e64 v200.l, v1.l, v2.l"},
    {"gfx1200", "s_getreg_b32 s0, hwreg(HW_REG_WAVE_MODE, 4, 2)",
     "s_getreg_b32 s0, hwreg(HW_REG_MODE, 4, 2)"},
};

static const example refused[] = {
    {"gfx900", "", "no such instruction"},
    {"gfx900", "v_frobnicate v0", "no such instruction"},
    {"gfx900", "s_delay_alu 0", "lacks this instruction"},
    {"gfx900", "v_add_f32 v0, v1", "missing"},
    {"gfx900", "v_add_f32 v0, s1, s2", "constant bus"},
    {"gfx900", "v_div_fmas_f32 v0, s1, v2, v3", "constant bus"},
    {"gfx900", "v_fma_f32 v0, v1, v2, 1.5", "no literal"},
    {"gfx900", "v_add_f32_e32 v0, -v1, v2", "modifier"},
    {"gfx900", "v_add_f16 v0, 1e6, v1", "too large"},
    {"gfx900", "v_mov_b32 v256, 0", "no such register"},
    {"gfx900", "v_mov_b32 v0, v[0:1]", "wrong size"},
    {"gfx900", "v_mov_b32 v0, v1 row_share:1", "no such modifier"},
    {"gfx900", "s_mov_b32 s102, 0", "no such scalar register"},
    {"gfx900", "s_mov_b32 s0, v0", "wrong kind"},
    {"gfx900", "s_mov_b32 s0, 1 / 0", "division by zero"},
    {"gfx900", "s_mov_b64 s[1:2], 0", "not aligned"},
    {"gfx900", "s_mov_b64 s[0:1], 0x123456789", "does not fit"},
    {"gfx900", "s_add_u32 s0, 100, 200", "two different literals"},
    {"gfx900", "s_branch 65536", "out of range"},
    {"gfx900", "s_waitcnt vmcnt(64)", "out of range"},
    {"gfx900", "global_load_dword v0, v[0:1], off offset:4096", "out of range"},
    {"gfx900", "global_load_dword v0, v[0:1], off dlc", "cache bits"},
    {"gfx900", "global_atomic_add v0, v[0:1], v2, off", "has a result exactly when"},
    {"gfx900", "scratch_load_dword v0, v1, s0", "cannot add"},
    {"gfx900", "ds_read2_b32 v[0:1], v2 offset0:256", "out of range"},
    {"gfx900", "image_load v0, [v1, v3], s[0:7] dmask:1", "consecutive"},
    {"gfx600", "s_load_dword s0, s[0:1], 0x100", "out of range"},
    {"gfx90a", "global_load_dwordx2 v[1:2], v[4:5], off", "not aligned"},
    {"gfx908", "global_atomic_add_f32 v0, v[0:1], v2, off glc", "cannot return"},
    {"gfx1100", "v_cmp_eq_u32 vcc, v0, v1", "size of the wave"},
    {"gfx1100", "v_lshlrev_b64 v[0:1], s0, s[2:3]", "constant bus"},
    {"gfx1100", "v_add_f16_e32 v128, v1, v2", "v127"},
    {"gfx1100", "ds_cmpst_b32 v0, v1, v2", "lacks this instruction"},
    {"gfx1100", "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v2, v2", "odd and even"},
    {"gfx1100", "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v3, v5", "one bank"},
    {"gfx1100", "v_dual_and_b32 v0, v1, v2 :: v_dual_mov_b32 v3, v4", "come first"},
    {"gfx1200", "buffer_load_b32 v0, off, s[0:3], 4", "constant"},
};

static void expect(tester *t, bool holds, const char *subject, const char *found) {
  if (holds) return;
  t->failures++;
  printf("%s: %s\n", subject, found);
}

static const char *text_of(tester *t, const chip *c, const isa_inst *inst, const char *symbol) {
  buffer text = {.arena = &t->job.arena};
  isa_print(&text, c, inst, symbol);
  return text.bytes;
}

static void check_example(tester *t, const example *e, bool valid) {
  const chip *c = chip_find(e->chip);
  isa_statement s;
  if (!isa_try_parse(c, c->default_wave_size, e->text, strlen(e->text), &s)) {
    expect(t, !valid && strstr(s.problem, e->outcome), e->text, s.problem);
    return;
  }
  const char *symbol =
      s.symbol ? arena_format(&t->job.arena, "<%.*s>", (int)s.symbol_length, s.symbol) : NULL;
  const char *text = text_of(t, c, &s.inst, symbol);
  expect(t, valid && strcmp(text, e->outcome) == 0, e->text, text);
}

static uint32_t draw(tester *t) {
  t->seed = t->seed * 6364136223846793005ULL + 1442695040888963407ULL;
  return (uint32_t)(t->seed >> 32);
}

/* Whatever decodes must print as text that means the same. Damaged text must merely be survived. */
static void check_arbitrary_words(tester *t, const chip *c) {
  unsigned decoded = 0;
  for (unsigned round = 0; round < 6000; round++) {
    uint32_t words[ISA_MAX_WORDS];
    for (unsigned i = 0; i < ISA_MAX_WORDS; i++) {
      words[i] = draw(t);
      words[i] &= draw(t) | (i ? 0 : 0xfffc0000);
    }
    isa_inst inst;
    isa_statement s;
    if (!isa_decode(c, c->default_wave_size, words, sizeof words, &inst)) continue;
    decoded++;
    char *text = arena_format(&t->job.arena, "%s", text_of(t, c, &inst, NULL));
    size_t length = strlen(text);
    if (!isa_try_parse(c, c->default_wave_size, text, length, &s))
      expect(t, false, text, s.problem);
    else
      expect(t, strcmp(text_of(t, c, &s.inst, NULL), text) == 0, text, text_of(t, c, &s.inst, NULL));
    size_t place = draw(t) % length;
    text[place] = text[draw(t) % length];
    isa_try_parse(c, c->default_wave_size, text, length - draw(t) % 3, &s);
  }
  expect(t, decoded > 500, c->name, "too few arbitrary words decode");
}

static void encode_bad_offset(job *j, void *data) {
  isa_inst inst = {.op = ISA_DS_LOAD_B32,
                   .offset = 1 << 16,
                   .defs = {isa_register(REG_VGPR0, 1)},
                   .srcs = {isa_register(REG_VGPR0 + 1, 1)}};
  uint32_t words[ISA_MAX_WORDS];
  isa_encode(j, data, &inst, words);
}

static void check_all(job *j, void *data) {
  static const char *const chips[] = {"gfx600", "gfx700",  "gfx803",  "gfx900",
                                      "gfx950", "gfx1030", "gfx1100", "gfx1200"};
  tester *t = data;
  for (unsigned i = 0; i < COUNT_OF(accepted); i++) check_example(t, &accepted[i], true);
  for (unsigned i = 0; i < COUNT_OF(refused); i++) check_example(t, &refused[i], false);
  for (unsigned i = 0; i < COUNT_OF(chips); i++) check_arbitrary_words(t, chip_find(chips[i]));
  bool failed = !job_run(j, encode_bad_offset, (void *)chip_find("gfx900"));
  expect(t, failed && strstr(j->message, "'ds_read_b32 v0, v1 offset:65536' for gfx900: the offset"),
         "isa_encode", j->message);
}

int main(void) {
  tester t = {0};
  job_init(&t.job, allocator_default());
  expect(&t, job_run(&t.job, check_all, &t), "the test", t.job.message);
  job_end(&t.job);
  return t.failures != 0;
}
