-- Launches, arguments and images. Most of the code is llc's, so that only the simulator is under test.
local assembly = require "tests.support.assembly"
local wk = require "wavekiln"

local chips = { "gfx900", "gfx1100", "gfx1200" }

local function compile(source, options)
  options.engine = options.engine or "llvm"
  return assert(wk.compile(assert(wk.parse(source)), options))
end

local function refused(part, counters, message)
  assert(not counters, "the run was accepted")
  assert(message:find(part), ("'%s' lacks '%s'"):format(message, part))
end

local function unpacked(format, memory)
  local values = { string.unpack(format, memory:bytes()) }
  return table.move(values, 1, #values - 1, 1, {})
end

describe("a grid", function()
  local source = [=[
    define amdgpu_kernel void @k(ptr addrspace(1) %counts) {
      %x = call i32 @llvm.amdgcn.workitem.id.x()
      %y = call i32 @llvm.amdgcn.workitem.id.y()
      %z = call i32 @llvm.amdgcn.workitem.id.z()
      %gx = call i32 @llvm.amdgcn.workgroup.id.x()
      %gy = call i32 @llvm.amdgcn.workgroup.id.y()
      %gz = call i32 @llvm.amdgcn.workgroup.id.z()
      %a = getelementptr [8 x i32], ptr addrspace(1) %counts, i32 %gx, i32 %x
      %b = getelementptr [4 x [11 x i32]], ptr addrspace(1) %a, i32 %gy, i32 %y
      %c = getelementptr [3 x [66 x i32]], ptr addrspace(1) %b, i32 %gz, i32 %z
      atomicrmw add ptr addrspace(1) %c, i32 1 monotonic
      ret void
    }]=]
  for _, options in ipairs { { chip = "gfx900" }, { chip = "gfx900", os = "mesa3d" },
    { chip = "gfx900", os = "none" },
    { chip = "gfx1100" }, { chip = "gfx1100", wave = 64 }, { chip = "gfx1200" },
      { chip = "gfx1200", wave = 64 } } do
    it(("with partial groups runs each item once on %s %s"):format(options.chip,
      options.os or options.wave or ""),
      function()
        local counts = wk.buffer(4 * 11 * 6 * 5)
        local counters = assert(compile(source, options):run("k",
          { grid = { 11, 6, 5 }, group = { 8, 4, 3 }, args = { counts } }))
        assert.equal(string.pack("i4", 1):rep(11 * 6 * 5), counts:bytes())
        assert.equal(8, counters.groups)
      end)
  end

  it("is counted by kind of instruction", function()
    local counters = assembly.kernels({ "s_mov_b32 s4, 0; s_branch 0; ds_read_b32 v6, v0" }, "gfx900")
      :run("k1", { grid = { 128 }, group = { 128 }, args = { wk.buffer(2048) } })
    counters.cycles, counters.wave_cycles, counters.resident_waves = nil, nil, nil
    assert.same({ groups = 1, waves = 2, instructions = 24, scalar_alu = 2, vector_alu = 2, scalar_memory = 2,
      vector_memory = 4, local_memory = 2, branches = 2, other = 10 }, counters)
  end)
end)

describe("arguments", function()
  local program
  setup(function()
    program = compile([[
      define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i8 %byte, half %half,
        double %real,
                                   ptr addrspace(3) %shared) "uniform-work-group-size"="true" {
        store volatile i8 %byte, ptr addrspace(3) %shared
        %copy = load volatile i8, ptr addrspace(3) %shared
        store volatile i8 %copy, ptr addrspace(1) %in
        %second = getelementptr i16, ptr addrspace(1) %out, i32 1
        store half %half, ptr addrspace(1) %second
        %third = getelementptr double, ptr addrspace(1) %out, i32 1
        store double %real, ptr addrspace(1) %third
        ret void
      }]], { chip = "gfx1100", engine = "native" })
  end)

  local function run(changes, launch)
    local out = wk.buffer(16)
    launch = launch or { grid = { 1 } }
    launch.args = { out, out, -2, 1.5, 3, wk.shared(1) }
    for index, value in pairs(changes) do launch.args[index] = value or nil end
    local counters, message = program:run("k", launch)
    return counters and out, message
  end

  it("take the parameters' types, and a buffer given twice is one memory", function()
    assert.same({ -2, 0x3e00, 3.0 }, unpacked("<i1xI2xxxxd", assert(run {})))
  end)

  it("that do not suit are named", function()
    refused("takes 6 arguments, but was given 5", run { [6] = false })
    refused("argument 3 has 8 bits, and 256 does not fit", run { [3] = 256 })
    refused("argument 3 is an integer, and 0.5 is not", run { [3] = 0.5 })
    refused("argument 5 has 8 bytes, but was given 4", run { [5] = "four" })
    refused("argument 2 is of the kind global_buffer, but was given a number", run { [2] = 1 })
    refused("argument 6 needs 70000 bytes of work%-group memory", run { [6] = wk.shared(70000) })
    refused("whole groups", run({}, { grid = { 5 }, group = { 4 } }))
    refused("2048 work%-items is over its limit", run({}, { grid = { 64, 32 }, group = { 64, 32 } }))
    refused("no kernel is named 'q'; the program has k", program:run("q", { grid = { 1 } }))
  end)
end)

describe("the stack", function()
  local source = [[
    define internal i32 @sum(i32 %n) noinline {
      %slot = alloca i32, addrspace(5)
      %flat = addrspacecast ptr addrspace(5) %slot to ptr
      store volatile i32 %n, ptr %flat
      %more = icmp sgt i32 %n, 0
      br i1 %more, label %deeper, label %done
    deeper:
      %less = sub i32 %n, 1
      %rest = call i32 @sum(i32 %less)
      %kept = load volatile i32, ptr addrspace(5) %slot
      %total = add i32 %rest, %kept
      ret i32 %total
    done:
      ret i32 0
    }
    define amdgpu_kernel void @k(ptr addrspace(1) %out) {
      %id = call i32 @llvm.amdgcn.workitem.id.x()
      %total = call i32 @sum(i32 %id)
      %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
      store i32 %total, ptr addrspace(1) %at
      ret void
    }]]
  for _, chip in ipairs { "gfx900", "gfx1030", "gfx1100", "gfx1200" } do
    it("grows with recursion up to the launch's limit on " .. chip, function()
      local program, out = compile(source, { chip = chip }), wk.buffer(4 * 128)
      local launch = { grid = { 128 }, group = { 128 }, args = { out } }
      assert(program:run("k", launch))
      for i, total in ipairs(unpacked(("i4"):rep(128), out)) do assert.equal(i * (i - 1) // 2, total) end
      launch.stack_bytes = 256
      refused("out of range: .* of its stack", program:run("k", launch))
    end)
  end
end)

describe("an image", function()
  local source = [[
    define amdgpu_kernel void @sample(ptr addrspace(1) %out, ptr addrspace(4) %image,
      ptr addrspace(4) %sampler,
                                      float %x, float %y) {
      %t = load <8 x i32>, ptr addrspace(4) %image
      %s = load <4 x i32>, ptr addrspace(4) %sampler
      %texel = call <4 x float> @llvm.amdgcn.image.sample.lz.2d.v4f32.f32(i32 15, float %x, float %y,
        <8 x i32> %t, <4 x i32> %s, i1 false, i32 0, i32 0)
      store <4 x float> %texel, ptr addrspace(1) %out
      ret void
    }
    define amdgpu_kernel void @copy(ptr addrspace(4) %to, ptr addrspace(4) %from, ptr addrspace(1) %size) {
      %x = call i32 @llvm.amdgcn.workitem.id.x()
      %y = call i32 @llvm.amdgcn.workitem.id.y()
      %source = load <8 x i32>, ptr addrspace(4) %from
      %target = load <8 x i32>, ptr addrspace(4) %to
      %texel = call <4 x float> @llvm.amdgcn.image.load.2d.v4f32.i32(i32 15, i32 %x, i32 %y,
        <8 x i32> %source,
        i32 0, i32 0)
      call void @llvm.amdgcn.image.store.2d.v4f32.i32(<4 x float> %texel, i32 15, i32 %x, i32 %y,
        <8 x i32> %target, i32 0, i32 0)
      %info = call <2 x float> @llvm.amdgcn.image.getresinfo.2d.v2f32.i32(i32 3, i32 0, <8 x i32> %source,
        i32 0,
        i32 0)
      store <2 x float> %info, ptr addrspace(1) %size
      ret void
    }
    define amdgpu_kernel void @store_one(ptr addrspace(4) %to) {
      %target = load <8 x i32>, ptr addrspace(4) %to
      call void @llvm.amdgcn.image.store.2d.f32.i32(float 2.0, i32 1, i32 0, i32 0, <8 x i32> %target, i32 0,
        i32 0)
      ret void
    }]]

  for _, chip in ipairs(chips) do
    local program
    setup(function() program = compile(source, { chip = chip }) end)

    it("is sampled in every mode on " .. chip, function()
      local image = wk.image { width = 3, height = 2, channels = "r",
        bytes = string.pack("ffffff", 1, 2, 4, 8, 16, 32) }
      local function red(sampler, x, y)
        local out = wk.buffer(16)
        assert(program:run("sample", { grid = { 1 },
          args = { out, image, wk.sampler(sampler), x + .0, y + .0 } }))
        assert.same({ 0, 0, 1 }, unpacked("xxxxfff", out))
        return (string.unpack("f", out:bytes()))
      end
      assert.equal(16, red({}, 1.9, 1.0))
      assert.equal(4, red({ addressing = "clamp_to_edge" }, 7, -3))
      assert.equal(0, red({ addressing = "clamp" }, 3, 0))
      assert.equal(32, red({ addressing = "repeat", normalized = true }, -0.1, 1.75))
      assert.equal(1, red({ addressing = "mirrored_repeat", normalized = true }, -0.1, 1.75))
      assert.equal((1.25 + 10) / 2, red({ filter = "linear" }, 0.75, 1.0))
      assert.equal(2, red({ filter = "linear", addressing = "clamp" }, 3.0, 0.5))
    end)

    it("is converted by loads and stores on " .. chip, function()
      local function copy(from, to)
        from.width, from.height, to.width, to.height = 1, 2, 1, 2
        local target, size = wk.image(to), wk.buffer(8)
        assert(program:run("copy", { grid = { 2, 3 }, group = { 2, 3 },
          args = { target, wk.image(from), size } }))
        assert.same({ 1, 2 }, unpacked("i4i4", size))
        return target:bytes()
      end
      assert.equal("\255\0\128\64\0\0\0\255",
        copy({ bytes = string.pack("ffffffff", 0.5, -1, 2, 0.25, 0, 0, 0, 1) },
        { channels = "bgra", type = "unorm8" }))
      assert.equal(string.pack("I2I2I2I2", 0x3c00, 0, 0xbc00, 0),
        copy({ channels = "r", type = "snorm8", bytes = "\127\128" }, { channels = "rg", type = "float16" }))
      assert.equal(string.pack("i4i4", -300, 7),
        copy({ channels = "r", type = "sint16", bytes = string.pack("i2i2", -300, 7) },
          { channels = "r", type = "sint32" }))
    end)

    it("gets the chip's default for components that a store lacks on " .. chip, function()
      local image = wk.image { width = 1, height = 1, channels = "rg" }
      assert(program:run("store_one", { grid = { 1 }, args = { image } }))
      assert.same({ 2, chip == "gfx1200" and 2 or 0 }, unpacked("ff", image))
    end)
  end
end)
