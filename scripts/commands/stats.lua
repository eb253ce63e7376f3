local baseline = require "wavekiln.commands.baseline"
local common = require "wavekiln.commands.common"
local formats = require "wavekiln.commands.formats"
local survey = require "wavekiln.commands.survey"

local stats = { summary = "Show the statistics of shaders and kernels, or compare them with a baseline." }

local MOST_JOBS = 1024

local function job_count(text)
  local count = math.tointeger(tonumber(text))
  if count and count >= 1 and count <= MOST_JOBS then return count end
  return nil, ("--jobs needs a number from 1 to %d, not '%s'"):format(MOST_JOBS, text)
end

local function seconds(text)
  if (tonumber(text) or 0) > 0 then return tonumber(text) end
  return nil, ("--timeout needs a number above 0, not '%s'"):format(text)
end

function stats.describe(command)
  command:argument("file", common.INPUTS .. " A folder stands for those in it and below it."):args("+")
  common.describe_compile_options(command, "several chips")
  command:option("--format", "table, json, csv, or rga for CSV with the columns of Radeon GPU Analyzer. " ..
    "A table has the main figures only.", "table"):choices { "table", "json", "csv",
      "rga" }:argname("<format>")
  command:option("-o --output", "Where to write; by default the standard output.", "-"):argname("<out>")
    :show_default(false)
  command:option("--save", "Also write a baseline to compare with later."):argname("<baseline.json>")
  command:option("--baseline", "Show what has changed since this was saved. Its chips are the default.")
    :argname("<baseline.json>")
  command:option("--threshold", "Fail if things get worse by more than this, as in vgprs=0, " ..
    "instructions=5%, total.code_bytes=1%, new=0 or vanished=0. The default is failing=0 alone.")
    :argname("<name=limit>"):count("*")
  command:option("-j --jobs", "Worker processes; by default one for each core."):convert(job_count)
  command:option("--timeout", "The most seconds for one file on one chip.", "300"):convert(seconds)
    :argname("<seconds>")
end

local first_columns = {
  "file", "kernel", "instructions", "code_bytes", "vgprs", "sgprs", "scratch_bytes", "lds_bytes", "waves",
}

local table_columns = { "file", "chip", "kernel", "instructions", "code_bytes", "vgprs", "sgprs", "spills",
  "scratch_bytes", "lds_bytes", "valu", "salu", "vmem", "smem", "waves", "limit", "next_wave" }

-- Scripts may count columns, so those that came first stay first.
local older_columns = { "alu_groups", "branches", "cf_stack_entries", "clauses", "dual_issues",
  "local_memory",
  "nops", "scalar_alu", "scalar_memory", "sgpr_spills", "slot_use", "vector_alu", "vector_memory",
  "vgpr_spills",
  "waits", "wave_size" }

local function all_columns(record)
  local columns, is_placed, others = { table.unpack(first_columns) }, {}, {}
  table.move(older_columns, 1, #older_columns, #columns + 1, columns)
  for _, name in ipairs(columns) do is_placed[name] = true end
  for name in pairs(record or {}) do
    if not is_placed[name] then others[#others + 1] = name end
  end
  table.sort(others)
  return table.move(others, 1, #others, #columns + 1, columns)
end

local function in_brief(record)
  return setmetatable({ spills = record.vgpr_spills + record.sgpr_spills, valu = record.vector_alu,
    salu = record.scalar_alu, vmem = record.vector_memory, smem = record.scalar_memory,
    next_wave = common.next_wave(record) }, { __index = record })
end

local function show_statistics(records, format)
  if format ~= "table" then return formats[format](records, all_columns(records[1])) end
  local rows = {}
  for i, record in ipairs(records) do rows[i] = in_brief(record) end
  return formats.table(rows, table_columns)
end

local function chips_of(given, options, saved)
  local chips, is_listed = {}, {}
  for name in table.concat(given.chips, ","):gmatch("[^,]+") do
    if not is_listed[name] then chips[#chips + 1], is_listed[name] = name, true end
  end
  if chips[1] then return chips end
  return not options.chip and saved and saved.chips[1] and saved.chips or { options.chip or false }
end

-- The same message for each chip is shown once.
local function complain(result, chip_count)
  local messages, chips = {}, {}
  for _, failure in ipairs(result.failures) do
    if not chips[failure.error] then messages[#messages + 1], chips[failure.error] = failure.error, {} end
    table.insert(chips[failure.error], failure.chip or "")
  end
  common.warn(result.warnings)
  for _, message in ipairs(messages) do
    local where = #chips[message] < chip_count and table.concat(chips[message], ", ") .. ": " or ""
    io.stderr:write("wavekiln: ", where, message, "\n")
  end
end

local function gate(given, comparison, saved)
  local is_table = given.format == "table"
  local text = (comparison.changes[1] or not is_table)
    and formats[given.format](comparison.changes, baseline.columns) or ""
  common.write(given.output, is_table and text .. comparison:summary() .. "\n" or text)
  common.need(comparison.offences == 0, ("%d of the changes %s past a threshold"):format(comparison.offences,
    comparison.offences == 1 and "is" or "are"))
  -- Or a gate that runs in the wrong folder would always pass.
  common.need(comparison.compared > 0 or not saved.records[1],
    given.baseline .. ": none of its shaders was compiled; are the paths and the chips spelled as they were?")
end

function stats.run(given)
  if given.threshold[1] and not given.baseline then common.usage_error("--threshold needs --baseline") end
  if given.baseline and given.format == "rga" then common.usage_error("a comparison has no format rga") end
  local thresholds = baseline.thresholds(given.threshold)
  local saved = given.baseline and baseline.read(given.baseline)
  local options = common.compile_options(given)
  local chips = chips_of(given, options, saved)
  for _, chip in ipairs(chips) do common.check_chip(chip) end
  local result = survey.run(given.file, { chips = chips, options = options,
    reading = common.read_options(given),
    jobs = given.jobs, timeout = given.timeout })
  complain(result, #chips)
  if saved then
    gate(given, baseline.compare(saved, result, chips, thresholds), saved)
  elseif result.records[1] or not result.failures[1] then
    common.write(given.output, show_statistics(result.records, given.format))
  end
  if given.save and (result.records[1] or not result.failures[1]) then
    common.write(given.save, baseline.text(result, chips))
  end
  common.need(saved or not result.failures[1],
    ("%d compile%s failed"):format(#result.failures, result.failures[2] and "s" or ""))
end

return stats
