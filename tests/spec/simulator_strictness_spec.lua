-- The simulator must refuse what hardware would get wrong, and accept the same code once it is mended.
local assembly = require "tests.support.assembly"
local wk = require "wavekiln"

local function refused(part, counters, message)
  assert(not counters, "the run was accepted")
  assert(message:find(part), ("'%s' lacks '%s'"):format(message, part))
end

describe("llc's code", function()
  local source = [[
    @shared = internal addrspace(3) global [128 x float] poison
    define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, float %scale) {
      %id = call i32 @llvm.amdgcn.workitem.id.x()
      %from = getelementptr float, ptr addrspace(1) %in, i32 %id
      %x = load float, ptr addrspace(1) %from
      %mine = getelementptr float, ptr addrspace(3) @shared, i32 %id
      store float %x, ptr addrspace(3) %mine
      fence syncscope("workgroup") release
      call void @llvm.amdgcn.s.barrier()
      fence syncscope("workgroup") acquire
      %other = xor i32 %id, 64
      %theirs = getelementptr float, ptr addrspace(3) @shared, i32 %other
      %y = load float, ptr addrspace(3) %theirs
      %product = fmul float %y, %scale
      %swapped = call float @llvm.amdgcn.update.dpp.f32(float 0.0, float %product, i32 177, i32 15, i32 15,
        i1 1)
      %root = call float @llvm.amdgcn.sqrt.f32(float %swapped)
      %large = fcmp ogt float %root, 6.0
      %picked = select i1 %large, float %root, float %x
      %to = getelementptr float, ptr addrspace(1) %out, i32 %id
      store float %picked, ptr addrspace(1) %to
      ret void
    }]]

  local function run(program)
    local squares = {}
    for i = 0, 127 do squares[i + 1] = string.pack("f", i * i) end
    local out = wk.buffer(512)
    local counters, message = program:run("k",
      { grid = { 128 }, group = { 128 }, args = { out, wk.buffer(table.concat(squares)), 4.0 } })
    return counters and out:bytes(), message
  end

  -- What each kind of deleted line must lead to.
  local expectations = {
    gfx900 = { ["s_waitcnt"] = "without a wait", ["s_nop"] = "hazard: it needs 2 wait states" },
    gfx1100 = { ["s_waitcnt "] = "without a wait", ["s_waitcnt_depctr"] = "hazard: .* va_vdst" },
    gfx1200 = { ["s_wait_%a+cnt"] = "without a wait" },
  }
  for chip, kinds in pairs(expectations) do
    it("is rejected on " .. chip .. " once a wait or a no-op is deleted", function()
      local listing = assert(wk.compile(assert(wk.parse(source)), { chip = chip, engine = "llvm" })):asm()
        :gsub("%.size k,[^\n]*", "")
      assert.equal(2 * (0 ~ 64 ~ 1), (string.unpack("f", (assert(run(assembly.load(listing, chip)))))))
      local code = listing:sub(1, (listing:find "s_endpgm"))
      for mnemonic, complaint in pairs(kinds) do
        local deleted = 0
        for first, after in code:gmatch("()" .. mnemonic .. "[^\n]*\n()") do
          refused(complaint, run(assembly.load(listing:sub(1, first - 1) .. listing:sub(after), chip)))
          deleted = deleted + 1
        end
        assert(deleted > 0, "llc's code has no " .. mnemonic)
      end
    end)
  end
end)

local load_two = "global_load_dword v6, v1, s[2:3]; global_load_dword v7, v1, s[2:3];"
local lds_flat = "s_mov_b64 s[4:5], src_shared_base; v_mov_b32 v6, 0; v_mov_b32 v7, s5; ds_write_b32 v6, v2;"
local exchange = "v_lshlrev_b32 v6, 2, v0; v_xor_b32 v7, 256, v6; ds_write_b32 v6, v2;"
local global_exchange = "v_xor_b32 v7, 1024, v1; global_store_b32 v1, v2, s[2:3];"
local branch = "s_cbranch_scc1 0"

-- In a body, {wrong|right} marks what differs between the code to refuse and the code to accept.
local cases = {
  gfx900 = {
    { "a read of a pending load", "v6 is read without a wait for .*global_load_dword v6",
      load_two .. "s_waitcnt {vmcnt(2)|vmcnt(1)}; v_mov_b32 v2, v6" },
    { "a write to a pending load", "v7 is written without a wait",
      load_two .. "s_waitcnt {vmcnt(1)|vmcnt(0)}; v_mov_b32 v7, 0" },
    { "counting on the order of scalar loads", "s4 is read without a wait",
      "s_load_dword s4, s[0:1], 0; s_load_dword s5, s[0:1], 4; s_waitcnt lgkmcnt({1|0}); s_mov_b32 s6, s4" },
    { "counting a scalar load after an LDS load", "v6 is read without a wait",
      "ds_read_b32 v6, v0; {s_load_dword s4, s[0:1], 0|ds_read_b32 v7, v0}; s_waitcnt lgkmcnt(1);\z
      v_mov_b32 v2, v6" },
    { "waiting on one counter for a flat load", "v8 is read without a wait",
      lds_flat .. "flat_load_dword v8, v[6:7]; s_waitcnt vmcnt(0) {|lgkmcnt(0)}; v_mov_b32 v2, v8" },
    { "v_div_fmas soon after vcc", "needs 4 wait states after .*v_cmp",
      "v_cmp_eq_u32 vcc, v2, v3; s_nop {2|3}; v_div_fmas_f32 v2, v2, v3, v4" },
    { "a fresh lane select", "needs 4 wait states",
      "v_readfirstlane_b32 s4, v2; s_nop {2|3}; v_readlane_b32 s5, v3, s4" },
    { "a fresh scalar address", "needs 5 wait states",
      "v_mov_b32 v6, s2; v_readfirstlane_b32 s2, v6; s_nop {3|4}; global_load_dword v7, v1, s[2:3]" },
    { "DPP soon after exec", "needs 5 wait states",
      "v_cmpx_eq_u32 vcc, v0, v0; s_nop {3|4}; v_mov_b32_dpp v2, v3 row_shr:1" },
    { "overwriting a wide store's data", "needs 1 wait state after",
      "global_store_dwordx4 v1, v[2:5], s[2:3]; {|s_nop 0}; v_mov_b32 v4, 0" },
    { "s_getreg soon after s_setreg", "needs 2 wait states",
      "s_setreg_imm32_b32 hwreg(1, 0, 2), 0; s_nop {0|1}; s_getreg_b32 s4, hwreg(1)" },
    { "an index fresh from m0", "needs 1 wait state", "s_mov_b32 m0, 1; {|s_nop 0}; s_movrels_b32 s4, s2" },
    { "a clause that cannot be replayed", "page fault",
      "s_load_dword s4, s[0:1], 0; {|s_nop 0}; s_load_dwordx2 s[0:1], s[0:1], 0" },
    { "a clause that only a later turn of a loop makes too long", "page fault",
      "s_mov_b64 s[6:7], s[0:1]; s_mov_b32 s9, 0; s_branch 2f; 1: s_load_dword s4, s[6:7], 0; {|s_nop 0};\z
      2: s_load_dword s5, s[0:1], 0; s_load_dwordx2 s[6:7], s[0:1], 0; s_waitcnt lgkmcnt(0);\z
      s_xor_b32 s9, s9, 1; s_cbranch_scc1 1b" },

    { "a branch on an undefined register", "undefined value decides the branch",
      "s_cmp_eq_u32 {s9|s2}, 0;" .. branch },
    { "a branch on an undefined carry", "undefined value decides the branch",
      "s_add_u32 s4, {s9|s2}, 1; s_addc_u32 s4, -1, 0;" .. branch },
    { "a branch on undefined bits that survive a mask", "undefined value decides the branch",
      "s_lshl_b32 s4, s9, 8; s_and_b32 s4, s4, {0x1ff|0xff};" .. branch },
    { "exec from undefined lanes", "decides whether lane 1 runs",
      "v_writelane_b32 v9, 0, 0; v_cmp_eq_u32 vcc, 0, v9; s_and_b64 vcc, vcc, {3|1}; s_mov_b64 exec, vcc" },
    { "an undefined address", "v6 is undefined in lane 0, and is used as an address",
      "v_cmp_{eq|ne}_u32 vcc, v0, v0; v_cndmask_b32 v6, v1, v9, vcc; global_load_dword v7, v6, s[2:3]" },
    { "an undefined high half", "v6 is undefined",
      "v_lshl_or_b32 v6, v9, 16, v1; {v_add_u32|v_add_u16} v6, 0, v6; global_load_dword v7, v6, s[2:3]" },
    { "an address from an undefined float", "v6 is undefined",
      "v_mul_f32 v6, 0, {v9|v2}; v_and_b32 v6, 4, v6; global_load_dword v7, v6, s[2:3]" },
    { "poison that went through memory", "v7 is undefined",
      "v_lshlrev_b32 v6, 2, v0; ds_write_b32 v6, {v9|v1}; ds_read_b32 v7, v6; s_waitcnt lgkmcnt(0);\z
      global_load_dword v8, v7, s[2:3]" },
    { "a branch on a stale scalar load", "undefined value decides the branch",
      "global_store_dword v1, v2, s[2:3]; s_waitcnt vmcnt(0); {|s_dcache_inv}; s_load_dword s4, s[2:3], 0;\z
      s_waitcnt lgkmcnt(0); s_cmp_eq_u32 s4, 0;" .. branch },

    { "a load past a buffer", "lane 63 loads 4 bytes out of range.* byte 2048 of argument 1, which has 2048",
      "global_load_dword v6, v1, s[2:3] offset:{16|12}" },
    { "a store before a buffer", "stores 4 bytes out of range.* 4 bytes before argument 1",
      "global_store_dword v1, v2, s[2:3] offset:{-4|0}" },
    { "a lost carry", "out of range",
      "s_add_u32 s4, s2, 1024; {s_mov_b32 s5, s3|s_addc_u32 s5, s3, 0}; s_load_dword s6, s[4:5], 0" },
    { "an access past the LDS", "byte 1024 of work%-group memory", "ds_write_b8 v0, v2 offset:{897|896}" },
    { "a misaligned atomic", "not aligned to 8", "global_atomic_add_x2 v1, v[2:3], s[2:3] offset:{4|8}" },
    { "a misaligned scalar load", "not aligned to 4", "s_load_dword s4, s[2:3], {2|4}" },
    { "a store to the arguments", "the kernel arguments, which is constant",
      "v_mov_b32 v6, 0; global_store_dword v6, v2, {s[0:1]|s[2:3]}" },
    { "an undeclared VGPR", "v16 is past the 16", "v_mov_b32 {v16|v15}, 0" },
    { "an undeclared VGPR by index", "v16 is past the 16",
      "s_set_gpr_idx_on {14|13}, gpr_idx(DST); v_mov_b32 v2, 0; s_set_gpr_idx_off" },
    { "an undeclared SGPR", "SGPRs, which is past the 32", "s_mov_b32 {s32|s23}, 0" },
    { "a barrier that one wave skips", "wave 0 ends without reaching this barrier",
      "v_cmp_{lt|ne}_u32 vcc, 63, v0; s_cbranch_vccz 1; s_barrier" },
    { "an LDS store in flight at a barrier", "reads what wave %d stored without a wait",
      exchange .. "{|s_waitcnt lgkmcnt(0)}; s_barrier; ds_read_b32 v8, v7" },
    { "such a store in the second dword of a load", "reads what wave %d stored without a wait",
      "v_lshlrev_b32 v6, 3, v0; v_xor_b32 v7, 512, v6; ds_write_b32 v6, v2 offset:4;\z
       {|s_waitcnt lgkmcnt(0)};\z
      s_barrier; ds_read_b64 v[8:9], v7" },
    { "an endless loop", "limit of 10000 steps", "s_branch {-1|0}" },
    { "a jump into data", "no place in the code", "{s_setpc_b64 s[2:3]|}" },
    { "a trap", "the kernel traps", "s_trap {2|3}" },
  },
  gfx942 = {
    { "a forwarded transcendental", "needs 1 wait state",
      "v_rcp_f32 v2, v2; {|s_nop 0}; v_add_f32 v2, v2, v2" },
    { "a forwarded mask", "needs 2 wait states",
      "v_cmp_eq_u32 vcc, v2, v3; s_nop {0|1}; v_cndmask_b32 v2, v3, v4, vcc" },
  },
  gfx1010 = {
    { "overwriting a vector load's address", "needs a wait on vm_vsrc",
      "s_mov_b64 s[4:5], s[2:3]; global_load_dword v6, v1, s[4:5]; {|v_nop}; s_mov_b32 s4, 0" },
    { "overwriting a scalar load's address", "scalar load may still read it",
      "s_load_dword s4, s[0:1], 0; {|s_mov_b32 null, 0}; v_readfirstlane_b32 s0, v0" },
    { "overwriting exec that is being read", "scalar unit may still read it",
      "s_mov_b32 s4, exec_lo; {|s_waitcnt_depctr 0xfffe}; v_cmpx_eq_u32 v0, v0" },
    { "LDS and vector memory across a branch", "needs a wait on vscnt",
      "s_branch 0; {|s_waitcnt_vscnt null, 0}; ds_read_b32 v6, v0" },
  },
  gfx1100 = {
    { "counting a store after a load", "v6 is read without a wait",
      "global_load_b32 v6, v1, s[2:3]; {global_store_b32 v1, v2|global_load_b32 v7, v1}, s[2:3];\z
      s_waitcnt vmcnt(1); v_mov_b32 v2, v6" },
    { "an early use of a transcendental", "v2 is read too soon after .*v_exp_f32",
      "v_exp_f32 v2, v2;" .. ("v_mov_b32 v6, 0;"):rep(5) .. "{|v_mov_b32 v6, 0}; v_add_f32 v2, v2, v2" },
    { "an early use of the last transcendental but one", "v2 is read too soon after .*v_exp_f32",
      "v_exp_f32 v2, v2; v_log_f32 v6, v3; {|v_log_f32 v7, v3}; v_add_f32 v2, v2, v2" },
    { "v_permlane right after v_cmpx", "another vector instruction",
      "v_cmpx_eq_u32 v0, v0; {v_nop|v_mov_b32 v3, v3}; v_permlane16_b32 v2, v3, 0, 0" },
    { "a global store in flight at a barrier", "stored without a wait",
      global_exchange .. "{|s_waitcnt_vscnt null, 0}; s_barrier; global_load_b32 v8, v7, s[2:3]" },
    { "VGPRs after their release", "v1 is undefined", "{s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)|}" },
  },
  ["gfx1100 64"] = {
    { "partial forwarding", "both sides of",
      "v_mov_b32 v6, 1; s_mov_b64 exec, -1; v_mov_b32 v7, 1;\z
      {|s_waitcnt_depctr 0xfff}; v_add_f32 v2, v6, v7" },
    { "an overwritten lane mask", "in use as a lane mask",
      "s_mov_b64 vcc, 0; v_cndmask_b32 v2, v3, v4, vcc; s_mov_b64 vcc, 1; {|s_waitcnt_depctr 0xfffe};\z
      s_mov_b64 s[4:5], vcc" },
  },
  gfx1200 = {
    { "a wait on the wrong counter", "s4 is read without a wait",
      "s_load_b32 s4, s[0:1], 0; {s_wait_dscnt|s_wait_kmcnt} 0; s_mov_b32 s5, s4" },
    { "two loads into one register", "v6 is written without a wait",
      "global_load_b32 v6, v1, s[2:3]; {|s_wait_loadcnt 0}; global_load_b32 v6, v1, s[2:3]" },
    { "a cached SGPR after a scalar write", "needs a wait on sa_sdst",
      "v_mov_b32 v6, s1; s_mov_b32 s0, 1; {|s_wait_alu 0xfffe}; v_mov_b32 v6, s0" },
    { "a cached vcc after a vector write", "va_vcc",
      "v_add_co_ci_u32 v6, vcc_lo, v2, v3, vcc_lo; v_cmp_eq_u32 vcc_lo, v2, v3; {|s_wait_alu 0xfffd};\z
      v_cndmask_b32 v2, v3, v4, vcc_lo" },
    { "waiting at a barrier without a signal", "has not signalled",
      "{|s_barrier_signal -1}; s_barrier_wait -1" },
  },
}

for target, list in pairs(cases) do
  describe("on " .. target, function()
    local program
    setup(function()
      local bodies = {}
      for i, case in ipairs(list) do
        bodies[2 * i - 1] = case[3]:gsub("{(.-)|.-}", "%1")
        bodies[2 * i] = case[3]:gsub("{.-|(.-)}", "%1")
      end
      program = assembly.kernels(bodies, target:match "%S+", tonumber(target:match " (%d+)"))
    end)

    local function run(number)
      return program:run("k" .. number,
        { grid = { 128 }, group = { 128 }, args = { wk.buffer(2048) }, max_steps = 10000 })
    end

    for i, case in ipairs(list) do
      it("refuses " .. case[1], function()
        refused(("^kernel 'k%d': 0x%%x+ %%(k%%d+%%+0x%%x+%%) `[^`]+`: .*"):format(2 * i - 1) .. case[2],
          run(2 * i - 1))
        assert(run(2 * i))
      end)
    end
  end)
end

describe("a callee with a recorded convention", function()
  local source = [[
    define i32 @callee(i32 %x) noinline {
      %y = add i32 %x, 1
      ret i32 %y
    }
    define amdgpu_kernel void @k(ptr addrspace(1) %out) {
      %id = call i32 @llvm.amdgcn.workitem.id.x()
      %some = icmp ne i32 %id, 1
      br i1 %some, label %call, label %done
    call:
      %y = call i32 @callee(i32 %id)
      store i32 %y, ptr addrspace(1) %out
      br label %done
    done:
      ret void
    }]]

  local function run_with(statements, chip, text)
    local listing = assert(wk.compile(assert(wk.parse(text or source)),
      { chip = chip or "gfx1100" })):asm()
    local changed = listing:gsub("%.size callee,[^\n]*", ".size callee, .-callee")
      :gsub("s_setpc_b64", statements .. "\n%0", 1):gsub("%.fill[^\n]*", ".p2align 8", 1)
    return assert(wk.assemble(changed)):run("k", { grid = { 3 }, args = { wk.buffer(4) } })
  end

  it("must keep preserved registers, exec and inactive lanes", function()
    assert(run_with "s_nop 0")
    refused("'callee' has changed s32, which it must preserve", run_with "s_mov_b32 s32, 64")
    refused("'callee' returns with another exec mask", run_with "s_mov_b32 exec_lo, 1")
    refused("changed v0 in lane 1, which was inactive", run_with "v_writelane_b32 v0, 9, 1")
  end)

  it("must keep the inactive lanes of AGPRs", function()
    local text = source:gsub("%%some =",
      [[call void asm sideeffect "v_accvgpr_write_b32 a0, 1", "~{a0}"() %0]])
    assert(run_with("v_accvgpr_write_b32 a0, 2", "gfx90a", text))
    refused("changed a0 in lane 1, which was inactive",
      run_with("s_not_b64 exec, exec\nv_accvgpr_write_b32 a0, 2\ns_not_b64 exec, exec", "gfx90a", text))
  end)
end)

describe("code that no assembler makes", function()
  it("is refused if it compares and swaps with one dword, even on no image", function()
    local unbound = "s_mov_b64 s[8:9], 0; s_mov_b64 s[10:11], 0; s_mov_b64 s[12:13], 0; s_mov_b64 s[14:15], 0"
    local program = assembly.kernels({ unbound .. "; .long 0xf0441100, 0x00020402" }, "gfx900")
    refused("differ in size", program:run("k1", { grid = { 1 }, args = { wk.buffer(16) } }))
  end)
end)

describe("on gfx1010, saving exec right after a store", function()
  local STATEMENTS = "s_mov_b32 s8, -1\nds_write_b32 v0, v0\ns_and_saveexec_b32 s9, s8\n"

  it("passes in another compiler's code, as llc emits it", function()
    assert(assembly.kernels({ STATEMENTS }, "gfx1010"):run("k1", { grid = { 1 }, args = { wk.buffer(16) } }))
  end)

  it("is refused in our own", function()
    local module = assert(wk.parse [[@word = addrspace(3) global i32 poison
      define amdgpu_kernel void @k() {
        call void asm sideeffect "", "~{s9}"()
        store volatile i32 1, ptr addrspace(3) @word
        ret void
      }]])
    local listing = assert(wk.compile(module, { chip = "gfx1010" })):asm():gsub("%.size k,[^\n]*",
      ".size k, .-k")
      :gsub("s_endpgm", STATEMENTS .. "%0", 1):gsub("%.fill[^\n]*", ".p2align 8", 1)
    refused("exec_lo is written while a memory", assert(wk.assemble(listing)):run("k", { grid = { 1 } }))
  end)
end)
