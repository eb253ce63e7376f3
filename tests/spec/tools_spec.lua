-- The project's own checkers must be able to fail.
local generate = require "tests.random.generate"
local host = require "wavekiln.host"
local shrink = require "tests.random.shrink"
local system = require "scripts.lib.system"
local trial = require "tests.random.trial"
local values = require "scripts.lib.piglit_values"
local wk = require "wavekiln"

describe("random programs", function()
  local swap_subtractions = wk.pass {
    name = "swap-subtractions",
    run = function(f)
      for inst in f:instructions() do
        local found = inst:match { "sub", "x", "y" }
        if found then inst.result:replace(f:before(inst):sub(found.y, found.x)) end
      end
    end,
  }

  it("catch a wrong pass, and shrink to a few lines", function()
    local pipeline = wk.pipeline("minimal"):insert_before(1, swap_subtractions)
    local seed, program = 0, nil
    local function problem()
      return trial.run(trial.case(seed, program), { { chip = "gfx1100", pipeline = pipeline } }) or ""
    end
    repeat
      seed = seed + 1
      program = generate.program(seed, { branches = true, loops = true }, 3)
    until problem():find("^wrong value") or seed == 10
    assert.truthy(problem():find("^wrong value"))
    shrink(program, { chip = "gfx1100", pipeline = "minimal" }, function()
      return problem():find("^wrong value")
    end)
    local text = trial.case(seed, program).text
    assert.truthy(text:find(" = sub "))
    assert(select(2, text:gsub("\n", "")) < 25, text)
  end)

  it("are the same for the same seed", function()
    local function text(seed) return trial.case(seed, generate.program(seed)).text end
    assert.equal(text(5), text(5))
    assert.not_equal(text(5), text(6))
  end)

  it("run apart from the process that reports on them", function()
    assert.same({ "done" }, { host.isolated(function() return "done" end, 5) })
    assert.same({ nil, "broken" }, { host.isolated(function() error("broken", 0) end, 5) })
    assert.same({ nil, "out of time" }, { host.isolated(function() repeat until false end, 0.05) })
  end)
end)

describe("piglit's values", function()
  local half, float, ulong = values.scalars.half, values.scalars.float, values.scalars.ulong

  it("are packed with correct rounding", function()
    for word, bits in pairs {
      ["1"] = 0x3c00, ["-0"] = 0x8000, ["2049"] = 0x6800, ["2051"] = 0x6802, ["65504"] = 0x7bff,
      ["65520"] = 0x7c00, ["0x1p-24"] = 1, ["0x1.ffcp-15"] = 0x0400, ["nan"] = 0x7e00,
    } do
      assert.equal(bits, (string.unpack("<I2", values.pack(half, word))), word)
    end
    assert.equal(("\255"):rep(8), values.pack(ulong, "18446744073709551615"))
  end)

  it("agree only within the tolerance", function()
    local two_ulp, exact = { amount = 2, in_ulp = true }, { amount = 0 }
    assert.is_true(values.agree(float, 1 + 2 ^ -22, 1.0, two_ulp))
    assert.is_false(values.agree(float, 1 + 3 * 2 ^ -23, 1.0, two_ulp))
    assert.is_false(values.agree(float, 0 / 0, 1.0, two_ulp))
    assert.is_false(values.agree(float, 3e38, math.huge, two_ulp))
    assert.is_false(values.agree(ulong, math.mininteger, 0, exact))
    assert.is_true(values.agree(ulong, 5, 7, { amount = 2 }))
  end)
end)

describe("the benchmark", function()
  it("reports both compilers' figures", function()
    local report = system.output { arg[-1], "scripts/benchmark.lua", "--runs=1", "examples/saxpy.ll" }
    local function instructions(engine)
      local module = assert(wk.read("examples/saxpy.ll"))
      return assert(wk.compile(module, { chip = "gfx1100", engine = engine })):stats("saxpy").instructions
    end
    assert.truthy(report:find(("\ninstructions +%d +%d "):format(instructions("native"),
      instructions("llvm"))))
    assert.truthy(report:find("times as fast\n$"))
  end)
end)
