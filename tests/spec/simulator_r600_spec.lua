-- The rules of R600 groups, clauses and stacks: each has code that breaks it, and the same code mended.
local wk = require "wavekiln"

local kernel = [[
  @shared = internal addrspace(3) global [4 x i32] poison
  define amdgpu_kernel void @k(ptr addrspace(1) %out) {
    store volatile i32 0, ptr addrspace(3) @shared
    ret void
  }]]

-- That kernel with other code, 8 registers, 2 stack entries and 16 bytes of LDS.
local function program_of(code, chip)
  local listing = assert(wk.compile(assert(wk.parse(kernel)), { chip = chip, engine = "llvm" })):asm()
  code = code:gsub(";", "\n"):gsub("%f[%w_]END", chip == "cayman" and "CF_END" or "CF_NOP end_of_program=1",
    1)
  listing = listing:gsub("\nk:\n.-%.size[^\n]*", function() return "\nk:\n" .. code .. "\n.size k, .-k" end)
  listing = listing:gsub("0x000288d4, 0x%x+", "0x000288d4, 0x208")
  local bytes = assert(wk.assemble(listing, nil, chip)):bytes()
  return assert(wk.load((bytes:gsub("(\165vgprs).", "%1\8"):gsub("(\171%.vgpr_count).", "%1\8"))))
end

local function clause(count, groups)
  return ("CF_ALU @L9 count=%s kcache.0.mode=1; END; L9:;"):format(count) .. groups
end

local function pushes(count) return ("CF_ALU_PUSH_BEFORE @L9 count=1;"):rep(count) end
local nothing = "; END; L9:; { x: MOV R2.x, ZERO }"
local fetch = "VTX_FETCH R%s data_format=13 fetch_type=2 number_format=1 resource=1;"

-- <wrong|right> marks what differs.
local cases = {
  cypress = {
    { "a read port taken twice", "channel x is read from two registers in cycle 0",
      clause(2, "{ x: MOV R2.x, R0.x; y: MOV R2.y, R1.x <|bank_swizzle=2> }") },
    { "three halves of constants", "more than two halves",
      clause(2, "{ x: ADD_INT R2.x, KC0[0].x, KC0[0].z; y: MOV R2.y, KC0[<1|0>].y }") },
    { "a register in the trans slot's constant cycle", "needs for a constant",
      clause(2, "{ x: MOV R3.x, ZERO; t: MULADD R2.x, ONE, ONE, R0.x <|bank_swizzle=1> }") },
    { "a constant that is not locked", "has not locked", clause(1, "{ x: MOV R2.x, KC0[<16|15>].x }") },
    { "a result that was not forwarded", "no result in slot y",
      clause(2, "{ x: MOV R2.x, ZERO };{ x: MOV R2.x, PV.<y|x> }") },
    { "an undeclared register", "T8 is past the 8", clause(1, "{ x: MOV R<8|7>.x, ZERO }") },
    { "an LDS result left behind", "leaves values in the LDS queue",
      clause(2, "{ x: LDS_READ_RET _.x, ZERO };{ x: MOV R2.x, <OQA|OQAP> }") },
    { "an access past the LDS", "byte 16 of work%-group memory",
      clause(2, "{ x: LDS_WRITE _.x, LITERAL.x(<0x10|0xc>), ZERO }") },
    { "a branch on an undefined register", "undefined value decides",
      clause(1, "{ x: PRED_SETE_INT _.x, R<2|0>.x, ZERO update_exec=1 }") },
    { "a barrier under divergence", "only some lanes",
      "CF_ALU @L8 count=1; CF_ALU @L9 count=1; END;\z
      L8:; { x: PRED_SETE_INT _.x, R0.<x|y>, ZERO update_exec=1 };\z
      L9:; { x: GROUP_BARRIER _.x }" },
    { "a dependent fetch in one clause", "same clause",
      "CF_ALU @L9 count=1 kcache.0.mode=1; CF_TC @L4 count=2; END; CF_NOP; L4:;"
        .. fetch:format "3.x___, R2.x"
      .. fetch:format "4.x___, R<3|2>.x" .. "L9:; { x: MOV R2.x, KC0[2].y }" },
    { "a stack deeper than declared", "needs 3 entries, and the program declares 2",
      pushes(7) .. "<" .. pushes(1) .. "|>CF_POP @L9 pop_count=7" .. nothing },
    { "a pop too many", "nothing has been pushed", pushes(1) .. "CF_POP @L9 pop_count=<2|1>" .. nothing },
    { "a push that is never popped", "1 frames on its stack", pushes(2) .. "CF_POP @L9 pop_count=<1|2>"
      .. nothing },
    { "an endless loop", "limit of 1000 steps",
      "CF_LOOP_START_DX10 @L3; L1:; <CF_NOP|CF_LOOP_BREAK @L2>; L2:; CF_LOOP_END @L1; L3:" .. nothing },
  },
  redwood = {
    { "a pushing clause at an entry's boundary", "corrupts its stack",
      pushes(3) .. "<" .. pushes(1) .. "|CF_PUSH @L4;>L4:; CF_POP @L9 pop_count=4" .. nothing },
  },
  cayman = {
    { "a pushing clause in nested loops", "nested loops",
      "CF_LOOP_START_DX10 @L8; L1:; CF_LOOP_START_DX10 @L6; L2:; <" .. pushes(1) .. "|CF_ALU @L9 count=1;>\z
      CF_LOOP_BREAK @L5; L5:; CF_LOOP_END @L2; L6:; CF_LOOP_BREAK @L7; L7:; CF_LOOP_END @L1; L8:"
      .. nothing },
    { "a transcendental in too few slots", "needs 3 slots",
      clause("<2|3>", "{ x: RECIP_IEEE R2.x, ONE; y: RECIP_IEEE _.y, ONE<|; z: RECIP_IEEE _.z, ONE> }") },
  },
}

for chip, list in pairs(cases) do
  for _, case in ipairs(list) do
    it(("on %s, refuses %s"):format(chip, case[1]), function()
      local function run(which)
        return program_of(case[3]:gsub("<([^|>]*)|([^>]*)>", which), chip)
          :run("k", { grid = { 4 }, group = { 4 }, args = { wk.buffer(16) }, max_steps = 1000 })
      end
      local counters, message = run "%1"
      assert.is_nil(counters)
      assert.matches("kernel 'k': @%d+ `[^`]+`: .*" .. case[2], message)
      assert(run "%2")
    end)
  end
end
