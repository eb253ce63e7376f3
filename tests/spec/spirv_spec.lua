-- The SPIR-V reader: what it refuses, its options, its environments and its reflection. lavapipe_spec.lua
-- checks the values of its operations.
local glslc = require "tests.lavapipe.glslc"
local system = require "scripts.lib.system"
local wk = require "wavekiln"

local function glsl(stage, text) return { stage = stage, text = "#version 460\n" .. text } end

local shaders = {
  constants = glsl("compute", [[
    layout(local_size_x_id = 0, local_size_x = 2) in;
    layout(constant_id = 1) const int COUNT = 3;
    layout(constant_id = 2) const float SCALE = 0.5;
    layout(constant_id = 7) const bool NEGATE = false;
    layout(binding = 0) buffer Out { float values[]; };
    void main() {
      float terms[COUNT * 2], sum = 0;
      for (int i = 0; i < COUNT * 2; i++) terms[i] = i * SCALE;
      for (int i = 0; i < COUNT * 2; i++) sum += terms[i];
      values[gl_LocalInvocationIndex] = NEGATE ? -sum : sum;
    }]]),
  resources = glsl("compute", [[
    layout(local_size_x = 4) in;
    layout(set = 0, binding = 0) uniform sampler2D unused;
    layout(set = 0, binding = 3) uniform Terms { vec3 first; mat2 second; } terms;
    layout(set = 2, binding = 1) buffer Out { uint count; float values[]; } results;
    layout(push_constant) uniform Push { float bias; float factors[4]; } push;
    void main() {
      uint i = gl_GlobalInvocationID.x;
      results.values[i] = push.bias + push.factors[i] * terms.second[1][0] + terms.first.y;
    }]]),
  tables = glsl("compute", [[
    #extension GL_EXT_nonuniform_qualifier : require
    layout(local_size_x = 8) in;
    layout(binding = 0) buffer Out { float values[]; };
    layout(binding = 1) uniform sampler2D textures[3];
    void main() {
      uint i = gl_LocalInvocationIndex;
      values[i] = textureLod(textures[nonuniformEXT(i % 3)], vec2(0.5), 0).x;
    }]]),
  lax = glsl("compute", [[
    layout(local_size_x = 4) in;
    layout(binding = 0) buffer Data { vec4 values[]; };
    void main() {
      float x = values[gl_LocalInvocationIndex].x;
      bool is_odd = false;
      for (int i = 0; i < int(x); i++) is_odd = !is_odd;
      values[gl_LocalInvocationIndex] = vec4(pow(x, 5), x * 3 * 0.25 + 1, dot(vec3(x), vec3(0, 1, 0)),
        is_odd || x > 3 && x < 5 ? 1 : 0);
    }]]),
  cleared = glsl("compute", [[
    #extension GL_EXT_null_initializer : require
    layout(local_size_x = 96) in;
    layout(binding = 0) buffer Out { float total; };
    shared uint counts[250] = {};
    void main() {
      atomicAdd(counts[gl_LocalInvocationIndex * 2], 1);
      barrier();
      uint sum = 0;
      for (int i = 0; i < 250; i++) sum += counts[i];
      if (sum == 96) total = 1;
    }]]),
  vertex = glsl("vertex", [[
    layout(location = 0) in vec3 position;
    layout(location = 2) in vec4 colour;
    layout(location = 0) out vec2 spare;
    layout(location = 1) out vec4 tint;
    layout(location = 4) out float height;
    void main() {
      gl_Position = vec4(position, 1);
      gl_PointSize = 2;
      spare = sin(position.xy);
      tint = colour;
      height = position.y;
    }]]),
  fragment = glsl("fragment", [[
    layout(location = 1) in vec4 tint;
    layout(location = 4) in float height;
    layout(location = 1) out vec4 target;
    void main() {
      if (height < 0) discard;
      target = vec4(tint.yw, height, 1.0 / 3.0);
    }]]),
}

local listed = {}
for _, shader in pairs(shaders) do listed[#listed + 1] = shader end
glslc(listed)

local function assemble(text)
  local folder <close> = system.temporary_folder()
  local source = system.write(folder.path .. "/in.spvasm", text)
  return system.output { "spirv-as", "--target-env", "spv1.6", "-o", "-", source }
end

-- A compute shader with more declarations, and `body` in its first block.
local function module_with(declarations, body, head)
  return assemble(([[
    OpCapability Shader
    %s
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %%main "main"
    OpExecutionMode %%main LocalSize 1 1 1
    %%void = OpTypeVoid
    %%fn = OpTypeFunction %%void
    %%int = OpTypeInt 32 1
    %%float = OpTypeFloat 32
    %%bool = OpTypeBool
    %%one = OpConstant %%int 1
    %s
    %%main = OpFunction %%void None %%fn
    %%start = OpLabel
    %s
    OpReturn
    OpFunctionEnd]]):format(head or "", declarations, body))
end

local function try(code, options)
  local module, problem = wk.parse(code, "in.spv")
  if not module then return nil, problem end
  local all = { chip = "gfx1030", verify = true }
  for name, value in pairs(options or {}) do all[name] = value end
  return wk.compile(module, all)
end

local function compile(name, options) return assert(try(shaders[name].code, options)) end

local function refusal(code, options)
  local program, problem = try(code, options)
  assert.is_nil(program)
  return problem
end

local function floats(...) return string.pack(("f"):rep(select("#", ...)), ...) end

local function unpacked(bytes)
  local values = { string.unpack(("f"):rep(#bytes // 4), bytes) }
  values[#values] = nil
  return values
end

describe("bad SPIR-V", function()
  local good = shaders.resources.code

  it("is refused wherever it is cut short", function()
    for size = 4, #good - 1, 3 do assert.matches("^in.spv: .*at byte %d+", refusal(good:sub(1, size))) end
  end)

  it("is refused in the other byte order, and in a later version", function()
    assert.matches("byte%-swapped", refusal((good:gsub("....", string.reverse))))
    assert.matches("version 1.7", refusal(good:sub(1, 4) .. string.pack("<I4", 0x10700) .. good:sub(9)))
  end)

  it("gives a program or a message when one bit is changed", function()
    local refused = 0
    for bit = 32, 8 * #good - 1, 37 do
      local at = bit // 8 + 1
      local program, problem = try(good:sub(1, at - 1) .. string.char(good:byte(at) ~ 1 << bit % 8)
        .. good:sub(at + 1))
      if not program then
        refused = refused + 1
        assert.not_matches("internal error", problem)
      end
    end
    assert.is_true(refused > 100)
  end)

  it("names a capability, a stage or a chip that is not supported", function()
    assert.matches("OpCapability at byte 28: the capability RayQueryKHR is not supported",
      refusal(module_with("", "", "OpCapability RayQueryKHR")))
    local newer = module_with("", "", 'OpCapability Int8\nOpExtension "SPV_NEW_thing"')
      :gsub("\39\0\0\0", "\0\99\0\0", 1)
    assert.matches("capability number 25344 of SPV_NEW_thing is not", refusal(newer))
    local geometry = good:gsub("\15\0(.)\0\5\0\0\0", "\15\0%1\0\3\0\0\0", 1)
    assert.matches("OpEntryPoint at byte %d+: the stage Geometry is not supported", refusal(geometry))
    assert.matches("not supported on cypress", refusal(good, { chip = "cypress" }))
  end)

  it("names the instruction whose operands are wrong", function()
    assert.matches("OpFAdd at byte %d+: an operand has the wrong type",
      refusal(module_with("", "%x = OpFAdd %float %one %one")))
    assert.matches("OpIAdd at byte %d+: the id %d+ is not a value here",
      refusal(module_with("", "%x = OpIAdd %int %one %y\n%y = OpIAdd %int %one %one")))
    assert.matches("OpFunctionCall at byte %d+: a shader cannot be recursive",
      refusal(module_with("", "%x = OpFunctionCall %void %main")))
  end)

  it("is refused if a definition does not dominate its use", function()
    assert.matches("not valid SSA", refusal(module_with([[
      %pointer = OpTypePointer Workgroup %int
      %shared = OpVariable %pointer Workgroup]], [[
      %x = OpLoad %int %shared
      %test = OpIEqual %bool %x %one
      OpBranchConditional %test %then %after
      %then = OpLabel
      %y = OpIAdd %int %x %one
      OpBranch %after
      %after = OpLabel
      OpStore %shared %y]])))
  end)

  it("is refused past the limits on nesting and on size", function()
    local types, functions = { "%t0 = OpTypeStruct %int" }, {}
    for i = 1, 64 do types[i + 1] = ("%%t%d = OpTypeStruct %%t%d"):format(i, i - 1) end
    assert.matches("types nest more than 64 deep", refusal(module_with(table.concat(types, "\n"), "")))
    local function calls(depth, each)
      for i = 1, depth do
        local body = ""
        for k = 1, i < depth and each or 0 do
          body = body .. ("%%c%d_%d = OpFunctionCall %%void %%f%d\n"):format(i, k, i + 1)
        end
        functions[i] = ("%%f%d = OpFunction %%void None %%fn\n%%l%d = OpLabel\n%sOpReturn\nOpFunctionEnd")
          :format(i, i, body)
      end
      return module_with(table.concat(functions, "\n", 1, depth), "%x = OpFunctionCall %void %f1")
    end
    assert.truthy(try(calls(64, 1)))
    assert.matches("calls nest more than 64 deep", refusal(calls(65, 1)))
    assert.matches("more than 4194304 instructions", refusal(calls(40, 2)))
  end)
end)

describe("specialisation constants", function()
  local function run(constants)
    local program, out = compile("constants", { constants = constants }), wk.buffer(floats(9, 9, 9))
    assert(program:shade { groups = { 1 }, sets = { [0] = { [0] = out } } })
    return unpacked(out:bytes()), program:reflect()
  end

  it("keep their defaults, or are set by id or by name", function()
    assert.same({ 7.5, 7.5, 9 }, (run()))
    local values, shader = run { [0] = 3, COUNT = 2, SCALE = 0.25, [7] = true }
    assert.same({ -1.5, -1.5, -1.5 }, values)
    assert.same({ 3, 1, 1 }, shader.group_size)
    local by_id = {}
    for _, constant in ipairs(shader.constants) do by_id[constant.id] = constant end
    assert.same({ id = 2, name = "SCALE", type = "float", bits = 32, value = "0.25" }, by_id[2])
  end)

  it("fold through arrays and loops", function()
    assert.equal(0, compile("constants"):stats("main").branches)
  end)

  it("are checked", function()
    local code = shaders.constants.code
    assert.matches("'CUONT'; did you mean 'COUNT'", refusal(code, { constants = { CUONT = 1 } }))
    assert.matches("COUNT is a signed integer of 32 bits", refusal(code, { constants = { COUNT = 1.5 } }))
    assert.matches("2000 by 1 by 1", refusal(code, { constants = { [0] = 2000 } }))
  end)
end)

describe("entry points", function()
  local code = assemble [[
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint Vertex %f "main"
    OpEntryPoint Fragment %f "main"
    OpEntryPoint GLCompute %g "other"
    OpExecutionMode %g LocalSize 8 2 1
    %file = OpString "sky.glsl"
    %void = OpTypeVoid
    %fn = OpTypeFunction %void
    %int = OpTypeInt 32 1
    %one = OpConstant %int 1
    %pointer = OpTypePointer Workgroup %int
    %shared = OpVariable %pointer Workgroup
    %f = OpFunction %void None %fn
    %a = OpLabel
    OpReturn
    OpFunctionEnd
    %g = OpFunction %void None %fn
    %b = OpLabel
    OpLine %file 12 5
    OpStore %shared %one
    OpReturn
    OpFunctionEnd]]

  it("are all compiled, under names that differ", function()
    local program = assert(try(code))
    assert.same({ "main.vertex", "main.fragment", "other" }, program:kernels())
    assert.equal("fragment", program:reflect("main.fragment").stage)
    assert.equal(4, program:reflect("other").lds_bytes)
    assert.matches("several entry points", select(2, program:reflect()))
  end)

  it("can be chosen", function()
    assert.same({ 8, 2, 1 }, assert(try(code, { entry = "other" })):reflect().group_size)
    assert.matches("did you mean 'other'", refusal(code, { entry = "othre" }))
  end)

  it("keep their source lines", function()
    assert.matches('store [^\n]* at "sky.glsl":12:5', wk.parse(code):ir())
  end)
end)

describe("bindings", function()
  local function run(bindings, chip, size)
    local program = compile("resources", { chip = chip, bindings = bindings })
    local out = wk.buffer(("\0"):rep(size or 20))
    assert(program:shade {
      groups = { 1 },
      push_constants = floats(100, 1, 2, 3, 4),
      sets = { [0] = { [3] = floats(0, 0.5, 0, 0, 0, 0, 0, 0, 10, 0, 0, 0) }, [2] = { [1] = out } },
    })
    return unpacked(out:bytes()), program:reflect()
  end

  local environments = {
    ["by default"] = {},
    ["behind one table"] = { user_sgprs = { { name = "push_constants" }, { name = "sets" } } },
    ["with short addresses"] = { address_high = 2 },
    ["in registers"] = { user_sgprs = {
      { name = "view_index" }, { name = "address", set = 0, binding = 3 },
      { name = "descriptor", set = 2, binding = 1 }, { name = "push_values", offset = 0, dwords = 5 },
    } },
    ["where a function says"] = { descriptors = function(d) return { offset = 64 * d.binding } end },
    ["with checked accesses"] = { robust = true },
  }
  for name, bindings in pairs(environments) do
    it("work " .. name, function()
      for _, chip in ipairs { "gfx900", "gfx1200" } do
        assert.same({ 0, 110.5, 120.5, 130.5, 140.5 }, (run(bindings, chip)))
      end
    end)
  end

  it("drop a write past the end if they are robust", function()
    assert.same({ 0, 110.5, 120.5 }, (run({ robust = true }, "gfx1100", 12)))
  end)

  it("are reflected", function()
    local _, shader = run({ descriptors = {
      { set = 0, binding = 3, offset = 32 }, { set = 2, binding = 1, offset = 0 },
    } }, "gfx1030")
    assert.same({
      name = "terms", set = 0, binding = 3, kind = "uniform_buffer", count = 1, offset = 32, stride = 16,
      unsized = false, written = false, size = 40,
      members = { { name = "first", offset = 0, size = 12 }, { name = "second", offset = 16, size = 24 } },
    }, shader.bindings[1])
    local results = shader.bindings[2]
    assert.same({ "storage_buffer", 4, 4, true },
      { results.kind, results.size, results.element_size, results.written })
    assert.same({ { set = 0, size = 48 }, { set = 2, size = 16 } }, shader.sets)
    assert.same({
      { name = "set", set = 0, register = 2, dwords = 2 },
      { name = "set", set = 2, register = 4, dwords = 2 },
      { name = "push_constants", register = 6, dwords = 2 },
      { name = "push_values", offset = 0, register = 8, dwords = 1 },
    }, shader.user_sgprs)
    assert.equal(9, shader.registers.COMPUTE_PGM_RSRC2 >> 1 & 31)
  end)

  it("name what they lack or get wrong", function()
    local code = shaders.resources.code
    assert.matches("lacks push_constants",
      refusal(code, { bindings = { user_sgprs = { { name = "sets" } } } }))
    assert.matches("no place for set 0, binding 3", refusal(code, { bindings = { descriptors = {} } }))
    assert.matches("would have 24, but this stage of gfx1030 has at most 16", refusal(code,
      { bindings = { user_sgprs = { { name = "sets" }, { name = "push_values", dwords = 20 } } } }))
    assert.error_matches(function() try(code, { bindings = { robsut = true } }) end, "did you mean 'robust'")
  end)

  it("take an index that differs between lanes with one comparison", function()
    local program, out, textures = compile("tables"), wk.buffer(("\0"):rep(32)), {}
    for i = 1, 3 do textures[i] = { data = floats(i, 0, 0, 0), width = 1, height = 1 } end
    assert(program:shade { groups = { 1 }, sets = { [0] = { [0] = out, textures } } })
    assert.same({ 1, 2, 3, 1, 2, 3, 1, 2 }, unpacked(out:bytes()))
    assert.equal(1, select(2, program:asm():gsub("v_readfirstlane", "")))
  end)
end)

describe("a shader's arithmetic", function()
  it("keeps its values when constants are folded into it", function()
    local program, data = compile("lax"), wk.buffer(floats(1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0, 4, 0, 0, 0))
    assert(program:shade { groups = { 1 }, sets = { [0] = { [0] = data } } })
    assert.same({ 1, 1.75, 1, 1, 32, 2.5, 2, 0, 243, 3.25, 3, 1, 1024, 4, 4, 1 }, unpacked(data:bytes()))
    assert.not_matches("v_log_f32", program:asm())
  end)
end)

describe("shared memory", function()
  it("is cleared if it has an initial value, and its barriers leave the caches alone", function()
    local program, out = compile("cleared"), wk.buffer(floats(0))
    assert(program:shade { groups = { 1 }, sets = { [0] = { [0] = out } } })
    assert.same({ 1 }, unpacked(out:bytes()))
    assert.not_matches("buffer_gl0_inv", program:asm())
  end)
end)

describe("integer dot products", function()
  it("are right with and without the chip's instruction", function()
    local body = { "%xp = OpAccessChain %cell %data %zero %zero", "%x = OpLoad %int %xp",
      "%yp = OpAccessChain %cell %data %zero %one", "%y = OpLoad %int %yp" }
    for i, op in ipairs { "SDot %int %x %y", "UDot %int %x %y", "SUDot %int %x %y",
      "SDotAccSat %int %x %x %y" } do
      body[#body + 1] = ("%r# = Op@ PackedVectorFormat4x8Bit\n%p# = OpAccessChain %cell %data %zero %i#\n"
        .. "OpStore %p# %r#"):gsub("[#@]", { ["#"] = i, ["@"] = op })
    end
    local code = module_with([[
      OpDecorate %array ArrayStride 4
      OpMemberDecorate %block 0 Offset 0
      OpDecorate %block BufferBlock
      %zero = OpConstant %int 0
      %i1 = OpConstant %int 2
      %i2 = OpConstant %int 3
      %i3 = OpConstant %int 4
      %i4 = OpConstant %int 5
      %array = OpTypeRuntimeArray %int
      %block = OpTypeStruct %array
      %pointer = OpTypePointer Uniform %block
      %cell = OpTypePointer Uniform %int
      %data = OpVariable %pointer Uniform]], table.concat(body, "\n"), "OpCapability DotProduct")
    for _, chip in ipairs { "gfx900", "gfx1030", "gfx1200" } do
      local data = wk.buffer(string.pack("bbbbbbbb", 100, -2, 3, -100, -1, -1, -1, 127) .. ("\0"):rep(16))
      assert(assert(try(code, { chip = chip })):shade { groups = { 1 }, sets = { [0] = { [0] = data } } })
      local signed, unsigned, mixed, saturated = string.unpack("<i4i4i4i4", data:bytes(), 9)
      assert.same({ -101 - 12700, 357 * 255 + 156 * 127, 101 * 255 - 12700, 0x7fffffff },
        { signed, unsigned, mixed, saturated })
    end
  end)
end)

describe("graphics stages", function()
  it("fetch vertex inputs in the formats given, as the vertex stage or as NGG", function()
    local inputs = {
      { location = 0, buffer = 1, offset = 2, format = "rg16_sscaled" },
      { location = 2, buffer = 0, format = "bgra8_unorm", per_instance = true },
    }
    for chip, stage in pairs { gfx900 = "vs", gfx1030 = "vs", gfx1100 = "gs", gfx1200 = "gs" } do
      local program = compile("vertex", { chip = chip, bindings = { vertex_inputs = inputs } })
      local outputs = assert(program:shade { vertices = 2, vertex_buffers = {
        [0] = { data = "\255\0\0\255", stride = 4 },
        [1] = { data = string.pack("<i2i2i2i2i2i2", 0, -3, 4, 0, 5, -6), stride = 6 },
      } }).outputs
      assert.equal(stage, program:reflect().hardware_stage)
      assert.same({ -3, 4, 0, 1, 5, -6, 0, 1 }, unpacked(outputs.position))
      assert.same({ 0, 0, 1, 1, 0, 0, 1, 1 }, unpacked(outputs[1]))
    end
  end)

  it("interleave vertex inputs by default, or take them in registers", function()
    local shader = compile("vertex"):reflect()
    assert.equal(28, shader.vertex_stride)
    assert.same({ name = "colour", location = 2, component = 0, components = 4, type = "float", bits = 32,
      buffer = 0, offset = 12, format = "rgba32_float", per_instance = false }, shader.inputs[2])
    assert.same({ "position", "point_size" }, shader.builtins)
    local program = compile("vertex", { bindings = { vertex_inputs = {
      { location = 0, format = "registers" }, { location = 2, format = "registers" },
    } } })
    assert.same({ name = "input", location = 2, component = 3, register = 10, dwords = 1 },
      program:reflect().vgprs[9])
    assert.not_matches("buffer_load", program:asm())
  end)

  it("are linked through the fragment shader's varyings", function()
    local varyings = compile("fragment", { bindings = { pack_varyings = true } }):reflect().varyings
    assert.same({
      { location = 1, component = 1, slot = 0, channel = 0, flat = false },
      { location = 1, component = 3, slot = 0, channel = 1, flat = false },
      { location = 4, component = 0, slot = 0, channel = 2, flat = false },
    }, varyings)
    local linked = compile("vertex", { bindings = { varyings = varyings } })
    assert.same(varyings, linked:reflect().varyings)
    assert.matches("v_sin", compile("vertex"):asm())
    assert.not_matches("v_sin", linked:asm())
    assert.matches("lacks location 1, component 1",
      refusal(shaders.fragment.code, { bindings = { varyings = {} } }))
  end)

  it("export colours in the format given", function()
    local function third(format)
      local program = compile("fragment", { bindings = { exports = { { location = 1, format = format } } } })
      local same = { 1, 2, 3, 4 }
      local outputs = assert(program:shade { width = 1, height = 1,
        varyings = { [1] = { same, same, same }, [4] = { { 1 }, { 1 }, { 1 } } } }).outputs
      return unpacked(outputs[1])[4], program:reflect().registers.SPI_SHADER_COL_FORMAT
    end
    assert.same({ unpacked(floats(1 / 3))[1], 0x91 }, { third("32_abgr") })
    assert.same({ 1365 / 4096, 0x41 }, { third("fp16_abgr") })
  end)

  it("have one export, which also ends a wave whose pixels are all discarded", function()
    for _, chip in ipairs { "gfx900", "gfx1100" } do
      local program = compile("fragment", { chip = chip })
      for height, covered in pairs { [1] = "\1\1\1\1", [-1] = "\0\0\0\0" } do
        local same = { height, height, height, height }
        assert.equal(covered, assert(program:shade { width = 2, height = 2,
          varyings = { [1] = { same, same, same }, [4] = { same, same, same } } }).covered)
      end
      assert.equal(1, select(2, program:asm():gsub("\texp ", "")))
    end
  end)

  it("give the bytes of their instructions alone", function()
    local program = compile("fragment")
    assert.equal(program:stats("main").code_bytes, #program:code())
    assert.truthy(program:bytes():find(program:code(), 1, true))
    assert.is_true(program:reflect().kills)
    assert.matches("compiled from SPIR%-V", select(2, wk.load(program:bytes()):reflect()))
  end)
end)
