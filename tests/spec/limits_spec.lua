local shapes = require "tests.hardening.shapes"
local system = require "scripts.lib.system"
local wk = require "wavekiln"

local function says(part, result, message)
  assert.is_nil(result)
  assert(message:find(part, 1, true), message)
end

local function limited(changes)
  local before = wk.limits(changes)
  return setmetatable({}, { __close = function() wk.limits(before) end })
end

local function compile(text, options)
  local module, problem = wk.parse(text, "in.ll")
  if not module then return nil, problem end
  options = options or {}
  options.chip = options.chip or "gfx1100"
  return wk.compile(module, options)
end

local saxpy = system.read("examples/saxpy.ll")

local endless = [[
define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  br label %again
again:
  store volatile i32 0, ptr addrspace(1) %out
  br label %again
}]]

describe("the limits of a context", function()
  it("are those that docs/limits.md states", function()
    local page = system.read("docs/limits.md")
    for name, value in pairs(wk.limits()) do
      local stated = page:match("\n| `" .. name .. "` | ([%w,]+) |")
      assert.equal(value == 0 and "none" or tostring(value), stated and stated:gsub(",", ""), name)
    end
  end)

  it("are checked, and 0 brings back the default", function()
    assert.error_matches(function() wk.limits { memory_mb = 1 } end, "did you mean 'memory_mib'")
    assert.error_matches(function() wk.limits { time_ms = -1 } end, "time_ms must be an integer from 0")
    local usual = wk.limits { input_mib = 1 }
    assert.equal(1, wk.limits { input_mib = 0 }.input_mib)
    assert.same(usual, wk.limits())
  end)

  it("refuse a large input of each kind", function()
    local _ <close> = limited { input_mib = 1 }
    local blanks, refusal = (" "):rep(1 << 20), "the input is larger than 1 MiB (the limit 'input_mib')"
    assert(wk.parse(blanks))
    says("a.ll: " .. refusal, wk.parse(blanks .. " ", "a.ll"))
    says(refusal, wk.load(blanks .. " "))
    says(refusal, wk.assemble(blanks .. " ", "a.s", "gfx900"))
    says(refusal, wk.link { blanks .. " " })
    says("/dev/zero: " .. refusal, wk.read("/dev/zero"))
  end)

  it("refuse a compile that needs too much memory, and only that", function()
    local _ <close> = limited { memory_mib = 2 }
    says("more than 2 MiB of working memory (the limit 'memory_mib')", compile(shapes.chain(10000)))
    assert(compile(saxpy))
  end)

  it("refuse simulated memory that is too large", function()
    local text = [[
      @huge = addrspace(1) global [%d x i8] zeroinitializer
      define amdgpu_kernel void @k() {
        store volatile i8 1, ptr addrspace(1) @huge
        ret void
      }]]
    assert(assert(compile(text:format(1 << 24))):run("k", { grid = { 1 } }))
    local _ <close> = limited { memory_mib = 8 }
    says("'memory_mib'", assert(compile(text:format(1 << 24))):run("k", { grid = { 1 } }))
    says("'memory_mib'", assert(wk.parse(text:format(1 << 24))):interpret("k", { grid = { 1 } }))
  end)

  it("end a run that never would", function()
    local programs = { assert(compile(endless)), assert(compile(endless, { chip = "cypress" })) }
    local module = assert(wk.parse(endless))
    local launch = { grid = { 1 }, args = { wk.buffer(4) }, max_steps = 1 << 40 }
    local _ <close> = limited { time_ms = 10 }
    for _, program in ipairs(programs) do says("the time limit of 10 ms", program:run("k", launch)) end
    says("the time limit of 10 ms", module:interpret("k", launch))
  end)

  it("end LLVM's work", function()
    local module = assert(wk.parse(shapes.call_tree(40)))
    local _ <close> = limited { llvm_time_ms = 50 }
    says("LLVM did not finish within its time limit of 50 ms",
      wk.compile(module, { chip = "gfx900", llvm_passes = "always-inline" }))
  end)
end)

describe("the fixed limits refuse", function()
  it("a type that nests too deeply", function()
    local function nested(depth) return ("{"):rep(depth) .. "i32" .. ("}"):rep(depth) end
    local function layout(depth)
      return wk.conventions.c:layout(("void (%s)"):format(nested(depth)), { chip = "gfx900" })
    end
    assert(layout(60))
    says("nest", layout(100000))
    says("nest", compile(("define void @f(%s %%x) { ret void }"):format(nested(100))))
  end)

  it("an expression that nests too deeply", function()
    local function assemble(depth)
      return wk.assemble("s_mov_b32 s0, " .. ("("):rep(depth) .. "1" .. (")"):rep(depth), "a.s", "gfx900")
    end
    assert(assemble(50))
    says("nest", assemble(100000))
  end)

  it("macros that call themselves, or expand to too much", function()
    says("nested too deeply", wk.assemble(".macro m\nm\n.endm\nm", "a.s", "gfx900"))
    says("too much text", wk.assemble(".rept 60000000\ns_nop 0\n.endr", "a.s", "gfx900"))
  end)

  it("a section that is too large", function()
    says("a.s:1: ", wk.assemble(".zero 1073741825", "a.s", "gfx900"))
  end)

  it("a definition that nests too deeply", function()
    local policy = {}
    policy.chain = { policy }
    assert.error_matches(function() wk.conventions.c:derive { split = policy } end, "more than 64 tables")
  end)

  describe("SPIR-V", function()
    local function shader(declarations, body)
      local folder <close> = system.temporary_folder()
      return wk.read(system.write(folder.path .. "/a.comp", "#version 450\n"
        .. "layout(binding = 0) buffer B { float x; };\n" .. declarations
        .. "void main() { " .. body .. " }"))
    end

    local function compiled(module, problem)
      if not module then return nil, problem end
      return wk.compile(module, { chip = "gfx1100" })
    end

    local function call_tree(depth, width)
      local functions = { "void f0() { x += 1.0; }\n" }
      for i = 1, depth do
        functions[i + 1] = ("void f%d() { %s }\n"):format(i, ("f%d(); "):format(i - 1):rep(width))
      end
      return compiled(shader(table.concat(functions), ("f%d();"):format(depth)))
    end

    it("whose calls nest too deeply", function()
      assert(call_tree(60, 1))
      says("calls nest more than 64 deep", call_tree(70, 1))
    end)

    it("that is too large once its calls are inlined", function()
      says("4194304", call_tree(40, 2))
    end)

    it("whose types nest too deeply", function()
      local function nested(depth)
        local declaration = "shared float a" .. ("[1]"):rep(depth) .. ";\n"
        return compiled(shader(declaration, "x = a" .. ("[0]"):rep(depth) .. ";"))
      end
      assert(nested(60))
      says("64", nested(70))
    end)
  end)

  it("inlining without end", function()
    assert(compile(shapes.call_tree(8)))
    says("inlining would copy more than the limit of 2000000 instructions", compile(shapes.call_tree(40)))
  end)

  it("unrolling without end", function()
    local options = { pipeline = "thorough", ["unroll.trips"] = 1024, ["unroll.size"] = 100000 }
    assert(compile(shapes.counted_loops(2), options))
    says("unrolling would copy more than the limit of 2000000 instructions",
      compile(shapes.counted_loops(500), options))
  end)
end)

describe("a stack of 256 KiB", function()
  it("is enough for long and deep programs", function()
    local folder <close> = system.temporary_folder()
    assert.equal("done\n", system.output("ulimit -s 256; " .. system.quote { arg[-1],
      system.write(folder.path .. "/deep.lua", [[
        local shapes, wk = require "tests.hardening.shapes", require "wavekiln"
        for name, size in pairs { chain = 5000, pressure = 1000, stores = 1000, diamonds = 1000,
          nested_branches = 500, nested_loops = 200, switch = 1000, call_chain = 500 } do
          assert(wk.compile(assert(wk.parse(shapes[name](size), name)), { chip = "gfx1100" }))
        end
        print "done"]]) }))
  end)
end)

describe("a compile", function()
  local long

  setup(function() long = assert(wk.parse(shapes.call_tree(19), "long.ll")) end)

  it("is stopped by its time limit in the middle of a pass", function()
    local finished = {}
    says("not finished within the time limit of 1 ms", wk.compile(long, { chip = "gfx900", time_limit_ms = 1,
      after_pass = function(event) finished[#finished + 1] = event.pass end }))
    assert.same({}, finished)
    assert(compile(saxpy, { time_limit_ms = 100000 }))
  end)

  it("is cancelled when its check says so, also while LLVM works", function()
    for _, more in ipairs { {}, { llvm_passes = "always-inline" } } do
      local asked = 0
      says("cancelled", wk.compile(long, { chip = "gfx900", llvm_passes = more.llvm_passes,
        cancel = function() asked = asked + 1 return asked == 3 end,
        after_pass = function() error("a pass has finished") end }))
      assert.equal(3, asked)
    end
    assert(compile(saxpy, { cancel = function() end }))
  end)

  it("passes on an error of its check, which may not use the library", function()
    assert.error_matches(function() compile(saxpy, { cancel = function() error("enough") end }) end, "enough")
    assert.error_matches(function() compile(saxpy, { cancel = function() wk.parse("") end }) end,
      "a cancel check must not call the library")
  end)

  it("stays cancelled when a pass of the script's swallows the failure", function()
    local is_running, refused = false, false
    local pass = wk.pass { name = "stubborn", stage = "inspect", run = function(f)
      is_running = true
      repeat refused = not pcall(tostring, f) until refused
    end }
    says("cancelled", compile(shapes.chain(500), { cancel = function() return is_running end,
      pipeline = wk.pipeline "default":insert_before("expand", pass) }))
    assert.is_true(refused)
  end)
end)

describe("a handle", function()
  it("is freed by <close>, and says so if it is used again", function()
    local module, program
    do
      local closed_module <close> = assert(wk.parse(saxpy))
      local closed_program <close> = assert(wk.compile(closed_module, { chip = "gfx900" }))
      module, program = closed_module, closed_program
    end
    assert.error_matches(function() wk.compile(module, { chip = "gfx900" }) end, "it has been closed")
    assert.error_matches(function() program:bytes() end, "it has been closed")
  end)

  it("cannot be closed during its own compile", function()
    local module = assert(wk.parse(saxpy))
    local function close() local _ <close> = module end
    assert.error_matches(function() wk.compile(module, { chip = "gfx900", after_pass = close }) end, "in use")
    assert(wk.compile(module, { chip = "gfx900" }))
    close()
  end)
end)

describe("a limit that is reached", function()
  it("inside a pass in Lua fails the compile like any other", function()
    local is_inside = false
    local polling = wk.pass { name = "polling", run = function(f)
      is_inside = true
      while f.blocks[1].first.op do end
    end }
    says("cancelled", wk.compile(assert(wk.read("examples/saxpy.ll")), {
      chip = "gfx900", pipeline = wk.pipeline("default"):insert_before(1, polling),
      cancel = function() return is_inside end,
    }))
  end)

  it("stops an assembly that makes nothing", function()
    local _ <close> = limited { time_ms = 1 }
    says("time limit", wk.assemble(".rept 30000000\n\n.endr\n", "a.s", "gfx900"))
  end)
end)
