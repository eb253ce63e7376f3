-- Corners of selection in the GCN back end, run on the simulator.
local wk = require "wavekiln"

local TARGETS = { { "gfx700", 64 }, { "gfx900", 64 }, { "gfx1030", 32 }, { "gfx1100", 64 },
                  { "gfx1200", 32 } }
local ITEMS = 70

local kernel = require "tests.support.kernel" "llvm.amdgcn.workitem.id.x"

local function check(source, expect)
  for _, target in ipairs(TARGETS) do
    local options = { chip = target[1], wave = target[2], verify = true }
    local program = assert(wk.compile(assert(wk.parse(source, "corners.ll")), options))
    local out = wk.buffer(4 * ITEMS)
    assert(program:run("test", { grid = { ITEMS }, group = { ITEMS }, args = { out, 7 } }))
    for id = 0, ITEMS - 1 do
      local found = string.unpack("<i4", out:bytes(), 4 * id + 1)
      assert.equal(expect(id), found, ("item %d on %s"):format(id, target[1]))
    end
  end
end

local function own_id(id) return id end

describe("booleans", function()
  it("takes no carry from an earlier add whose high half a sum only hands on", function()
    check(kernel [[
  %w = zext i32 %id to i64
  %p = sub i64 -1, %w
  %product = mul i64 %w, 81985529216486895
  %q = xor i64 %product, 5
  %earlier = add i64 %p, %q
  %top = and i64 %earlier, -4294967296
  %sum = add i64 %top, %w
  %carried = icmp ult i64 %sum, %top
  %result = zext i1 %carried to i32]], function() return 0 end)
  end)

  it("ignores the inactive lanes of a mask that a uniform select has chosen", function()
    check(kernel [[
  %f = uitofp i32 %seven to double
  %a = fcmp ogt double %f, 1.0
  %b = fcmp ogt double %f, 2.0
  %ab = and i1 %a, %b
  %no = xor i1 %ab, true
  %is_seven = icmp eq i32 %seven, 7
  %large = icmp ugt i32 %seven, 100
  %chosen = select i1 %is_seven, i1 %no, i1 %large
  %small = icmp ult i32 %seven, 50
  %both = and i1 %chosen, %small
  %result = select i1 %both, i32 %seven, i32 3]], function() return 3 end)
  end)
end)

describe("the order of uniform 64-bit numbers", function()
  local orders = {
    ult = math.ult,
    uge = function(x, y) return not math.ult(x, y) end,
    ugt = function(x, y) return math.ult(y, x) end,
    ule = function(x, y) return not math.ult(y, x) end,
  }
  local numbers = { 0xffffffff, 0x100000000, 0x100000001, -0x7fffffff00000000 }

  local function comparing(predicate, x, y)
    return kernel(([[
  %%wide = zext i32 %%seven to i64
  %%x = xor i64 %%wide, %d
  %%y = add i64 %%wide, %d
  %%holds = icmp %s i64 %%x, %%y
  %%chosen = select i1 %%holds, i32 %%seven, i32 100
  br i1 %%holds, label %%then, label %%end
then:
  store volatile i32 0, ptr addrspace(1) @sink
  br label %%end
end:
  %%base = phi i32 [ %%id, %%then ], [ 1000, %%entry ]
  %%result = add i32 %%base, %%chosen]]):format(x ~ 7, y - 7, predicate), "@sink = addrspace(1) global i32 0")
  end

  for _, predicate in ipairs { "ult", "uge", "ugt", "ule" } do
    it("decides a branch and a select by " .. predicate .. " on the scalar unit", function()
      for _, x in ipairs(numbers) do
        for _, y in ipairs(numbers) do
          local holds = orders[predicate](x, y)
          check(comparing(predicate, x, y), function(id) return holds and id + 7 or 1100 end)
        end
      end
      local module = assert(wk.parse(comparing(predicate, numbers[1], numbers[3])))
      assert.not_matches("v_cmp", assert(wk.compile(module, { chip = "gfx900" })):asm())
    end)
  end
end)

describe("inline assembly", function()
  local function around_the_stack(statement)
    return kernel([[
  %slot = alloca i32, addrspace(5)
  store volatile i32 %id, ptr addrspace(5) %slot
  ]] .. statement .. [[

  %result = load volatile i32, ptr addrspace(5) %slot]])
  end

  it("gets a warning if it overwrites the registers that reach the stack", function()
    local function warning(source)
      return assert(wk.compile(assert(wk.parse(source)), { chip = "gfx900" })):warnings()[1]
    end
    local clobber = [[call void asm sideeffect "s_mov_b32 s0, 0", "~{s0}"()]]
    assert.matches("overwrites s0,", warning(around_the_stack(clobber)))
    assert.matches("overwrites s1,",
      warning(around_the_stack [[%zero = call i32 asm sideeffect "", "={s1}"()]]))
    assert.is_nil(warning(kernel(clobber .. "\n%result = add i32 %id, 1")))
  end)

  it("keeps the lanes of a divergent value that may go in either bank", function()
    check(kernel [[  %result = call i32 asm "v_mov_b32 $0, $1", "=v,sv"(i32 %id)]], own_id)
    check(kernel [[  %result = call i32 asm "v_mov_b32 $0, $1", "=v,r"(i32 %id)]], own_id)
  end)

  it("takes a register where a constant or a register will do", function()
    check(kernel [[  %result = call i32 asm "v_mov_b32 $0, $1", "=v,iv"(i32 %id)]], own_id)
  end)
end)
