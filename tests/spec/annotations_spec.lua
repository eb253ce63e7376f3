-- The LuaCATS annotations, against what the module holds when it runs.
local system = require "scripts.lib.system"
local wk = require "wavekiln"

local texts = {}
for i, path in ipairs(system.lines("find bindings/lua -name '*.lua'")) do texts[i] = system.read(path) end

-- By name: the class's parent, and the set of its fields and of its functions that have a comment.
local classes = {}
for _, text in ipairs(texts) do
  local class, holders, previous = nil, {}, ""
  for line in text:gmatch("[^\n]*") do
    local name, parent = line:match("^%-%-%-@class ([%w.]+)[: ]*([%w.]*)")
    local field, holder = line:match("^%-%-%-@field ([%w_]+)"), line:match("^local (%w+) =")
    local owner, method = line:match("^function (%w+)[.:]([%w_]+)")
    if name then
      classes[name] = classes[name] or { members = {} }
      class = classes[name]
      class.parent = parent ~= "" and parent or class.parent
    elseif field then
      class.members[field] = true
    elseif holder and previous:find("^%-%-%-@[cf]") then
      holders[holder] = class
    elseif holders[owner] and previous:find("^%-%-%-") then
      holders[owner].members[method] = true
    end
    previous = line
  end
end

local function has_member(name, key)
  local class = classes[name]
  return class ~= nil and (class.members[key] or has_member(class.parent, key))
end

describe("the annotations", function()
  it("declare every type that they use", function()
    local all, unknown = table.concat(texts), {}
    for line in all:gmatch("%-%-%-@[^\n]*") do
      for name in line:gmatch("wavekiln%.%u%w*") do
        if not classes[name] and not all:find("---@alias " .. name .. " ", 1, true) then
          unknown[#unknown + 1] = name
        end
      end
    end
    assert.same({}, unknown)
  end)

  it("cover what C makes", function()
    local missing = {}
    local function expect(class, ...)
      for _, value in ipairs { ... } do
        for key in pairs(value) do
          if not key:find("^__") and not has_member("wavekiln." .. class, key) then
            missing[#missing + 1] = class .. "." .. key
          end
        end
      end
    end

    local module, buffer = assert(wk.read("examples/saxpy.ll")), wk.buffer(4)
    local program = assert(wk.compile(module, { chip = "gfx1100" }))
    expect("Module", getmetatable(module).__index)
    expect("Program", getmetatable(program).__index)
    expect("Buffer", getmetatable(buffer).__index)
    expect("Chip", wk.chips()[1])
    expect("Limits", wk.limits())
    expect("PassDescription", table.unpack(wk.passes()))
    expect("Stats", program:stats("saxpy"))
    expect("Occupancy", program:occupancy("saxpy"))
    expect("ListedInstruction", table.unpack(program:instructions("saxpy")))
    expect("Counters", assert(program:run("saxpy", { grid = { 1 }, args = { buffer, buffer, 1, 1 } })))

    local shader = assert(wk.compile(assert(wk.read("examples/scale.comp")), { chip = "gfx1100" })):reflect()
    expect("Reflection", shader)
    expect("Binding", table.unpack(shader.bindings))
    expect("UserSgpr", table.unpack(shader.user_sgprs))
    expect("Register", table.unpack(shader.vgprs))

    for class, group in pairs { Conventions = wk.conventions, Environments = wk.environments } do
      expect(class, group)
      for _, builtin in pairs(group) do expect(class:sub(1, -2), builtin) end
    end
    expect("Splits", wk.split)
    expect("Policy", wk.split.llvm, wk.split.masks, wk.split.memory)
    local call = wk.conventions.c:layout("<200 x float> (i32, <40 x i8>, ...)", { chip = "gfx900" })
    local kernel = wk.environments.hsa_v5:layout("void (i32)", { chip = "gfx900" })
    expect("Layout", call, kernel)
    expect("PlacedValue", table.unpack(call.parameters))
    expect("Piece", table.unpack(call.parameters[2].pieces))
    expect("KernelArgument", table.unpack(kernel.arguments))
    assert.same({}, missing)
  end)
end)
