-- Prints everything that a user of Wavekiln can name, one a line. tests/public_names.txt holds what has been
-- released, and a test fails if any of that is missing here. To release more:
--
--   build/wavekiln scripts/public_names.lua > tests/public_names.txt
local system = require "scripts.lib.system"
local wk = require "wavekiln"

local names = {}

local function add(...) names[table.concat({ ... }, " ")] = true end

local function add_keys(prefix, fields)
  for key in pairs(fields) do
    if type(key) == "string" and (not key:find("^__") or key == "__close") then add(prefix .. key) end
  end
end

-- Functions have their types, and members their positions, so that compiled hosts keep working.
local function add_c_declarations()
  local clang = { "clang-22", "-Ilibcore/include", "-xc", "libcore/include/wavekiln_lua.h" }
  local owner, position
  for _, line in ipairs(system.lines { clang, "-fsyntax-only", "-Xclang", "-ast-dump" }) do
    local kind, name, type = line:match("(%a+)Decl .-([%w_]+) '([^']*)'")
    if line:find("^.%-") then
      owner = line:match("struct (wk_[%w_]+) definition") or line:match("EnumDecl .* (wk_[%w_]+)$")
      position = 0
    end
    if (kind == "Function" or kind == "Typedef") and (name:find("^wk_") or name:find("^luaopen_")) then
      add("c", name, (type:gsub("_Bool", "bool")))
    elseif owner and (kind == "Field" or kind == "EnumConstant") then
      add("c", owner .. "." .. name, position, (type:gsub("_Bool", "bool")))
      position = position + 1
    end
  end
  for name in system.output { clang, "-E", "-dM" }:gmatch("#define (WK_[%w_]+)") do add("c", name) end
  for _, header in ipairs(system.lines { "ls", "libcore/include" }) do add("header", header) end
end

local function add_lua(module, program)
  local pipeline = wk.pipeline "default"
  add_keys("lua wk.", wk)
  for _, group in ipairs { "conventions", "split", "environments" } do
    add_keys("lua wk." .. group .. ".", wk[group])
  end
  for _, value in ipairs { module, program, pipeline, wk.buffer(1), wk.conventions.c, wk.environments.amdpal,
    wk.split.llvm } do
    local class = getmetatable(value)
    add_keys("lua " .. class.__name .. ":", class)
    add_keys("lua " .. class.__name .. ":", class.__index)
  end
  add_keys("field convention.", wk.conventions.c)
  add_keys("field environment.", wk.environments.amdpal)
end

local function is_option(module, name)
  local _, problem = pcall(wk.compile, module, { chip = "gfx900", [name] = "?" })
  return not tostring(problem):find("unknown option")
end

-- The fields of the tables that functions take and give are known from their annotations.
local function add_annotated_fields(module)
  for _, path in ipairs(system.lines { "find", "bindings/lua/wavekiln", "-name", "*.lua" }) do
    local class
    for line in io.lines(path) do
      class = line:match("^%-%-%-@class (wavekiln%.%w+)") or line:find("^%-%-%-") and class
      local field = class and line:match("^%-%-%-@field ([%w_]+)")
      if field and class ~= "wavekiln.Options" then add("field", class .. "." .. field) end
      if field and class == "wavekiln.Options" and is_option(module, field) then add("option", field) end
    end
  end
end

local function add_passes(back_end, chip)
  for _, pass in ipairs(assert(wk.passes(chip))) do
    add("pass", back_end, pass.name)
    for _, option in ipairs(pass.options) do add("pass", back_end, pass.name .. "." .. option.name) end
  end
end

local function add_figures(program)
  local launch = { grid = { 1 }, args = { wk.buffer(4), wk.buffer(4), 1, 1 } }
  add_keys("statistic ", assert(program:stats("saxpy")))
  add_keys("occupancy ", assert(program:occupancy("saxpy")))
  add_keys("counter ", assert(program:run("saxpy", launch)))
  add_keys("limit ", wk.limits())
  local shader = assert(wk.compile(assert(wk.read("tests/hardening/shader.frag")), { chip = "gfx1100" }))
  add_keys("reflection ", assert(shader:reflect()))
end

local function add_flags(prefix, command)
  for _, option in ipairs(command._options) do
    for _, alias in ipairs(option._aliases) do add(prefix, alias) end
  end
  for _, below in ipairs(command._commands) do add_flags(prefix .. " " .. below._name, below) end
end

local module = assert(wk.read("examples/saxpy.ll"))
local program = assert(wk.compile(module, { chip = "gfx1100" }))
add_c_declarations()
add_lua(module, program)
add_annotated_fields(module)
add_passes("gcn", "gfx1100")
add_passes("r600", "cypress")
add_figures(program)
add_flags("flag", require "wavekiln.commands.main".make_parser())
for _, chip in ipairs(wk.chips()) do add("chip", chip.name) end

local lines = {}
for name in pairs(names) do lines[#lines + 1] = name end
table.sort(lines)
print(table.concat(lines, "\n"))
