local common = require "wavekiln.commands.common"
local wk = require "wavekiln"

local passes = { summary = "List the passes with their options, or the steps of a pipeline." }

function passes.describe(command)
  command:argument("pipeline", "Show this pipeline's steps: minimal, default or thorough."):args("?")
  command:option("--chip", "A chip of the back end to ask about; by default a GCN one.")
end

local function range(option)
  if option.type == "integer" then return ("%d..%d"):format(option.min, option.max) end
  return table.concat(option.choices or { "false", "true" }, "|")
end

local function describe_pass(pass, lines)
  lines[#lines + 1] = ("%s: %s"):format(pass.name, pass.description)
  local facts = { pass.whole_module and "works on the whole module" or nil }
  for _, relation in ipairs { "needs", "refuses", "gives", "breaks" } do
    facts[#facts + 1] = pass[relation][1] and relation .. " " .. table.concat(pass[relation], ", ")
  end
  lines[#lines + 1] = "    " .. table.concat(facts, "; ")
  for _, option in ipairs(pass.options) do
    lines[#lines + 1] = ("    %s.%s=%s (%s): %s"):format(
      pass.name, option.name, range(option), option.default, option.description)
  end
end

local function text(given)
  if given.pipeline then return (tostring(wk.pipeline(given.pipeline, given.chip)):gsub(", ", "\n")) end
  local lines = {}
  for _, pass in ipairs(assert(wk.passes(given.chip))) do describe_pass(pass, lines) end
  return table.concat(lines, "\n")
end

function passes.run(given)
  local used_rightly, result = pcall(text, given)
  if not used_rightly then common.usage_error(result) end
  common.write("-", result .. "\n")
end

return passes
