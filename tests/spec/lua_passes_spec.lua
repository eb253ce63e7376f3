local system = require "scripts.lib.system"
local wk = require "wavekiln"

local chips = { "gfx900", "gfx1100", "gfx1200" }

-- Work-item i stores (i + n) * i, and work-item 1 adds 1000 to that.
local module = assert(wk.parse([[
  define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
  entry:
    %i = call i32 @llvm.amdgcn.workitem.id.x()
    %at = getelementptr i32, ptr addrspace(1) %out, i32 %i
    %sum = add nuw i32 %i, %n
    %product = mul i32 %sum, %i
    store i32 %product, ptr addrspace(1) %at
    %chosen = icmp eq i32 %i, 1
    br i1 %chosen, label %more, label %done
  more:
    %old = atomicrmw add ptr addrspace(1) %at, i32 1000 monotonic
    br label %done
  done:
    ret void
  }]], "k.ll"))

local unchanged = { 0, 1011, 24, 39 }

local function launch() return { grid = { 4 }, args = { wk.buffer(16), 10 } } end

local function pipeline_with(stage, run, base)
  local pass = wk.pass { name = "mine", stage = stage, run = run }
  base = wk.pipeline(base or "minimal")
  return stage == "generic" and base:insert_before(1, pass)
    or base:insert_after(stage == "machine" and "select" or "frame", pass)
end

local function results(stage, run, chip)
  local options = { chip = chip or "gfx1100", pipeline = pipeline_with(stage, run), verify = true }
  local given = launch()
  assert(assert(wk.compile(module, options)):run("k", given))
  return { table.unpack({ string.unpack("<i4i4i4i4", given.args[1]:bytes()) }, 1, 4) }
end

-- The last one with the opcode.
local function find(f, op)
  local found
  for inst in f:instructions() do found = inst.op == op and inst or found end
  return assert(found, op)
end

local function product(f) return find(f, f.is_machine and "v_mul_lo_u32" or "mul") end

local function raises(part, stage, run)
  local finished, message = pcall(results, stage, run)
  assert.is_false(finished)
  assert(tostring(message):find(part, 1, true), message)
  return message
end

describe("a pass on generic code", function()
  it("reads the function", function()
    assert.same(unchanged, results("generic", function(f)
      local entry, more, done = table.unpack(f.blocks)
      local atomic, sum = find(f, "atomic"), product(f).sources[1].definition
      assert.same({ "k", true, false, 3 }, { f.name, f.is_kernel, f.is_machine, #f.blocks })
      assert.same({ 64, 32 }, { f.parameters[1].bits, f.parameters[2].bits })
      assert(entry.successors[1] == more and #done.predecessors == 2 and atomic.block == more)
      assert(more.first == atomic and atomic.next == more.last and more.last.previous == atomic)
      assert.same({ "add", "global", true, 1000, 0 },
        { atomic.variant, atomic.space, atomic.has_effect, atomic.sources[2].constant, atomic.result.uses })
      assert.same({ "add", { nuw = true }, true, 1 }, { sum.op, sum.flags, sum.commutes, sum.result.uses })
      assert.truthy(tostring(f):find(tostring(atomic), 1, true))
    end))
  end)

  it("matches patterns in either order of commuting sources", function()
    results("generic", function(f)
      local mul, n = product(f), f.parameters[2]
      assert(mul:match { "mul", "i", { "add", "n", "i" } }.n == n)
      assert(mul.result:match { "mul", { "add", "_", function(value) return value == n end }, "_" })
      assert.equal(1, find(f, "icmp"):match { "icmp eq", "_", "#limit" }.limit.constant)
      assert(find(f, "icmp"):match { "icmp", "_", 1 })
      for _, pattern in ipairs {
        { "mul", "x", "x" }, { "mul", "_", "#c" }, { "mul", "_" }, { "add", "_", "_" }, { "mul", "_", 1 },
      } do
        assert.is_nil(mul:match(pattern))
      end
      assert.is_nil(find(f, "icmp"):match { "icmp ne", "_", "_" })
    end)
  end)

  for _, chip in ipairs(chips) do
    it("builds what " .. chip .. " lacks, for expand to rewrite", function()
      assert.same({ 7, 1000 + 110 // 3, 240 // 3, 390 // 3 }, results("generic", function(f)
        local store = find(f, "store")
        local b, old = f:before(store), store.sources[2]
        local third = b:build("trunc", { b:udiv(b:mul(b:build("zext", { old }, 64), 10), 3) }, 32)
        store:set_source(2, b:select(b:build("icmp eq", { old, 0 }), 7, third))
      end, chip))
    end)
  end

  it("folds as it builds", function()
    assert.same({ 42, 1042, 42, 42 }, results("generic", function(f)
      local b = f:before(product(f))
      assert(b:add(f.parameters[2], 0) == f.parameters[2])
      assert.equal(0x40400000, b:fadd(1.0, 2.0).constant)
      product(f).result:replace(b:mul(6, 7))
    end))
  end)

  it("removes instructions, also while it visits them", function()
    assert.same({ 0, 11, 24, 39 }, results("generic", function(f)
      for inst in f:instructions() do
        if inst.op == "store" then find(f, "atomic"):remove() end
      end
    end))
  end)

  it("keeps an effect whose result it replaces", function()
    assert.same(unchanged, results("generic", function(f) find(f, "atomic").result:replace(5) end))
  end)
end)

describe("a pass on machine code", function()
  for _, chip in ipairs(chips) do
    it("gets the moves that " .. chip .. " needs for literals and scalars", function()
      local function mix(i) return (i ~ 100000) + 200000 + (300000 ~ 77777) end
      assert.same({ mix(0), mix(11) + 1000, mix(24), mix(39) }, results("machine", function(f)
        local old = product(f).result
        local store = find(f, "global_store_b32")
        local b = f:before(store)
        assert.equal("vector", old.bank)
        store:set_source(4, b:v_add3_u32(b:v_xor_b32(old, 100000), 200000, b:s_xor_b32(300000, 77777)))
      end, chip))
    end)
  end

  it("is refused what the hardware or the allocator could not do", function()
    local function building(operation, make_sources)
      return function(f) f:before(product(f).next):build(operation, make_sources(product(f).result)) end
    end
    raises("source 1 of s_not_b32 must be in a scalar register", "machine", building("s_not_b32", function(x)
      return { x }
    end))
    raises("v_xor_b32 has 2 sources, not 1", "machine", building("v_xor_b32", function(x) return { x } end))
    raises("has 64 bits, not 32", "machine", building("v_add_f64", function(x) return { x, x } end))
    raises("gfx1100 has no v_mad_f32", "machine", building("v_mad_f32", function(x) return { x, x, x } end))
    raises("cannot build s_and_saveexec_b32", "machine", building("s_and_saveexec_b32", function()
      return { 1 }
    end))
    raises("cannot have a generic instruction", "machine", building("add", function(x) return { x, x } end))
    raises("same register bank", "machine", function(f) product(f).result:replace(3) end)
    raises("does not dominate", "machine", function(f) product(f):set_source(1, product(f).result) end)
  end)
end)

describe("a pass that inspects", function()
  it("sees the registers, and changes nothing", function()
    local text
    assert.same(unchanged, results("inspect", function(f) text = tostring(product(f)) end))
    assert.truthy(text:find("%[v%d+%]"))
    raises("cannot change the code", "inspect", function(f) product(f):remove() end)
  end)
end)

describe("a pass's mistake", function()
  it("is raised with a traceback, and leaves the module as it was", function()
    local before = module:ir()
    local message = raises("gave up", "generic", function(f)
      find(f, "atomic"):remove()
      error("gave up")
    end)
    assert.truthy(message:find("stack traceback:.*lua_passes_spec.lua"))
    assert.equal(before, module:ir())
    assert.same(unchanged, results("generic", function() end))
  end)

  it("can be caught inside the pass", function()
    assert.same(unchanged, results("generic", function(f)
      local b = f:before(product(f))
      assert.is_false(pcall(b.add, b, f.parameters[1], f.parameters[2]))
    end))
  end)

  for message, run in pairs {
    ["unknown opcode 'fadds'; did you mean 'fadd'?"] = function(f) f:before(product(f)):fadds(1, 2) end,
    ["an operand has the wrong width"] = function(f) f:before(product(f)):add(table.unpack(f.parameters)) end,
    ["the wrong number of operands"] = function(f) f:before(product(f)):add(1) end,
    ["a pass cannot build a jump"] = function(f) f:before(product(f)):jump() end,
    ["expected the end of the operation"] =
      function(f) f:before(product(f)):build("add quickly", { 1, 2 }) end,
    ["in front of phis or parameters"] = function(f) f:before(f.blocks[1].first):add(1, 2) end,
    ["64 bits cannot take the place of one of 32"] =
      function(f) product(f).result:replace(f.parameters[1]) end,
    ["a result is still in use"] = function(f) product(f):remove() end,
    ["cannot do without it"] = function(f) f.blocks[1].last:remove() end,
    ["has no 'source'; did you mean 'sources'?"] = function(f) return product(f).source end,
    ["the instruction has been removed"] = function(f)
      local atomic = find(f, "atomic")
      atomic:remove()
      return atomic.op
    end,
    ["the value's instruction has been removed"] = function(f)
      local old = find(f, "atomic").result
      old.definition:remove()
      product(f).result:replace(old)
    end,
    ["the pass 'mine' broke the code: k.ll: in function 'k': malformed IR"] = function(f)
      product(f).result:replace(find(f, "atomic").result)
    end,
  } do
    it("is named: " .. message, function() raises(message, "generic", run) end)
  end

  it("of keeping a handle is caught later", function()
    local kept
    results("generic", function(f) kept = product(f) end)
    assert.truthy(select(2, pcall(function() return kept.op end)):find("the handle is stale"))
    raises("the instruction is stale", "generic", function(f) f:before(kept) end)
  end)

  it("in its place or its name is refused before anything runs", function()
    local function refusal(place, name, stage)
      local pass = wk.pass { name = name, stage = stage, run = error }
      return select(2, pcall(wk.compile, module,
        { chip = "gfx900", pipeline = wk.pipeline("minimal"):insert_after(place, pass) }))
    end
    assert.truthy(refusal("expand", "mine"):find("needs the property legal_ops, which 'mine' breaks"))
    assert.truthy(refusal("exec-masks", "mine",
      "machine"):find("'mine' cannot run with the property exec_masks"))
    assert.truthy(refusal(1, "simplify"):find("there is already a pass 'simplify'"))
  end)
end)

describe("blame", function()
  local function blame(pipeline, same)
    local given = launch()
    local verdict, problem = wk.blame(module, "k", given, { chip = "gfx1100", pipeline = pipeline }, same)
    assert(verdict ~= nil, problem)
    assert.equal(("\0"):rep(16), given.args[1]:bytes())
    return verdict
  end

  local function drop_atomic(f) find(f, f.is_machine and "global_atomic_add_u32" or "atomic"):remove() end

  it("finds nothing in a right pipeline", function()
    assert.is_false(blame("thorough"))
  end)

  it("finds a pass on generic code among others", function()
    local pipeline = pipeline_with("generic", drop_atomic, "default"):move_after("mine", 4)
    assert.same({ pass = "mine", index = 4, reason = "argument 1 differs" }, blame(pipeline))
    assert.is_false(blame(pipeline, function(expected, got) return expected:sub(9) == got:sub(9) end))
  end)

  it("finds a pass on machine code", function()
    assert.equal("mine", blame(pipeline_with("machine", drop_atomic, "default")).pass)
  end)
end)

describe("the examples", function()
  for _, chip in ipairs(chips) do
    it("find shorter code with the same results on " .. chip, function()
      local before, after = system.output { arg[-1], "examples/peephole.lua", chip }
        :match("^(%d+) instructions give 6 2 43 37\n(%d+) instructions give 6 2 43 37\n$")
      assert.equal(4, before - after)
    end)

    it("count each step of the image once on " .. chip, function()
      local output = system.output { arg[-1], "examples/count_blocks.lua", chip }
      assert.truthy(output:find("b0, at loop depth 0, ran 128 times"))
      assert.equal(output:match("adds up to (%d+) steps"),
        output:match("b2, at loop depth 1, ran (%d+) times"))
    end)
  end
end)

describe("the option passes", function()
  it("adds to the passes that a pipeline brings", function()
    local ran = false
    local inside = wk.pass { name = "inside", run = function() ran = true end }
    assert(wk.compile(assert(wk.read("examples/saxpy.ll")), {
      chip = "gfx900", pipeline = wk.pipeline("default"):insert_before(1, inside),
      passes = { wk.pass { name = "beside", run = function() end } },
    }))
    assert.is_true(ran)
  end)
end)
