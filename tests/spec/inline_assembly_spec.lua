-- Inline assembly beyond plain operands: directives, symbols, memory, and the module's own assembly.
local lanes = require "tests.support.lanes"
local wk = require "wavekiln"

local CHIPS = "gfx700 gfx900 gfx1030 gfx1100/64 gfx1200"

local function runs(what, case)
  it(what, function()
    for chip in (case.chips or CHIPS):gmatch("%S+") do lanes.check(chip, case) end
  end)
end

local function quoted(text) return '"' .. text:gsub("\\", "\\5C"):gsub('"', "\\22") .. '"' end

describe("inline assembly", function()
  runs("repeats and chooses lines", {
    code = "%r = call i32 asm " .. quoted [[
      .set shift, $2
      .rept shift
        v_lshlrev_b32 $0, 1, $0
      .endr
      .irp bit, 1, 4
        .if \bit > 2
          v_or_b32 $0, \bit, $0
        .elseif shift == 3
          v_or_b32 $0, 2, $0
        .else
          v_mov_b32 $0, 0
        .endif
      .endr]] .. ', "=v,0,i"(i32 %a, i32 3)',
    wanted = function(lane) return (100 + lane) << 3 | 6 end })

  runs("has numeric labels", {
    code = "%r = call i32 asm " .. quoted [[
      s_mov_b32 $0, 0
      1: s_add_u32 $0, $0, 0x1b
      s_cmp_gt_u32 $0, 100
      s_cbranch_scc1 1f
      s_branch 1b
      1:]] .. ', "=s,~{scc}"()',
    wanted = function() return 108 end })

  -- The word is `v_mov_b32 v9, v8`. Without a wait for the load of %a, it would read a register in flight.
  runs("takes instructions as data, and waits for their operands", {
    code = '%r = call i32 asm ".long 0x7e120308", "={v9},{v8}"(i32 %a)',
    wanted = function(lane) return 100 + lane end })

  runs("uses the module's macros and numbers", {
    prelude = "module asm " .. quoted [[
      .set mask, 0xf0
      .macro flip to, from, bits=mask
        v_xor_b32 \to, \bits, \from
      .endm]],
    code = '%r = call i32 asm "flip $0, $1\nflip $0, $0, 3", "=v,v"(i32 %a)',
    wanted = function(lane) return (100 + lane) ~ 0xf3 end })

  runs("defines a function and a variable for the module", {
    prelude = "module asm " .. quoted [[
      .type twice,@function
      twice: v_lshlrev_b32 v0, 1, v0
        s_setpc_b64 s[30:31]
      .pushsection .rodata
      .p2align 2
      secret: .long 1000
      .popsection]] .. [[
      declare hidden i32 @twice(i32)
      @secret = external hidden addrspace(4) constant i32]],
    code = [[
      %s = load i32, ptr addrspace(4) @secret
      %sum = add i32 %s, %a
      %r = call i32 @twice(i32 %sum)]],
    wanted = function(lane) return 2 * (1100 + lane) end })

  runs("takes the address of a symbol", { chips = "gfx700 gfx900 gfx1100",
    prelude = "@table = internal addrspace(4) constant [2 x i32] [i32 5, i32 77]",
    code = "%p = call ptr addrspace(4) asm " .. quoted [[
      s_getpc_b64 s[20:21]
      s_add_u32 s20, s20, $1@rel32@lo+8
      s_addc_u32 s21, s21, $1@rel32@hi+16]] .. [[, "={s[20:21]},i,~{scc}"(ptr addrspace(4) @table)
      %r = load i32, ptr addrspace(4) %p]],
    wanted = function() return 77 end })

  runs("gets the address of an operand in memory", { chips = "gfx900 gfx1100",
    code = [[%r = call i32 asm "global_load_dword $0, $1, off offset:4", "=v,*m"(
      ptr addrspace(1) elementtype(i32) %row)]],
    wanted = function(lane) return 7 * lane end })

  runs("stores an output through a pointer", {
    code = [[
      %slot = alloca i32, addrspace(5)
      %x = call i32 asm "v_not_b32 $0, $2\0Av_mov_b32 $1, 9", "=*&v,=v,v"(
        ptr addrspace(5) elementtype(i32) %slot, i32 %a)
      %y = load volatile i32, ptr addrspace(5) %slot
      %r = add i32 %x, %y]],
    wanted = function(lane) return ~(100 + lane) + 9 end })

  runs("finds what an earlier statement left in a register that both only clobber", {
    prelude = [[
      define internal void @spoil() noinline {
        call void asm sideeffect "v_mov_b32 v1, 0\0As_mov_b32 s20, 0", "~{v1},~{s20}"()
        ret void
      }]],
    code = [[
      call void asm sideeffect "v_mov_b32 v1, $0\0As_mov_b32 s20, 0x1000", "v,~{v1},~{s20},~{v2}"(i32 %a)
      %odd = trunc i32 %lane to i1
      br i1 %odd, label %call, label %join
    call:
      call void @spoil()
      br label %join
    join:
      %r = call i32 asm sideeffect "v_or_b32 $0, s20, v1", "=v,~{v1},~{s20},~{v2}"()]],
    wanted = function(lane) return 0x1000 | 100 + lane end })

  for text, message in pairs {
    ["s_branch elsewhere"] = "branches to 'elsewhere', which is none of its labels",
    ["here: s_mov_b32 s0, here"] = "a label can only be a branch target",
    [".byte 1"] = "a whole number of dwords",
    [".long -1"] = "0xffffffff starts no instruction of gfx900",
    [".rodata\n.long 1"] = "cannot fill the section .rodata",
    [".globl out\nout:"] = "cannot export its label 'out'",
    ["s_mov_b32 s0, x@rel32@lo"] = "without an s_getpc_b64",
    ["s_mov_b32 s0, $0"] = "<no such operand>",
    [".macro m\nm\n.endm\nm"] = "nested too deeply",
    [".rept 60000000\ns_nop 0\n.endr"] = "too much text",
    [".if 1"] = ".endif is missing",
  } do
    it("is refused with: " .. message, function()
      local source = ('define void @f() { call void asm sideeffect %s, ""() ret void }'):format(quoted(text))
      local _, problem = wk.compile(assert(wk.parse(source, "a.ll")), { chip = "gfx900" })
      assert.matches("a.ll: in function 'f': inline assembly", problem, 1, true)
      assert.matches(message, problem, 1, true)
    end)
  end
end)
