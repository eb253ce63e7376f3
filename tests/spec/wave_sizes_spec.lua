local assembly = require "tests.support.assembly"
local wk = require "wavekiln"

local function attribute(size) return size and ('"target-features"="+wavefrontsize%d"'):format(size) or "" end

-- Each work-item stores how many lanes of its wave have an odd id.
local function kernel(name, size, counter)
  return ([[
    define amdgpu_kernel void @%s(ptr addrspace(1) %%out) %s {
      %%id = call i32 @llvm.amdgcn.workitem.id.x()
      %%odd = trunc i32 %%id to i1
      %s
      %%at = getelementptr i64, ptr addrspace(1) %%out, i32 %%id
      store i64 %%count, ptr addrspace(1) %%at
      ret void
    }
  ]]):format(name, attribute(size), counter)
end

local COUNT = "%lanes = call i64 @llvm.amdgcn.ballot.i64(i1 %odd)\n%count = call i64 @llvm.ctpop(i64 %lanes)"
local CALL = "%count = call i64 @count(i1 %odd)"

local function callee(size)
  return ("define i64 @count(i1 %%odd) noinline %s {\n%s\nret i64 %%count\n}\n"):format(attribute(size),
    COUNT)
end

local function compile(source, wave)
  return assert(wk.compile(assert(wk.parse(source)),
    { chip = "gfx1100", wave = wave, output = "relocatable" }))
end

local function lanes_of(program, name)
  local out = wk.buffer(("\0"):rep(8 * 64))
  assert(program:run(name, { grid = { 64 }, group = { 64 }, args = { out } }))
  return 2 * string.unpack("<I8", out:bytes())
end

describe("wave sizes in one module", function()
  local both = kernel("wide", 64, COUNT) .. kernel("narrow", 32, COUNT)

  it("are each kernel's own", function()
    local program = compile(both)
    assert.same({ 64, 32 }, { lanes_of(program, "wide"), lanes_of(program, "narrow") })
    assert.same({}, program:warnings())
  end)

  it("give way to the option", function()
    local program = compile(both, 64)
    assert.same({ 64, 64 }, { lanes_of(program, "wide"), lanes_of(program, "narrow") })
  end)

  it("make a listing that llvm-mc assembles", function()
    local program = assembly.load(compile(both):asm(), "gfx1100")
    assert.same({ 64, 32 }, { lanes_of(program, "wide"), lanes_of(program, "narrow") })
  end)

  it("pass from a caller to its callee", function()
    local program = compile(kernel("wide", 64, COUNT) .. callee() .. kernel("narrow", 32, CALL))
    assert.same({ 64, 32 }, { lanes_of(program, "wide"), lanes_of(program, "narrow") })
    assert.same({}, program:warnings())
  end)

  it("warn where a callee names another", function()
    local program = compile(callee(64) .. kernel("narrow", 32, CALL))
    assert.equal(32, lanes_of(program, "narrow"))
    assert.matches("'count': compiled for 32 lanes, not 64", program:warnings()[1], 1, true)
  end)
end)
