-- What lavapipe 22.3 cannot judge: variable pointers, float atomics, dual-source blending and rare indices.
local glslc = require "tests.lavapipe.glslc"
local system = require "scripts.lib.system"
local wk = require "wavekiln"

local chips = { "gfx900", "gfx1030", "gfx1100", "gfx1200" }

local function glsl(stage, text)
  return { stage = stage, text = [[#version 460
    #extension GL_EXT_shader_atomic_float : require
    #extension GL_EXT_shader_atomic_float2 : require
  ]] .. text }
end

local function updates(type)
  return glsl("compute", (([[
    layout(local_size_x = 96) in;
    layout(binding = 0) buffer Data { T sum, least, most, swapped, in_group[3], before[]; };
    shared T own[3];
    void main() {
      uint i = gl_LocalInvocationIndex;
      T x = T(i) - 40;
      if (i < 3) own[i] = 0;
      barrier();
      atomicAdd(sum, x), atomicMin(least, x), atomicMax(most, x);
      atomicAdd(own[0], x), atomicMin(own[1], x), atomicMax(own[2], x);
      if (i == 0) before[0] = atomicAdd(before[1], 0.5), before[2] = atomicExchange(swapped, x);
      barrier();
      if (i < 3) in_group[i] = own[i];
    }]]):gsub("T", type)))
end

local shaders = {
  float = updates "float",
  double = updates "double",
  texels = glsl("compute", [[
    layout(local_size_x = 8) in;
    layout(binding = 0, r32f) uniform image2D texels;
    void main() {
      imageAtomicMin(texels, ivec2(0, 0), float(gl_LocalInvocationIndex) - 3);
      imageAtomicMax(texels, ivec2(1, 0), float(gl_LocalInvocationIndex) - 3);
    }]]),
  helpers = glsl("fragment", [[
    layout(binding = 0) buffer Data { float sum; };
    layout(location = 0) out vec4 colour;
    void main() {
      atomicAdd(sum, 1.0);
      colour = vec4(dFdx(gl_FragCoord.x));
    }]]),
  demoted = glsl("fragment", [[
    #extension GL_EXT_demote_to_helper_invocation : require
    layout(binding = 0) buffer Data { float sum; };
    void main() {
      if (gl_FragCoord.x < 1) demote;
      atomicAdd(sum, 1.0);
    }]]),
  quad = glsl("fragment", [[
    #extension GL_KHR_shader_subgroup_quad : require
    layout(push_constant) uniform Pushed { uint lane; };
    layout(location = 0) out float colour;
    void main() { colour = subgroupQuadBroadcast(gl_FragCoord.x + 4 * gl_FragCoord.y, lane); }]]),
  pushed = glsl("compute", [[
    layout(local_size_x = 2) in;
    layout(binding = 0) buffer Data { int got[]; };
    layout(push_constant) uniform Pushed { ivec2 pairs[2]; };
    void main() { got[gl_LocalInvocationIndex] = pairs[gl_LocalInvocationIndex].x; }]]),
  far = glsl("compute", [[
    #extension GL_EXT_buffer_reference : require
    #extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
    layout(buffer_reference) buffer List { ivec4 items[]; };
    layout(binding = 0) buffer Data { int got; };
    layout(push_constant) uniform Pushed { uint64_t address; uint i; };
    void main() { got = List(address - 16ul * i).items[i].x; }]]),
  varied = glsl("compute", [[
    #extension GL_EXT_nonuniform_qualifier : require
    layout(local_size_x = 4) in;
    layout(binding = 0) buffer Data { int got[]; };
    layout(binding = 1) buffer Each { int value; } each[2];
    void main() {
      uint i = gl_LocalInvocationIndex;
      got[i] = each[nonuniformEXT(i & 1)].value;
    }]]),
  dual = glsl("fragment", [[
    layout(location = 0, index = 0) out vec4 colour;
    layout(location = 0, index = 1) out vec4 weight;
    void main() {
      colour = vec4(1, 2, 3, 4);
      weight = vec4(0.5, 0.25, 0.125, 1);
    }]]),
}

local listed = {}
for _, shader in pairs(shaders) do listed[#listed + 1] = shader end
glslc(listed)

-- Four invocations, with two buffers `a` and `b` and shared memory. `body` defines `%result` for `out[i]`.
local function with_pointers(body, decorations)
  local folder <close> = system.temporary_folder()
  local source = system.write(folder.path .. "/in.spvasm", [[
    OpCapability Shader
    OpCapability VariablePointers
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main" %index %a %b %out %shared
    OpExecutionMode %main LocalSize 4 1 1
    OpDecorate %index BuiltIn LocalInvocationIndex
    OpDecorate %list ArrayStride 4
    OpDecorate %in_buffer ArrayStride 4
    OpDecorate %block Block
    OpMemberDecorate %block 0 Offset 0
    OpDecorate %a DescriptorSet 0
    OpDecorate %b DescriptorSet 0
    OpDecorate %out DescriptorSet 0
    OpDecorate %a Binding 0
    OpDecorate %b Binding 1
    OpDecorate %out Binding 2
    ]] .. (decorations or "") .. [[

    %void = OpTypeVoid
    %fn = OpTypeFunction %void
    %bool = OpTypeBool
    %int = OpTypeInt 32 1
    %zero = OpConstant %int 0
    %one = OpConstant %int 1
    %two = OpConstant %int 2
    %four = OpConstant %int 4
    %back = OpConstant %int -1
    %list = OpTypeRuntimeArray %int
    %block = OpTypeStruct %list
    %triple = OpTypeVector %int 3
    %triples = OpTypeArray %triple %four
    %to_block = OpTypePointer StorageBuffer %block
    %in_buffer = OpTypePointer StorageBuffer %int
    %to_pointer = OpTypePointer Function %in_buffer
    %to_triples = OpTypePointer Workgroup %triples
    %to_triple = OpTypePointer Workgroup %triple
    %in_shared = OpTypePointer Workgroup %int
    %to_input = OpTypePointer Input %int
    %no_buffer = OpConstantNull %in_buffer
    %no_shared = OpConstantNull %in_shared
    %index = OpVariable %to_input Input
    %a = OpVariable %to_block StorageBuffer
    %b = OpVariable %to_block StorageBuffer
    %out = OpVariable %to_block StorageBuffer
    %shared = OpVariable %to_triples Workgroup
    %main = OpFunction %void None %fn
    %start = OpLabel
    %kept = OpVariable %to_pointer Function
    %i = OpLoad %int %index
    %is_low = OpSLessThan %bool %i %two
    %a_i = OpAccessChain %in_buffer %a %zero %i
    %b_i = OpAccessChain %in_buffer %b %zero %i
    %own = OpAccessChain %in_shared %shared %i %zero
    OpStore %own %i
    OpControlBarrier %two %two %zero
    ]] .. body .. [[

    %out_i = OpAccessChain %in_buffer %out %zero %i
    OpStore %out_i %result
    OpReturn
    OpFunctionEnd]])
  return system.output { "spirv-as", "--target-env", "spv1.5", "-o", "-", source }
end

local function try(code, chip, bindings)
  return wk.compile(assert(wk.parse(code, "in.spv")), { chip = chip, verify = true, bindings = bindings })
end

local function packed(format, values)
  return wk.buffer(string.pack(format:rep(#values), table.unpack(values)))
end

local function unpacked(format, bytes)
  local values = { string.unpack(format:rep(#bytes // string.packsize(format)), bytes) }
  values[#values] = nil
  return values
end

describe("a variable pointer", function()
  local function check(expected, code, bindings)
    for _, chip in ipairs(chips) do
      local a, b = packed("i4", { 10, 11, 12, 13 }), packed("i4", { 20, 21, 22, 23 })
      local out = packed("i4", { -1, -1, -1, -1 })
      assert(assert(try(code, chip, bindings)):shade { sets = { [0] = { [0] = a, b, out } } })
      assert.same(expected, unpacked("i4", out:bytes()), chip)
    end
  end

  it("chooses between buffers, and is kept in a variable", function()
    check({ 10, 11, 22, 23 }, with_pointers [[
      %p = OpSelect %in_buffer %is_low %a_i %b_i
      OpStore %kept %p
      %q = OpLoad %in_buffer %kept
      %result = OpLoad %int %q]])
  end)

  it("writes what the buffer's own variable then reads", function()
    check({ 14, 15, 12, 13 }, with_pointers [[
      %before = OpLoad %int %a_i
      %p = OpSelect %in_buffer %is_low %a_i %b_i
      %old = OpAtomicIAdd %int %p %one %zero %four
      %result = OpLoad %int %a_i]])
  end)

  it("walks backwards in a loop, and is compared and subtracted", function()
    check({ 10, 22, 35, 49 }, with_pointers [[
      %first = OpAccessChain %in_buffer %a %zero %zero
      OpBranch %loop
      %loop = OpLabel
      %p = OpPhi %in_buffer %a_i %start %next %loop
      %sum = OpPhi %int %zero %start %more %loop
      %x = OpLoad %int %p
      %more = OpIAdd %int %sum %x
      %next = OpPtrAccessChain %in_buffer %p %back
      %is_done = OpPtrEqual %bool %p %first
      OpLoopMerge %after %loop None
      OpBranchConditional %is_done %after %loop
      %after = OpLabel
      %distance = OpPtrDiff %int %a_i %first
      %result = OpIAdd %int %more %distance]])
  end)

  it("may be null in a buffer", function()
    check({ 0, 0, 1, 1 }, with_pointers [[
      %p = OpSelect %in_buffer %is_low %a_i %no_buffer
      %is_null = OpPtrEqual %bool %p %no_buffer
      %result = OpSelect %int %is_null %one %zero]])
  end)

  it("is not null at the start of shared memory", function()
    check({ 0, 0, 1, 1 }, with_pointers [[
      %p = OpSelect %in_shared %is_low %own %no_shared
      %is_null = OpPtrEqual %bool %p %no_shared
      %result = OpSelect %int %is_null %one %zero]])
  end)

  local steps = [[
    %first = OpAccessChain %to_triple %shared %zero
    %p = OpPtrAccessChain %in_shared %first %i %zero
    %result = OpLoad %int %p]]

  it("steps through shared memory", function() check({ 0, 1, 2, 3 }, with_pointers(steps)) end)

  it("ignores a stride in shared memory, which has no explicit layout", function()
    check({ 0, 1, 2, 3 }, with_pointers(steps, "OpDecorate %to_triple ArrayStride 16"))
  end)

  it("is refused where buffers are robust", function()
    local code = with_pointers [[
      %p = OpPtrAccessChain %in_buffer %a_i %two
      %result = OpLoad %int %p]]
    assert.matches("not supported with robust", select(2, try(code, "gfx1030", { robust = true })))
  end)

  it("stays coherent", function()
    local body = "%p = OpSelect %in_buffer %is_low %a_i %b_i\n%result = OpLoad %int %p"
    local function load_of(code) return assert(try(code, "gfx1030")):asm():match("global_load[^\n]*") end
    assert.matches("glc dlc", load_of(with_pointers(body, "OpDecorate %a Coherent")))
    assert.not_matches("glc", load_of(with_pointers(body)))
  end)
end)

describe("a float atomic", function()
  for type, format in pairs { float = "f", double = "d" } do
    for _, robust in ipairs { false, true } do
      it(("updates a %s in shared memory and a %s buffer"):format(type, robust and "robust" or "plain"),
        function()
          for _, chip in ipairs { "gfx700", "gfx90a", table.unpack(chips) } do
            local data = packed(format, { 1, 0, 0, 7, 0, 0, 0, 0, 2, 0 })
            local program = assert(try(shaders[type].code, chip, { robust = robust }))
            assert(program:shade { sets = { [0] = { [0] = data } } })
            assert.same({ 721, -40, 55, -40, 720, -40, 55, 2, 2.5, 7 }, unpacked(format, data:bytes()), chip)
          end
        end)
    end
  end

  it("updates a texel, or is refused by name", function()
    local data = packed("f", { 0, 0 })
    local image = { width = 2, format = "r32_float", data = data }
    assert(assert(try(shaders.texels.code, "gfx1030")):shade { sets = { [0] = { [0] = image } } })
    assert.same({ -3, 4 }, unpacked("f", data:bytes()))
    assert.matches("image_atomic_fmin", select(2, try(shaders.texels.code, "gfx900")))
  end)

  for name, count in pairs { helpers = 9, demoted = 6 } do
    it("ends, and has no effect in lanes that are " .. name, function()
      for i, chip in ipairs { "gfx900", "gfx1030", table.unpack(chips) } do
        local data = packed("f", { 0 })
        assert(assert(try(shaders[name].code, chip, { robust = i <= 2 })):shade {
          width = 3, height = 3, sets = { [0] = { [0] = data } }, max_steps = 100000 })
        assert.same({ count }, unpacked("f", data:bytes()), chip)
      end
    end)
  end
end)

describe("the second source of a blend", function()
  it("is exported to the next target", function()
    for _, chip in ipairs { "gfx900", "gfx1030" } do
      local result = assert(assert(try(shaders.dual.code, chip)):shade { width = 1, height = 1 })
      assert.same({ 1, 2, 3, 4 }, unpacked("f", result.outputs[0]))
      assert.same({ 0.5, 0.25, 0.125, 1 }, unpacked("f", result.outputs[1]))
    end
  end)

  it("has the format of its location", function()
    local exports = { { location = 0, format = "fp16_abgr" } }
    local program = try(shaders.dual.code, "gfx1030", { exports = exports })
    assert.equal(0x44, program:reflect().registers.SPI_SHADER_COL_FORMAT)
  end)

  it("is reflected with its target", function()
    local targets = {}
    for _, output in ipairs(try(shaders.dual.code, "gfx1030"):reflect().outputs) do
      targets[output.name] = output.target
    end
    assert.same({ colour = 0, weight = 1 }, targets)
  end)

  it("is refused from gfx11 on", function()
    assert.matches("dual%-source blending is not supported", select(2, try(shaders.dual.code, "gfx1100")))
  end)
end)

describe("an index that is known only at run time", function()
  it("reaches a helper lane of the quad", function()
    for lane, expected in ipairs { 2.5, 3.5, 6.5, 7.5 } do
      local result = assert(assert(try(shaders.quad.code, chips[lane])):shade {
        width = 1, height = 1, push_constants = string.pack("I4", lane - 1) })
      assert.equal(expected, (string.unpack("f", result.outputs[0])))
    end
  end)

  it("picks among push constants only if all that it can reach are in registers", function()
    local function with_pushed(dwords)
      return try(shaders.pushed.code, "gfx1030",
        { user_sgprs = { { name = "set", set = 0 }, { name = "push_values", offset = 0, dwords = dwords } } })
    end
    local got = wk.buffer(8)
    assert(assert(with_pushed(3)):shade {
      sets = { [0] = { [0] = got } }, push_constants = string.pack("i4i4i4i4", 1, 2, 3, 4) })
    assert.same({ 1, 3 }, unpacked("i4", got:bytes()))
    assert.matches("push_constants", select(2, with_pushed(2)))
  end)

  it("reaches past 4 GiB from a buffer reference", function()
    local got = wk.buffer(4)
    assert(assert(try(shaders.far.code, "gfx1030")):shade { sets = { [0] = { [0] = got } },
      push_constants = { packed("i4", { 42, 0, 0, 0 }), string.pack("I4I4", 1 << 28, 0) } })
    assert.same({ 42 }, unpacked("i4", got:bytes()))
  end)

  it("may differ between lanes where a capability only implies that", function()
    local SHADER_NON_UNIFORM, SHADER = string.pack("<I2I2I4", 17, 2, 5301), string.pack("<I2I2I4", 17, 2, 1)
    local before, after = shaders.varied.code:find(SHADER_NON_UNIFORM, 1, true)
    local code = shaders.varied.code:sub(1, before - 1) .. SHADER .. shaders.varied.code:sub(after + 1)
    local got, each = wk.buffer(16), { string.pack("i4", 5), string.pack("i4", 6) }
    assert(assert(try(code, "gfx1030")):shade { sets = { [0] = { [0] = got, each } } })
    assert.same({ 5, 6, 5, 6 }, unpacked("i4", got:bytes()))
  end)
end)
