local wk = require "wavekiln"

local function names(pipeline)
  local list = {}
  for i, step in ipairs(pipeline:steps()) do list[i] = step[1] end
  return table.concat(list, " ")
end

local function raises(part, action, ...)
  local finished, message = pcall(action, ...)
  assert.is_false(finished)
  assert(tostring(message):find(part, 1, true), message)
end

-- Two kernels that store the sum of 0 to 7, each with a loop.
local function sums()
  local text = [[
    define amdgpu_kernel void @NAME(ptr addrspace(1) %out) {
    entry:
      br label %loop
    loop:
      %i = phi i32 [ 0, %entry ], [ %next, %loop ]
      %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
      %more = add i32 %sum, %i
      %next = add i32 %i, 1
      %again = icmp ult i32 %next, 8
      br i1 %again, label %loop, label %done
    done:
      store i32 %more, ptr addrspace(1) %out
      ret void
    }]]
  return assert(wk.parse(text:gsub("NAME", "a.b") .. text:gsub("NAME", "c"), "sums.ll"))
end

-- Whether each kernel has kept its loop. Both must give the sum.
local function loops(pipeline, llvm_passes)
  local options = { chip = "gfx1100", pipeline = pipeline, llvm_passes = llvm_passes, verify = true }
  local program, kept = assert(wk.compile(sums(), options)), {}
  for i, kernel in ipairs { "a.b", "c" } do
    local out = wk.buffer(4)
    assert(program:run(kernel, { grid = { 1 }, args = { out } }))
    assert.equal(28, (string.unpack("<i4", out:bytes())))
    kept[i] = program:stats(kernel).branches > 0
  end
  return kept
end

describe("a pipeline value", function()
  local short = wk.pipeline { "inline", "simplify", "hoist", "simplify" }
  local unrolling = wk.pipeline("minimal"):insert_before(1, "unroll", "simplify")

  it("is edited into copies", function()
    assert.equal("inline simplify sink hoist simplify", names(short:insert_before("hoist", "sink")))
    assert.equal("inline simplify hoist simplify sink unroll",
      names(short:insert_after("simplify#2", "sink", "unroll")))
    assert.equal("inline hoist", names(short:remove("simplify")))
    assert.equal("inline hoist simplify", names(short:remove(2)))
    assert.equal("inline sink hoist sink", names(short:replace("simplify", "sink")))
    assert.equal("inline simplify hoist hoist hoist simplify", names(short:repeated("hoist", 3)))
    assert.equal("hoist inline simplify simplify", names(short:move_before("hoist", "inline")))
    assert.equal("simplify hoist inline simplify", names(short:move_after("inline", "hoist")))
    assert.equal("inline simplify hoist simplify", names(short))
    assert.equal(4, #short)
  end)

  it("keeps typed options, and reads its own steps and text back", function()
    local tuned = short:set("simplify", { rounds = 5 }):set(2, { contract = false })
    assert.same({ "simplify", rounds = 5, contract = false }, tuned:steps()[2])
    assert.same({ "simplify", rounds = 5 }, tuned:steps()[4])
    assert.same(tuned:steps(), wk.pipeline(tuned:steps()):steps())
    assert.same(tuned:steps(), wk.pipeline(tostring(tuned)):steps())
  end)

  it("compiles as the built-in that it was made from, also as stored options", function()
    for _, name in ipairs { "minimal", "default", "thorough" } do
      local function bytes(options)
        options.chip = "gfx1200"
        return assert(wk.compile(assert(wk.read("examples/mandelbrot.ll")), options)):bytes()
      end
      assert.equal(bytes { pipeline = name }, bytes { pipeline = wk.pipeline(name) })
      assert.equal(bytes { pipeline = name }, bytes(wk.pipeline(name):options()))
    end
  end)

  it("changes the code through its steps and their options", function()
    assert.same({ true, true }, loops(wk.pipeline("minimal")))
    assert.same({ false, false }, loops(unrolling))
    assert.same({ true, true }, loops(unrolling:set("unroll", { trips = 4 })))
  end)

  it("can differ for one function", function()
    assert.same({ false, true }, loops(wk.pipeline("minimal"):for_function("a.b", unrolling)))
    assert.same({ false, true }, loops(unrolling:for_function("c", "minimal")))
  end)

  it("can start with LLVM's passes", function()
    assert.same({ false, false }, loops(wk.pipeline("minimal"):with_llvm("default<O2>")))
    assert.same({ false, false }, loops("default", "default<O2>"))
  end)

  it("says why its order is impossible", function()
    assert.is_true(wk.pipeline("default"):check())
    local late = wk.pipeline("minimal"):insert_after("uniformity", "simplify")
    assert.truthy(select(2, late:check()):find("needs the property [%w_]+, which 'simplify' breaks"))
    raises("which 'simplify' breaks", loops, late)
    raises("in function 'c': the passes over the whole module differ", loops,
      wk.pipeline("minimal"):for_function("c", "default"))
  end)

  it("names the nearest choice when it is misused", function()
    raises("the pipeline has no 'hoists'; did you mean 'hoist'?", short.remove, short, "hoists")
    raises("did you mean 'simplify#2'?", short.remove, short, "simplify#3")
    raises("has 'simplify' 2 times", short.insert_after, short, "simplify", "sink")
    raises("unknown pass 'snk'; did you mean 'sink'?", short.insert_after, short, "hoist", "snk")
    raises("did you mean 'rounds'?", short.set, short, "simplify", { round = 1 })
    raises("simplify.rounds must be from 1", short.set, short, "simplify", { rounds = 0 })
    raises("unknown function 'a.c'; did you mean 'a.b'?", loops, unrolling:for_function("a.c", "minimal"))
  end)
end)

describe("the list of passes", function()
  it("describes every step of the built-ins, and options whose extremes are accepted", function()
    local listed = {}
    for _, pass in ipairs(assert(wk.passes("gfx900"))) do
      assert.is_nil(listed[pass.name])
      listed[pass.name] = pass
      assert.is_true(#pass.description > 10)
      for _, option in ipairs(pass.options) do
        assert.same({ { pass.name } }, wk.pipeline { { pass.name, [option.name] = option.default } }:steps())
        for _, value in ipairs(option.choices or { option.min or false, option.max or true }) do
          local set = wk.pipeline { { pass.name, [option.name] = value } }:steps()[1][option.name]
          assert(set == value or value == option.default)
        end
      end
    end
    for _, step in ipairs(wk.pipeline("thorough"):steps()) do assert.truthy(listed[step[1]]) end
    assert.same({ "uniformity" }, listed.uniformity.gives)
    assert.is_true(listed.inline.whole_module)
  end)
end)

describe("transforming a module", function()
  it("gives a new one that can be interpreted", function()
    local module, out = sums(), wk.buffer(4)
    local unrolled = assert(module:transform { chip = "gfx900", pipeline = { "unroll", "simplify" } })
    assert.truthy(module:ir():find("phi"))
    assert.falsy(unrolled:ir():find("phi"))
    assert(unrolled:interpret("c", { grid = { 1 }, args = { out } }))
    assert.equal(28, (string.unpack("<i4", out:bytes())))
  end)

  it("stops short of the ABI", function()
    local module = sums()
    raises("a module cannot hold code with the property abi", module.transform, module, { chip = "gfx900" })
  end)
end)

describe("each kind of choice", function()
  local module = assert(wk.parse [[
    define internal float @square(float %x) {
      %y = fmul float %x, %x
      ret float %y
    }
    define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in) {
    entry:
      %id = call i32 @llvm.amdgcn.workitem.id.x()
      %p = getelementptr float, ptr addrspace(1) %in, i32 %id
      %q = getelementptr float, ptr addrspace(1) %p, i32 1
      %far = getelementptr float, ptr addrspace(1) %p, i32 16
      %a = load float, ptr addrspace(1) %p
      %b = load float, ptr addrspace(1) %q
      %x = fmul float %a, 3.0
      %y = fmul float %b, 5.0
      %c = load float, ptr addrspace(1) %far
      %is_less = fcmp olt float %a, %b
      br i1 %is_less, label %less, label %before
    less:
      %z = fadd float %x, %c
      br label %before
    before:
      %start = phi float [ %z, %less ], [ %c, %entry ]
      br label %loop
    loop:
      %i = phi i32 [ 0, %before ], [ %next, %loop ]
      %sum = phi float [ %start, %before ], [ %more, %loop ]
      %more = fadd float %sum, %y
      %next = add i32 %i, 1
      %again = icmp ult i32 %next, 4
      br i1 %again, label %loop, label %done
    done:
      %result = call float @square(float %more)
      %to = getelementptr float, ptr addrspace(1) %out, i32 %id
      store float %result, ptr addrspace(1) %to
      ret void
    }]])

  local function code_and_results(options)
    options.chip = "gfx1100"
    local program, out = assert(wk.compile(module, options)), wk.buffer(16)
    local input = wk.buffer(string.pack("fffff", 1, 4, 2, 8, 5):rep(4))
    assert(program:run("k", { grid = { 4 }, args = { out, input } }))
    return program:bytes(), out:bytes()
  end

  local default = wk.pipeline("default")
  for name, options in pairs {
    inlining = { ["inline.threshold"] = 100 },
    unrolling = { pipeline = default:insert_before("lower-abi", "unroll", "simplify") },
    ["if-conversion"] = { ["if-convert.cost"] = 0 },
    ["load merging"] = { ["merge-memory.dwords"] = 1 },
    ["scheduler strategy"] = { ["schedule.strategy"] = "pressure" },
    ["clause length"] = { ["hints.clause"] = 1 },
    ["wave size"] = { wave = 64 },
    ["dual issue"] = { pipeline = default:remove("dual-issue") },
  } do
    it("changes the code and not its results: " .. name, function()
      local usual_code, usual_results = code_and_results {}
      local code, results = code_and_results(options)
      assert.is_true(code ~= usual_code)
      assert.equal(usual_results, results)
    end)
  end

  it("includes whether evicted constants are made anew or spilled", function()
    local lines = { "define amdgpu_kernel void @k(ptr addrspace(1) %p) {",
      "%x0 = load volatile float, ptr addrspace(1) %p" }
    for i = 1, 60 do
      lines[#lines + 1] = ("%%x%d = call float @llvm.fma.f32(float %%x%d, float %d.0, float %d.0)")
        :format(i, i - 1, 100 + i % 30, 200 + i % 30)
    end
    lines[#lines + 1] = "store float %x60, ptr addrspace(1) %p ret void }"
    local chain = assert(wk.parse(table.concat(lines, "\n")))
    local function spills(makes_anew)
      local options = { chip = "gfx900", max_vgprs = 12, ["allocate.rematerialise"] = makes_anew }
      return assert(wk.compile(chain, options)):stats("k").vgpr_spills
    end
    assert.same({ false, true }, { spills(true) > 0, spills(false) > 0 })
  end)
end)
