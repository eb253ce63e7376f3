-- Finding the first pass that changes what a kernel computes.
local check = require "wavekiln.check"
local core = require "wavekiln.core"
local launch = require "wavekiln.launch"
local options = require "wavekiln.options"
local pipeline = require "wavekiln.pipeline"

local function with_pipeline(given, steps)
  local changed = {}
  for name, value in pairs(given) do changed[name] = value end
  changed.pipeline = steps
  return changed
end

local function has(list, wanted)
  for _, item in ipairs(list) do
    if item == wanted then return true end
  end
  return false
end

-- The indices of the steps whose results the interpreter can run: those on generic code, less the ABI's.
local function generic_steps(steps, chip)
  local described, indices = {}, {}
  for _, pass in ipairs(options.call(core.passes, nil, { chip = chip })) do described[pass.name] = pass end
  for i, step in ipairs(steps) do
    local pass = described[step[1]] or { needs = {}, gives = {} }
    if has(pass.gives, "machine_ops") then break end
    if not has(pass.gives, "abi") and not has(pass.needs, "abi") then indices[#indices + 1] = i end
  end
  return indices
end

local Search = {}
Search.__index = Search

-- The bytes of each argument after a run on fresh copies, or nil and the fault.
function Search:outputs(runnable, run)
  local copy = launch.copy(self.launch)
  local ran, fault = run(runnable, self.kernel, copy)
  if not ran then return nil, fault end
  local outputs = {}
  for i, argument in ipairs(copy.args) do outputs[i] = launch.contents(argument) or false end
  return outputs
end

-- What is wrong with the module or program that a pipeline gave, or nil.
function Search:problem(method, runnable, refusal)
  if not runnable then return refusal end
  local outputs, fault = self:outputs(runnable, runnable[method])
  for i, bytes in ipairs(outputs or {}) do
    if bytes ~= self.expected[i] and not (self.same and self.same(self.expected[i], bytes, i)) then
      return ("argument %d differs"):format(i)
    end
  end
  return fault
end

function Search:verdict(index, reason)
  local step = self.steps[index]
  return { index = index, pass = step and (step.name or step[1]), reason = reason }
end

function Search:on_interpreter()
  local prefix = {}
  for _, index in ipairs(generic_steps(self.steps, self.options.chip)) do
    prefix[#prefix + 1] = self.steps[index]
    local transformed = self.module:transform(with_pipeline(self.options, prefix))
    if not transformed then return nil end -- the step needs the ABI after all, or the compile will fail too
    local problem = self:problem("interpret", transformed)
    if problem then return self:verdict(index, problem) end
  end
end

-- Takes away the steps that are not needed, last first, until the result is right.
function Search:on_simulator(whole)
  local function problem_with(steps)
    return self:problem("run", options.call(core.compile, self.module, with_pipeline(self.options, steps)))
  end
  local problem = problem_with(whole)
  if not problem then return false end
  for index = #whole, 1, -1 do
    if whole:remove(index):check() then
      whole = whole:remove(index)
      if not problem_with(whole) then return self:verdict(index, problem) end
    end
  end
  return self:verdict(nil, problem)
end

return function(module, kernel, given_launch, given, same)
  local whole = pipeline.new(check.type(given, "table", "the options").pipeline or "default", given.chip)
  if next(whole.exceptions) or whole.llvm_passes then
    check.misuse("only a plain pipeline can be searched, with no LLVM stage and none for single functions")
  end
  local search = setmetatable(
    { module = module, kernel = kernel, launch = given_launch, options = given, same = same,
      steps = whole:steps() },
    Search)
  local fault
  search.expected, fault = search:outputs(module, module.interpret)
  if fault then return nil, fault end
  return search:on_interpreter() or search:on_simulator(whole)
end
