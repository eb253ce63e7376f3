-- The layout engine, with no code: where pieces go, and what the checker refuses.
local wk = require "wavekiln"

local c, split = wk.conventions.c, wk.split

local function layout(convention, signature, chip, wave)
  return assert(convention:layout(signature, { chip = chip or "gfx1100", wave = wave }))
end

-- "v0 v1 | s16": each parameter's places, with "+N" for a piece that starts at bit N.
local function places_of(values)
  local texts = {}
  for i, value in ipairs(values) do
    local words = {}
    for k, piece in ipairs(value.pieces) do
      words[k] = piece.place .. (piece.shift > 0 and "+" .. piece.shift or "")
    end
    texts[i] = table.concat(words, " ")
  end
  return table.concat(texts, " | ")
end

local function places(changes, signature, chip, wave)
  return places_of(layout(c:derive(changes), signature, chip, wave).parameters)
end

describe("the C convention", function()
  it("splits as llc 22 does", function()
    assert.equal("v0 v1 v2 v3 | v4 v5 | v6 v7 v8", places({}, "void (<4 x i8>, <3 x half>, i65)", "gfx900"))
    assert.equal("v0 v1 v2", places({}, "void (<3 x half>)", "gfx700"))
  end)

  it("lets an i64 straddle v30 and the stack", function()
    assert.matches("| v30 stack%+0 | stack%+4$", places({}, "void ([30 x i32], i64, i32)"))
  end)

  it("passes inreg arguments around the scratch descriptor and the inputs", function()
    assert.equal("s16 s17 s18 s19 s20", places({}, "void ([5 x i32] inreg)", "gfx900"))
    assert.equal("s0 s1 s2 s3 s16", places({}, "void ([5 x i32] inreg)", "gfx1100"))
  end)

  it("passes group ids only where they are not in trap temporaries", function()
    assert.equal("s12", places_of { layout(c, "void ()", "gfx900").inputs.group_id_x })
    assert.is_nil(layout(c, "void ()", "gfx1200").inputs.group_id_x)
  end)

  it("returns more than 32 dwords through a pointer in v0", function()
    assert.equal(32, #layout(c, "[32 x float] (i32)").result.pieces)
    local large = layout(c, "[33 x float] (i32)")
    assert.is_nil(large.result)
    assert.equal("v0 | v1", places_of { large.result_address, large.parameters[1] })
  end)

  it("aligns byval copies among the stack arguments", function()
    local byval = layout(c, "void (ptr addrspace(5) byval(i8), ptr addrspace(5) byval([3 x i64]) align 8)")
    assert.same({ 0, 8, 32 }, { byval.parameters[1].stack_offset, byval.parameters[2].stack_offset,
      byval.stack_bytes })
  end)
end)

describe("the policy", function()
  it("scalarize gives each element a register", function()
    assert.equal("v0 v1 v2 | v3 v4 v5 v6 v7", places({ split = split.scalarize },
      "void (<3 x half>, <5 x i16>)"))
  end)

  it("packed shares registers, between parameters too", function()
    assert.equal("v0 | v1 | v1+16 | v2 | v3", places({ split = split.packed },
      "void (<4 x i8>, i8, half, i32, i1)"))
  end)

  it("whole aligns a vector, and never splits it over the stack", function()
    local whole = { split = split.whole, vgpr_args = "v[0:8]" }
    assert.equal("v0 | v4 v5 v6 | v2 v3 | stack+0 stack+4 | v1",
      places(whole, "void (i32, <3 x i32>, <2 x i32>, <2 x i32>, i32)"))
  end)

  it("memory uses the stack, and a pointer for the result", function()
    local memory = layout(c:derive { split = split.memory }, "i32 (i64, i32 inreg)")
    assert.equal("stack+0 stack+4 | stack+8", places_of(memory.parameters))
    assert.truthy(memory.result_address)
  end)

  it("masks puts booleans in SGPRs while they last", function()
    local masks = { split = split.masks, sgpr_args = "s[17:20]" }
    assert.equal("s17 mask | s18 mask | v0", places(masks, "void (i1, i1, i8)", "gfx1100", 32))
    assert.equal("s[18:19] mask | v0 | v1", places(masks, "void (i1, i1, i8)", "gfx1100", 64))
  end)

  it("by_reference and drop pass an address and nothing", function()
    local policy = split.by_index { split.by_reference, split.drop }
    assert.equal("v0 |  | v1", places({ split = policy }, "void ([9 x i64], i64, i32)"))
  end)

  it("of combinators takes the first that does not decline", function()
    local policy = split.chain(
      split.when({ index = 1 }, split.memory),
      split.by_attribute { zeroext = split.memory },
      split.by_type { vector = split.packed, ["<2 x i8>"] = split.scalarize })
    assert.equal("stack+0 stack+4 | stack+8 | v0 v1 | v2 | v3",
      places({ split = policy }, "void (<2 x i8>, i8 zeroext, <2 x i8>, <3 x i8>, i8)"))
  end)

  it("of a function sees each value, and may list parts in any order", function()
    local seen = {}
    local function swap_halves(value)
      seen[#seen + 1] = ("%s %s %s %d"):format(value.role, value.index, value.type, #value.leaves)
      if value.bits == 64 then return { { offset = 32, bits = 32 }, { offset = 0, bits = 32 } } end
    end
    assert.equal("v1 v0 | v2", places({ split = swap_halves }, "i8 (<2 x float>, i32)"))
    assert.same({ "result nil i8 1", "parameter 1 <2 x float> 2", "parameter 2 i32 1" }, seen)
  end)
end)

describe("a derived convention", function()
  it("overflows SGPRs as it is told", function()
    local signature = "void (i64 inreg, i32 inreg)"
    assert.equal("s16 v0 | v1", places({ sgpr_args = "s16" }, signature))
    assert.equal("s16 stack+0 | stack+4", places({ sgpr_args = "s16", sgpr_overflow = "stack" }, signature))
    assert.equal("s16 v39 lane 0 | v39 lane 1",
      places({ sgpr_args = "s16", sgpr_overflow = "lanes", lane_register = "v39" }, signature))
  end)

  it("keeps pinned registers from the pools", function()
    assert.equal("v1 | v0 v9 | v2", places({ pinned = { [2] = "v0 v9" } }, "void (i32, i64, i32)"))
    assert.equal("v7", places_of { layout(c:derive { pinned = { result = "v7" } }, "i32 ()").result })
  end)

  it("changes inputs one by one, and leaves its base alone", function()
    local inputs = layout(c:derive { inputs = { local_ids = "v33", queue_ptr = false } }, "void ()").inputs
    assert.equal("v33 | s4 s5", places_of { inputs.local_ids, inputs.dispatch_ptr })
    assert.is_nil(inputs.queue_ptr)
    assert.equal("v31", c.inputs.local_ids)
  end)

  it("has a hash of where things go, and not of names", function()
    local function hash(changes, signature) return layout(c:derive(changes), signature
      or "i32 (i32)").hash end
    assert.equal(hash {}, hash({ name = "other" }, "float (float)"))
    for _, changes in ipairs {
      { vgpr_args = "v1" }, { vgpr_results = "v1" }, { preserved = "v40" }, { waits = "caller" },
      { return_address = "s[40:41]" }, { inputs = { local_ids = false } },
    } do
      assert.not_equal(hash {}, hash(changes))
    end
  end)

  it("prints where each piece goes", function()
    assert.matches("parameter 2 +i8 +0%-7 +v1, sign%-extended", tostring(layout(c, "void (i32, i8 signext)")))
  end)
end)

describe("the checker refuses", function()
  local function again() return again end
  local function parts(list) return { split = function() return list end } end
  for _, case in ipairs {
    { "vgpr_args: overlaps preserved in v[4:7]", { vgpr_args = "v[0:7]", preserved = "v[4:11]" } },
    { "sgpr_args: overlaps return_address in s30", { sgpr_args = "s[28:30]" } },
    { "sgpr_results: overlaps stack_pointer in s32", { sgpr_results = "s32" } },
    { "vgpr_args: overlaps reserved in v3", { reserved = "v3" } },
    { "stack_pointer: overlaps frame_pointer", { frame_pointer = "s32" } },
    { "pinned[1]: overlaps pinned[2] in v1", { pinned = { "v[0:1]", "v1" } } },
    { "vgpr_args: overlaps lane_register", { lane_register = "v2" } },
    { "return_address: overlaps scratch_descriptor", { return_address = "s[0:1]", sgpr_args = "" } },
    { "stack_pointer: gfx900 has no s104", { stack_pointer = "s104" } },
    { "vgpr_args: leaves no room for a prologue", { vgpr_args = "v[0:255]", preserved = "" } },
    { "reserved: leaves", { reserved = "v[8:30] v[32:255]", vgpr_args = "v0", vgpr_results = "v0" } },
    { "return_address: is missing", { return_address = false } },
    { "lane_register: is missing", { sgpr_overflow = "lanes" } },
    { "inputs: local_id: is no input that a caller can pass; did you mean 'local_ids'?",
      { inputs = { local_id = "v32" } } },
    { "inputs: queue_ptr: must be an aligned run", { inputs = { queue_ptr = "s[41:42]" } } },
    { "vgpr_args: has no room for parameter 1", { vgpr_args = "v0", vgpr_overflow = "error" } },
    { "vgpr_results: has no room for the result", { vgpr_results = "", result_overflow = "error" } },
    { "pinned: parameter 1 does not fit in v0", { pinned = { "v0" } } },
    { "pinned: parameter 1 is pinned to SGPRs, so it needs inreg", { pinned = { "s[16:17]" } } },
    { "exit: is 'end', so a function cannot have a result", { exit = "end" } },
    { "split: the result (i64): bits 32 to 63 are lost", parts { { bits = 32 } } },
    { "split: the result (i64): bits 0 to 63 are lost", parts {} },
    { "bits 8 to 15 are lost", parts { { bits = 8 }, { offset = 16, bits = 48 } } },
    { "bit 8 is in two parts", parts { { bits = 32 }, { offset = 8, bits = 56 } } },
    { "a part reaches bit 64 of 64", parts { { bits = 65 } } },
    { "so it needs inreg", parts { { bits = 64, carrier = "sgpr" } } },
    { "a mask carries one bit", parts { { bits = 64, carrier = "mask" } } },
    { "unknown field 'bit'; did you mean 'bits'?", parts { { bit = 64 } } },
    { "must be a policy, a list of parts or a function", parts(7) },
    { "split: the result (i64): no such luck", { split = function() error("no such luck", 0) end } },
    { "split: the result (i64): table:", { split = function() error {} end } },
    { "functions keep returning functions", { split = again } },
  } do
    it(case[1], function()
      case[2].name = "mine"
      local result, message = c:derive(case[2]):layout("i64 (i64)", { chip = "gfx900" })
      assert.is_nil(result)
      assert.matches("convention 'mine': ", message, 1, true)
      assert.matches(case[1], message, 1, true)
    end)
  end

  it("a signature that does not parse", function()
    local result, message = c:layout("i32 (i32", { chip = "gfx900" })
    assert.is_nil(result)
    assert.is_string(message)
  end)
end)

describe("derive raises for", function()
  local cycle = {}
  cycle.chain = { cycle }
  for message, changes in pairs {
    ["unknown field 'vgpr_arg'; did you mean 'vgpr_args'?"] = { vgpr_arg = "v0" },
    ["waits: unknown choice 'caler'; did you mean 'caller'?"] = { waits = "caler" },
    ["preserved: 'v[7:3]' is not a register"] = { preserved = "v1 v[7:3]" },
    ["preserved: 'vcc' is not a register"] = { preserved = "vcc" },
    ["reserved: 'v256' goes past v255"] = { reserved = "v256" },
    ["sgpr_args: takes only SGPRs, not v3"] = { sgpr_args = "s1 v3" },
    ["return_address: must be an aligned run"] = { return_address = "s[3:4]" },
    ["stack_align: must be a power of two"] = { stack_align = 12 },
    ["vgpr_args: must be a string"] = { vgpr_args = 8 },
    ["pinned: 'first' is neither"] = { pinned = { first = "v0" } },
    ["unknown split policy 'paked'; did you mean 'packed'?"] = { split = "paked" },
    ["type: 'int' is not a type"] = { split = { when = { type = "int" } } },
    ["nests more than"] = { split = cycle },
  } do
    it(message, function() assert.error_matches(function() c:derive(changes) end, message, 1, true) end)
  end

  it("a misspelt built-in", function()
    assert.error_matches(function() return split.scalarise end, "did you mean 'scalarize'?", 1, true)
  end)
end)
