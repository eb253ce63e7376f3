-- Which buffer an address is in, on the R600 family.
local r600 = require "tests.support.r600"
local wk = require "wavekiln"

local check, kernel = r600.check, r600.kernel

local TABLE = "@t = addrspace(4) constant [4 x i32] [i32 10, i32 11, i32 12, i32 13], align 16\n"

-- `body` also has %host, a constant pointer to the dwords 100 to 103.
local function check_with_host(body, more, expected)
  local source = kernel(body, more):gsub("i32 %%seven%)", "ptr addrspace(4) %%host)")
  for _, chip in ipairs(r600.COMPUTE_CHIPS) do
    local out, host = wk.buffer(16), wk.buffer(string.pack("<I4I4I4I4", 100, 101, 102, 103))
    local program = assert(r600.compile(source, chip))
    assert(program:run("test", { grid = { 4 }, group = { 4 }, args = { out, host } }))
    assert.same(expected, { table.unpack({ string.unpack("<I4I4I4I4", out:bytes()) }, 1, 4) }, chip)
  end
end

describe("R600 addresses", function()
  it("stay in their table when they are clamped", function()
    check(kernel([[
  %cell = getelementptr i32, ptr addrspace(4) @t, i32 %id
  %last = getelementptr i32, ptr addrspace(4) @t, i32 3
  %inside = icmp ult ptr addrspace(4) %cell, %last
  %clamped = select i1 %inside, ptr addrspace(4) %cell, ptr addrspace(4) %last
  %result = load i32, ptr addrspace(4) %clamped]], TABLE), function(id) return 10 + math.min(id, 3) end)
  end)

  it("stay in their table when a low bit is flipped", function()
    check(kernel([[
  %i = and i32 %id, 3
  %cell = getelementptr i32, ptr addrspace(4) @t, i32 %i
  %bits = ptrtoint ptr addrspace(4) %cell to i32
  %flipped = xor i32 %bits, 4
  %other = inttoptr i32 %flipped to ptr addrspace(4)
  %result = load i32, ptr addrspace(4) %other]], TABLE), function(id) return 10 + (id & 3 ~ 1) end)
  end)

  it("do not follow the low bits of another address", function()
    check_with_host([[
  %cell = getelementptr i32, ptr addrspace(4) @t, i32 %id
  %bits = ptrtoint ptr addrspace(4) %cell to i32
  %low = and i32 %bits, 12
  %other = getelementptr i8, ptr addrspace(4) %host, i32 %low
  %result = load i32, ptr addrspace(4) %other]], TABLE, { 100, 101, 102, 103 })
  end)

  it("come from a table of variables in the global space", function()
    check(kernel([[
  %i = and i32 %id, 1
  %cell = getelementptr i32, ptr addrspace(4) @both, i32 %i
  %chosen = load ptr addrspace(1), ptr addrspace(4) %cell
  %result = load i32, ptr addrspace(1) %chosen]], [[
@a = addrspace(1) constant i32 10
@b = addrspace(1) constant i32 20
@both = addrspace(4) constant [2 x ptr addrspace(1)] [ptr addrspace(1) @a, ptr addrspace(1) @b]
]]), function(id) return 10 + id % 2 * 10 end)
  end)

  it("come from a private copy of a table of addresses", function()
    check(kernel([[
  %copy = alloca [40 x i32], addrspace(5)
  call void @llvm.memcpy.p5.p4.i32(ptr addrspace(5) align 4 %copy, ptr addrspace(4) align 4 @both, i32 8,
    i1 true)
  %i = and i32 %id, 1
  %cell = getelementptr i32, ptr addrspace(5) %copy, i32 %i
  %chosen = load volatile ptr addrspace(4), ptr addrspace(5) %cell
  %result = load i32, ptr addrspace(4) %chosen]], TABLE .. [[
@both = addrspace(4) constant [2 x ptr addrspace(4)]
  [ptr addrspace(4) @t, ptr addrspace(4) getelementptr (i32, ptr addrspace(4) @t, i32 1)]
]]), function(id) return 10 + id % 2 end)
  end)

  for _, size in ipairs { 40, 300 } do
    it(("wrap around in %d dwords of private memory"):format(size), function()
      check(kernel((([[
  %frame = alloca [# x i32], addrspace(5)
  %i = and i32 %id, 31
  %cell = getelementptr i32, ptr addrspace(5) %frame, i32 %i
  store volatile i32 55, ptr addrspace(5) %cell
  %tag = shl i32 %seven, 30
  %tagged = or i32 %i, %tag
  %same = getelementptr i32, ptr addrspace(5) %frame, i32 %tagged
  %result = load volatile i32, ptr addrspace(5) %same]]):gsub("#", size))), function() return 55 end)
    end)
  end
end)
