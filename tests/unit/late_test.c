/* Runs the late passes on hand-made streams, for the sequences that selection rarely produces, and compares
 * the code with what the hardware's rules ask for. */
#include <stdio.h>

#include "gcn/late/late.h"

typedef struct test_case {
  const char *name, *chip;
  unsigned wave_size;
  void (*build)(gcn_stream *s);
  const char *expected; /* instructions, each followed by "; " */
} test_case;

static isa_operand vgpr(unsigned number) { return isa_register(REG_VGPR0 + number, 1); }
static isa_operand vgprs(unsigned first, unsigned count) { return isa_register(REG_VGPR0 + first, count); }
static isa_operand sgpr(unsigned number) { return isa_register(number, 1); }
static isa_operand pair(unsigned first) { return isa_register(first, 2); }

static const isa_operand none = {0};

static isa_inst *alu(gcn_stream *s, isa_op op, isa_operand result, isa_operand a, isa_operand b) {
  isa_inst *inst = gcn_append(s, op);
  inst->defs[0] = result;
  inst->srcs[0] = a;
  inst->srcs[1] = b;
  return inst;
}

static void load(gcn_stream *s, unsigned result, unsigned address) {
  alu(s, ISA_GLOBAL_LOAD_B32, vgpr(result), vgprs(address, 2), none);
}

static void use(gcn_stream *s, unsigned number) { alu(s, ISA_V_NOT_B32, vgpr(number), vgpr(number), none); }

static void loads_in_order(gcn_stream *s) {
  load(s, 2, 0);
  load(s, 3, 0);
  use(s, 2);
  use(s, 3);
  gcn_append_wait(s, GCN_WAIT_LOADS | GCN_WAIT_STORES);
}

static void load_on_one_path(gcn_stream *s) {
  load(s, 2, 0);
  gcn_append_branch(s, ISA_S_CBRANCH_SCC0, 2);
  gcn_append_branch(s, ISA_S_BRANCH, 1);
  gcn_begin_block(s, 1);
  load(s, 3, 0);
  gcn_begin_block(s, 2);
  use(s, 2);
}

static void load_around_loop(gcn_stream *s) {
  gcn_begin_block(s, 1);
  use(s, 2);
  load(s, 2, 0);
  load(s, 3, 0);
  gcn_append_branch(s, ISA_S_CBRANCH_SCC0, 1);
}

static void scalar_load_among_lds(gcn_stream *s) {
  alu(s, ISA_DS_LOAD_B32, vgpr(1), vgpr(0), none);
  alu(s, ISA_S_LOAD_B32, sgpr(2), none, pair(0));
  alu(s, ISA_DS_LOAD_B32, vgpr(2), vgpr(0), none);
  use(s, 1);
}

static void clause_overwrites_address(gcn_stream *s) {
  load(s, 2, 0);
  load(s, 0, 4);
}

static void lane_select_across_branch(gcn_stream *s) {
  alu(s, ISA_V_READFIRSTLANE_B32, sgpr(0), vgpr(0), none);
  gcn_append_branch(s, ISA_S_CBRANCH_SCC0, 1);
  use(s, 5);
  gcn_begin_block(s, 1);
  alu(s, ISA_V_READLANE_B32, sgpr(1), vgpr(1), sgpr(0));
}

static void wide_store_data(gcn_stream *s) {
  alu(s, ISA_GLOBAL_STORE_B96, none, vgprs(0, 2), none)->srcs[ISA_DATA] = vgprs(2, 3);
  use(s, 4);
}

static void half_of_vcc(gcn_stream *s) {
  alu(s, ISA_S_MOV_B32, sgpr(REG_VCC), isa_constant(0), none);
  gcn_append_branch(s, ISA_S_CBRANCH_VCCZ, 0);
}

static void transcendental_result(gcn_stream *s) {
  alu(s, ISA_V_RCP_F32, vgpr(0), vgpr(1), none);
  use(s, 0);
}

static void permlane_after_cmpx(gcn_stream *s) {
  alu(s, ISA_V_CMPX_F_U32 + ISA_INT_EQ, none, vgpr(0), vgpr(1));
  alu(s, ISA_V_PERMLANE64_B32, vgpr(2), vgpr(3), none);
}

static void exec_between_results(gcn_stream *s) {
  use(s, 0);
  alu(s, ISA_S_MOV_B64, pair(REG_EXEC), isa_constant(1), none);
  use(s, 1);
  alu(s, ISA_V_OR_B32, vgpr(2), vgpr(0), vgpr(1));
}

static void exec_between_swaps(gcn_stream *s) {
  use(s, 0);
  alu(s, ISA_S_MOV_B64, pair(REG_EXEC), isa_constant(1), none);
  use(s, 1);
  alu(s, ISA_V_SWAP_B32, vgpr(0), vgpr(1), none);
}

static void mask_overwritten(gcn_stream *s) {
  alu(s, ISA_V_CNDMASK_B32, vgpr(0), vgpr(1), vgpr(2))->srcs[2] = pair(2);
  alu(s, ISA_S_MOV_B64, pair(2), isa_constant(1), none);
}

static void matrix_results(gcn_stream *s) {
  for (unsigned i = 0; i < 3; i++)
    alu(s, ISA_V_WMMA_F32_16X16X16_F16, vgprs(i < 2 ? 16 : 24, 8), vgprs(i < 2 ? 0 : 16, 8), vgprs(8, 8))
        ->srcs[2] = vgprs(16, 8);
}

static void store_data_overwritten(gcn_stream *s) {
  alu(s, ISA_BUFFER_STORE_B32, none, none, isa_register(0, 4))->srcs[ISA_DATA] = vgpr(1);
  alu(s, ISA_V_NOT_B32, vgpr(2), vgpr(1), none);
  use(s, 1);
}

static void scalar_sources_overwritten(gcn_stream *s) {
  alu(s, ISA_S_LOAD_B32, sgpr(4), none, pair(0));
  alu(s, ISA_V_READFIRSTLANE_B32, sgpr(0), vgpr(0), none);
  alu(s, ISA_GLOBAL_LOAD_B32, vgpr(1), vgpr(0), pair(2));
  alu(s, ISA_S_MOV_B32, sgpr(3), isa_constant(0), none);
}

static void sgpr_read_again(gcn_stream *s) {
  alu(s, ISA_V_NOT_B32, vgpr(0), sgpr(2), none);
  alu(s, ISA_S_MOV_B32, sgpr(3), isa_constant(1), none);
  alu(s, ISA_V_NOT_B32, vgpr(1), sgpr(3), none);
}

/* The multiplication pairs with the second addition, whose sources must change places. */
static void pairs(gcn_stream *s) {
  alu(s, ISA_V_MUL_F32, vgpr(0), sgpr(0), vgpr(4));
  alu(s, ISA_V_ADD_F32, vgpr(1), vgpr(0), vgpr(5));
  use(s, 8);
  alu(s, ISA_V_ADD_F32, vgpr(3), vgpr(6), vgpr(8));
}

static void short_forms(gcn_stream *s) {
  alu(s, ISA_V_SUB_F32, vgpr(0), vgpr(1), sgpr(0));
  alu(s, ISA_V_ADD_F32, vgpr(0), vgpr(0), vgpr(2))->srcs[0].modifiers = ISA_NEG;
  alu(s, ISA_V_FMA_F32, vgpr(0), vgpr(1), sgpr(0))->srcs[2] = vgpr(0);
  alu(s, ISA_S_MOV_B32, sgpr(0), isa_constant((uint32_t)-1000), none);
  alu(s, ISA_S_CMP_EQ_U32 + ISA_SCALAR_LT, none, sgpr(0), isa_constant((uint32_t)-1000));
  alu(s, ISA_S_CMP_EQ_U32, none, sgpr(0), isa_constant((uint32_t)-1000));
}

#define LOAD_V2 "global_load_b32 v2, v[0:1], off; "
#define LOAD_V3 "global_load_b32 v3, v[0:1], off; "
#define USE(number) "v_not_b32_e32 v" #number ", v" #number "; "

static const test_case cases[] = {
    {"loads in order", "gfx1100", 32, loads_in_order,
     LOAD_V2 LOAD_V3 "s_waitcnt vmcnt(1); " USE(2) "s_waitcnt vmcnt(0); " USE(3)},
    {"a load on one path", "gfx1200", 32, load_on_one_path,
     LOAD_V2 "s_cbranch_scc0 3; " LOAD_V3 "s_wait_loadcnt 0x0; " USE(2)},
    {"a load around a loop", "gfx1100", 32, load_around_loop,
     "s_waitcnt vmcnt(1); " USE(2) LOAD_V2 LOAD_V3 "s_cbranch_scc0 -7; "},
    {"a scalar load among LDS loads", "gfx1100", 32, scalar_load_among_lds,
     "ds_load_b32 v1, v0; s_load_b32 s2, s[0:1], 0x0; ds_load_b32 v2, v0; s_waitcnt lgkmcnt(0); " USE(1)},
    {"the same with split counters", "gfx1200", 32, scalar_load_among_lds,
     "ds_load_b32 v1, v0; s_load_b32 s2, s[0:1], 0x0; ds_load_b32 v2, v0; s_wait_dscnt 0x1; " USE(1)},
    {"a soft clause", "gfx900", 64, clause_overwrites_address,
     "global_load_dword v2, v[0:1], off; s_nop 0; global_load_dword v0, v[4:5], off; "},
    {"a lane selector", "gfx900", 64, lane_select_across_branch,
     "v_readfirstlane_b32 s0, v0; s_cbranch_scc0 1; " USE(5) "s_nop 2; v_readlane_b32 s1, v1, s0; "},
    {"a wide store", "gfx900", 64, wide_store_data,
     "global_store_dwordx3 v[0:1], v[2:4], off; s_nop 0; " USE(4)},
    {"half of vcc", "gfx900", 64, half_of_vcc,
     "s_mov_b32 vcc_lo, 0; s_mov_b64 vcc, vcc; s_cbranch_vccz -3; "},
    {"a transcendental result", "gfx1100", 32, transcendental_result,
     "v_rcp_f32_e32 v0, v1; s_waitcnt_depctr depctr_va_vdst(0); " USE(0)},
    {"a permutation after v_cmpx", "gfx1200", 64, permlane_after_cmpx,
     "v_cmpx_eq_u32_e32 v0, v1; v_mov_b32_e32 v3, v3; v_permlane64_b32 v2, v3; "},
    {"partial forwarding", "gfx1100", 64, exec_between_results,
     USE(0) "s_mov_b64 exec, 1; " USE(1) "s_waitcnt_depctr depctr_va_vdst(0); v_or_b32_e32 v2, v0, v1; "},
    {"partial forwarding into a swap", "gfx1100", 64, exec_between_swaps,
     USE(0) "s_mov_b64 exec, 1; " USE(1) "s_waitcnt_depctr depctr_va_vdst(0); v_swap_b32 v0, v1; "},
    {"an overwritten mask", "gfx1100", 64, mask_overwritten,
     "v_cndmask_b32_e64 v0, v1, v2, s[2:3]; s_mov_b64 s[2:3], 1; s_waitcnt_depctr depctr_sa_sdst(0); "},
    {"matrix results", "gfx1100", 32, matrix_results,
     "v_wmma_f32_16x16x16_f16 v[16:23], v[0:7], v[8:15], v[16:23]; "
     "v_wmma_f32_16x16x16_f16 v[16:23], v[0:7], v[8:15], v[16:23]; v_nop_e32; "
     "v_wmma_f32_16x16x16_f16 v[24:31], v[16:23], v[8:15], v[16:23]; "},
    {"a store's data", "gfx600", 64, store_data_overwritten,
     "buffer_store_dword v1, off, s[0:3], 0; v_not_b32_e32 v2, v1; s_waitcnt expcnt(0); " USE(1)},
    {"overwritten scalar sources", "gfx1010", 32, scalar_sources_overwritten,
     "s_load_dword s4, s[0:1], 0x0; s_mov_b32 null, 0; v_readfirstlane_b32 s0, v0; "
     "global_load_dword v1, v0, s[2:3]; s_waitcnt_depctr 0xff83; s_mov_b32 s3, 0; "},
    {"an SGPR pair read again", "gfx1200", 32, sgpr_read_again,
     "v_not_b32_e32 v0, s2; s_mov_b32 s3, 1; s_wait_alu depctr_sa_sdst(0); v_not_b32_e32 v1, s3; "},
    {"dual issue", "gfx1100", 32, pairs,
     USE(8) "v_dual_mul_f32 v0, s0, v4 :: v_dual_add_f32 v3, v8, v6; v_add_f32_e32 v1, v0, v5; "},
    {"short forms", "gfx1100", 64, short_forms,
     "v_subrev_f32_e32 v0, s0, v1; v_sub_f32_e32 v0, v2, v0; v_fmac_f32_e32 v0, s0, v1; s_movk_i32 s0, "
     "-1000; "
     "s_cmp_lt_u32 s0, 0xfffffc18; s_cmpk_eq_i32 s0, -1000; "},
};

static void run_with_defaults(compilation *c, ir_function *f, const pass *p) {
  int32_t *options = arena_new(&c->job->arena, int32_t, p->option_count);
  for (unsigned i = 0; i < p->option_count; i++) options[i] = p->options[i].initial;
  p->run_on_function(c, f, options);
}

static void run_case(job *j, void *data) {
  static const pass *const passes[] = {&gcn_shrink_pass, &gcn_dual_issue_pass, &gcn_waits_pass,
                                       &gcn_hazards_pass, &gcn_encode_pass};
  const test_case *test = data;
  compilation c = {.job = j,
                   .module = ir_module_new(j, "test"),
                   .chip = chip_find(test->chip),
                   .wave_size = test->wave_size};
  ir_function *f = ir_function_new(c.module, test->name, NULL);
  abi_entry entry = {0};
  abi_layout layout = {.entry = &entry};
  f->layout = &layout;
  f->wave_size = test->wave_size;
  vec_push(&j->arena, c.module->symbols, (ir_symbol){.name = f->name, .function = f});
  gcn_stream *s = gcn_stream_new(&c, f);
  gcn_begin_block(s, 0);
  test->build(s);
  gcn_append(s, ISA_S_ENDPGM);
  for (size_t i = 0; i < COUNT_OF(passes); i++) run_with_defaults(&c, f, passes[i]);

  buffer text = {.arena = &j->arena};
  for (uint64_t at = 0; at + 4 < s->code.size;) {
    isa_inst inst;
    unsigned size = isa_decode(c.chip, c.wave_size, s->code.bytes + at, s->code.size - at, &inst);
    job_check(j, size);
    isa_print(&text, c.chip, &inst, NULL);
    buffer_puts(&text, "; ");
    at += size;
  }
  if (strcmp(text.bytes, test->expected) != 0)
    job_fail(j, "expected\n  %s\nbut got\n  %s", test->expected, text.bytes);
}

int main(void) {
  int failures = 0;
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    job j;
    test_case test = cases[i];
    job_init(&j, allocator_default());
    if (!job_run(&j, run_case, &test)) failures += printf("%s: %s\n", test.name, j.message) > 0;
    job_end(&j);
  }
  return failures > 0;
}
