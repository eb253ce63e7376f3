-- Conventions, split policies and environments. Each is a plain table of the fields in
-- docs/conventions.md, which the core reads afresh at every use.
local check = require "wavekiln.check"
local core = require "wavekiln.core"
local options = require "wavekiln.options"

local function class(name)
  local methods = { __name = name }
  methods.__index = methods
  return methods
end

---How a function's arguments and result find registers, and what a call preserves.
---@class wavekiln.Convention: wavekiln.ConventionFields
local Convention = class "wavekiln.Convention"

---What the hardware and the runtime give a kernel.
---@class wavekiln.Environment: wavekiln.EnvironmentFields
local Environment = class "wavekiln.Environment"

---How a value is cut into parts.
---@class wavekiln.Policy: wavekiln.PolicyFields
local Policy = class "wavekiln.Policy"

---@class wavekiln.Layout
local Layout = class "wavekiln.Layout"

---@class wavekiln.Part
---@field bits integer
---@field offset? integer by default, where the part before it ends
---@field carrier? "vgpr"|"sgpr"|"mask"|"lane"|"stack"
---@field extend? "zero"|"sign"
---@field tuple? boolean
---@field share? boolean
---@field drop? boolean

---@alias wavekiln.PolicyLike wavekiln.Policy|wavekiln.Part[]|fun(value: table): wavekiln.PolicyLike?

---@class wavekiln.FunctionDescription
---@field name? string nil at an indirect call
---@field signature string
---@field convention string LLVM's name for the declared one
---@field result string
---@field parameters string[]
---@field attributes table<string, string>
---@field variadic boolean
---@field indirect boolean
---@field defined boolean
---@field internal boolean
---@field address_taken boolean

function Layout:__tostring() return self.text end
function Convention:__tostring() return "convention " .. self.name end
function Environment:__tostring() return "environment " .. self.name end
function Policy:__tostring() return "split policy " .. (self.name or "unnamed") end

local function resolve(group, definition, meta)
  return setmetatable(check.result(core.abi_resolve(group, definition)), meta)
end

local function derive(group, base, changes, meta)
  local definition = { base = check.type(base, meta.__name, "what is derived from") }
  for key, value in pairs(check.type(changes, "table", "the changes")) do
    if key == "base" then check.misuse("derive takes its base from the left of the colon") end
    definition[key] = value
  end
  return resolve(group, definition, meta)
end

-- A misspelt name would otherwise be nil, and so silently mean the default.
local function builtins(group, what, meta, into)
  for name in pairs(core.abi_builtins(group)) do into[name] = resolve(group, name, meta) end
  return setmetatable(into, {
    __index = function(_, name)
      local nearest = core.nearest(tostring(name), table.unpack(check.sorted_keys(into, group)))
      check.misuse("unknown %s '%s'; did you mean '%s'?", what, tostring(name), nearest)
    end,
  })
end

local function layout(signature, given, convention, environment)
  local settings = options.settings(check.type(given, "table", "the options"))
  local result, message = check.result(core.layout(signature, settings, nil, convention, environment))
  if not result then return nil, message end
  return setmetatable(result, Layout)
end

-- Policies.

---@class wavekiln.Splits
local split = {}

---A policy that tries each of the given ones in turn, until one does not decline.
---@param ... wavekiln.PolicyLike
---@return wavekiln.Policy
function split.chain(...)
  local links = table.pack(...)
  for i = 1, links.n do
    if not links[i] then check.misuse("policy %d of the chain is %s", i, tostring(links[i])) end
  end
  links.n = nil
  return resolve("splits", { chain = links }, Policy)
end

---A policy that declines a value unless it meets every condition.
---@param conditions table any of type, element, kind, min_bits, max_bits, index, role and attribute
---@param policy wavekiln.PolicyLike
---@return wavekiln.Policy
function split.when(conditions, policy)
  check.type(conditions, "table", "the conditions")
  return resolve("splits", { when = conditions, chain = { split.chain(policy) } }, Policy)
end

local function choose_by(choices, condition_for)
  local keys, links = {}, {}
  for key in pairs(check.type(choices, "table", "the choices")) do
    if key ~= "default" then keys[#keys + 1] = key end
  end
  -- The exact conditions come before the general ones, whatever order the table has.
  local function rank(key) return (condition_for(key).kind and "2" or "1") .. tostring(key) end
  table.sort(keys, function(a, b) return rank(a) < rank(b) end)
  for i, key in ipairs(keys) do links[i] = split.when(condition_for(key), choices[key]) end
  links[#links + 1] = choices.default
  return split.chain(table.unpack(links))
end

local is_kind = { integer = true, pointer = true, vector = true, array = true, struct = true }

---Chooses by type in LLVM's syntax, or by "integer", "pointer", "vector", "array", "struct" or "default".
---@param choices table<string, wavekiln.PolicyLike>
---@return wavekiln.Policy
function split.by_type(choices)
  return choose_by(choices, function(key) return is_kind[key] and { kind = key } or { type = key } end)
end

---Chooses by a parameter's number from 1, or by "result" or "default".
---@param choices table<integer|string, wavekiln.PolicyLike>
---@return wavekiln.Policy
function split.by_index(choices)
  return choose_by(choices, function(key) return key == "result" and { role = key } or { index = key } end)
end

---Chooses by "inreg", "signext", "zeroext", "byref", "sret" or "default".
---@param choices table<string, wavekiln.PolicyLike>
---@return wavekiln.Policy
function split.by_attribute(choices)
  return choose_by(choices, function(key) return { attribute = key } end)
end

---A copy with some fields changed.
---@param changes wavekiln.PolicyFields
---@return wavekiln.Policy
function Policy:derive(changes)
  return derive("splits", self, changes, Policy)
end

builtins("splits", "split policy", Policy, split)

-- Conventions.

---A copy with some fields changed. `inputs` and `pinned` change entry by entry, and `false` removes.
---@param changes wavekiln.ConventionFields
---@return wavekiln.Convention
function Convention:derive(changes)
  local derived = derive("conventions", self, changes, Convention)
  derived.split = changes.split or self.split
  return derived
end

---Where the parameters and the result of an exported function go.
---@param signature string in LLVM's syntax, such as "float (<4 x i8>, i64 inreg)"
---@param given { chip: string, wave?: integer, environment?: wavekiln.Environment }
---@return wavekiln.Layout? layout
---@return string? error
function Convention:layout(signature, given)
  check.type(self, Convention.__name, "the convention")
  check.type(signature, "string", "the signature")
  return layout(signature, given, self, check.type(given, "table", "the options").environment)
end

local conventions = builtins("conventions", "convention", Convention, {})
for _, convention in pairs(conventions) do convention.split = split[convention.split] end

-- Environments.

---A copy with some fields changed. `user_sgprs`, `header` and `hidden` change entry by entry, and `false`
---removes.
---@param changes wavekiln.EnvironmentFields
---@return wavekiln.Environment
function Environment:derive(changes)
  return derive("environments", self, changes, Environment)
end

---The kernarg segment of a kernel, and its registers if it reads every input.
---@param signature string in LLVM's syntax, such as "void (ptr addrspace(1), i32)"
---@param given { chip: string, wave?: integer }
---@return wavekiln.Layout? layout
---@return string? error
function Environment:layout(signature, given)
  check.type(self, Environment.__name, "the environment")
  local is_marked = check.type(signature, "string", "the signature"):find("^%s*[%w_]+_kernel%s")
  return layout(is_marked and signature or "amdgpu_kernel " .. signature, given, nil, self)
end

return {
  ---@type wavekiln.Conventions
  conventions = conventions,
  split = split,
  ---@type wavekiln.Environments
  environments = builtins("environments", "environment", Environment, {}),
}
