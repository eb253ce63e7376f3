-- Saved statistics, and how a later survey differs from them. See docs/shaders.md.
local common = require "wavekiln.commands.common"
local core = require "wavekiln.core"
local formats = require "wavekiln.commands.formats"
local json = require "dkjson"
local wk = require "wavekiln"

local baseline = {}

local FORMAT, VERSION = "wavekiln-baseline", 1

-- Always compared, and then those that are compared where a threshold names them.
local main_metrics = { "instructions", "code_bytes", "vgprs", "sgprs", "vgpr_spills", "sgpr_spills",
  "scratch_bytes", "lds_bytes", "waves" }
local other_metrics = { "vector_alu", "scalar_alu", "vector_memory", "scalar_memory", "local_memory",
  "branches",
  "transcendentals", "images", "exports", "dual_issues", "waits", "nops", "alu_groups", "slot_use", "clauses",
  "cf_stack_entries" }
local more_is_better = { waves = true, dual_issues = true, slot_use = true }
local counted = { "new", "vanished", "failing" }

local function joined(...)
  local all = {}
  for _, list in ipairs { ... } do table.move(list, 1, #list, #all + 1, all) end
  return all
end

local all_metrics = joined(main_metrics, other_metrics)

local function list_of(records, columns) return (formats.json(records, columns):gsub("\n$", "")) end

--- The text of a baseline file. Its list of chips is empty if each module named its own.
function baseline.text(result, chips)
  return ('{"format": "%s", "version": %d, "compiler": "%s", "chips": %s,\n"shaders": %s,\n"failures": %s}\n')
    :format(FORMAT, VERSION, wk.version, json.encode(chips[1] and chips or {}),
      list_of(result.records, joined({ "file", "chip", "kernel" }, all_metrics)),
      list_of(result.failures, { "file", "chip", "error" }))
end

local function all_have(list, type_name, names)
  if type(list) ~= "table" then return false end
  for _, record in ipairs(list) do
    for _, name in ipairs(names) do
      if type(record) ~= "table" or type(record[name]) ~= type_name then return false end
    end
  end
  return true
end

--- Gives `{ records, failures, chips }`.
function baseline.read(path)
  local decoded, saved = pcall(json.decode, common.read_file(path))
  common.need(decoded and type(saved) == "table" and saved.format == FORMAT,
    path .. ": this is not a baseline that `wavekiln stats --save` wrote")
  common.need(saved.version == VERSION, ("%s: the baseline has format version %s, and only %d can be read")
    :format(path, tostring(saved.version), VERSION))
  common.need(all_have(saved.shaders, "string", { "file", "chip", "kernel" })
    and all_have(saved.shaders, "number", main_metrics) and all_have(saved.failures, "string", { "file" })
    and pcall(table.concat, saved.chips), path .. ": the baseline is damaged")
  return { records = saved.shaders, failures = saved.failures, chips = saved.chips }
end

local function threshold_names()
  local names = joined(all_metrics, counted)
  for _, metric in ipairs(all_metrics) do names[#names + 1] = "total." .. metric end
  return names
end

--- From a list of NAME=AMOUNT and NAME=AMOUNT%, a table by name of `{ amount, percent }`, where either may
--- be missing.
function baseline.thresholds(texts)
  local thresholds = {}
  for _, text in ipairs(texts) do
    local name, amount, sign = text:match("^([^=]+)=(%d*%.?%d+)(%%?)$")
    if not name then common.usage_error(("--threshold needs NAME=N or NAME=N%%, not '%s'"):format(text)) end
    local nearest = core.nearest(name, table.unpack(threshold_names()))
    if nearest ~= name then
      common.usage_error(("there is no threshold '%s'; did you mean '%s'?"):format(name, nearest))
    end
    thresholds[name] = thresholds[name] or {}
    thresholds[name][sign == "%" and "percent" or "amount"] = tonumber(amount)
  end
  thresholds.failing = thresholds.failing or { amount = 0 }
  return thresholds
end

-- Given both an amount and a percentage, a change must pass both.
local function is_past(threshold, worsening, base)
  return threshold ~= nil and worsening > (threshold.amount or 0)
    and 100 * worsening > (threshold.percent or 0) * base
end

local function change_of(metric, before, after, threshold)
  local worsening = more_is_better[metric] and before - after or after - before
  return { change = worsening > 0 and "hurt" or worsening < 0 and "helped" or "same", metric = metric,
    before = before, after = after, gate = is_past(threshold, worsening, before) and "fails" or nil,
    percent = before ~= 0 and math.floor(1000 * (after - before) / before + 0.5) / 10 or nil }
end

local function unit_of(record) return record.file .. "\0" .. tostring(record.chip) end
local function key_of(record) return unit_of(record) .. "\0" .. record.kernel end

local function index(records, key)
  local by_key = {}
  for _, record in ipairs(records) do by_key[key(record)] = record end
  return by_key
end

local Comparison = {}
Comparison.__index = Comparison

function Comparison:add(shader, change)
  change.file, change.chip, change.kernel = shader.file, shader.chip, shader.kernel
  table.insert(self.by_kind[change.change], change)
end

function Comparison:compare_shader(old, new)
  local found = {}
  for _, metric in ipairs(self.metrics) do
    common.need(type(old[metric]) == "number", ("the baseline has no '%s'; save it again"):format(metric))
    local change = change_of(metric, old[metric], new[metric], self.thresholds[metric])
    local total = self.totals[metric]
    total.before, total.after = total.before + change.before, total.after + change.after
    if change.change ~= "same" then self:add(new, change) end
    found[change.change] = true
  end
  local verdict = found.hurt and (found.helped and "mixed" or "hurt") or found.helped and "helped" or "same"
  self.counts[verdict], self.compared = self.counts[verdict] + 1, self.compared + 1
end

-- A file that fails now is not also vanished, and one that failed before is fixed rather than new.
function Comparison:match(saved, result, chips)
  local old, new = index(saved.records, key_of), index(result.records, key_of)
  local failed, failing = index(saved.failures, unit_of), index(result.failures, unit_of)
  for _, record in ipairs(result.records) do
    if old[key_of(record)] then
      self:compare_shader(old[key_of(record)], record)
    else
      self:add(record, { change = failed[unit_of(record)] and "fixed" or "new" })
    end
  end
  local is_surveyed = index(chips, tostring)
  for _, record in ipairs(saved.records) do
    local is_failing = failing[unit_of(record)] or failing[unit_of { file = record.file }]
    if (is_surveyed[record.chip] or not chips[1]) and not new[key_of(record)] and not is_failing then
      self:add(record, { change = "vanished" })
    end
  end
  for _, failure in ipairs(result.failures) do
    if not failed[unit_of(failure)] then self:add(failure, { change = "failing" }) end
  end
end

function Comparison:conclude(baseline_size)
  for _, kind in ipairs(counted) do
    local is_too_many = is_past(self.thresholds[kind], #self.by_kind[kind], baseline_size)
    for _, change in ipairs(self.by_kind[kind]) do change.gate = is_too_many and "fails" or nil end
  end
  for _, metric in ipairs(self.metrics) do
    local total = self.totals[metric]
    local change = change_of(metric, total.before, total.after, self.thresholds["total." .. metric])
    if change.change ~= "same" then table.insert(self.by_kind.total, change) end
    change.change = "total"
  end
  for _, kind in ipairs(self.kinds) do
    self.changes = joined(self.changes, self.by_kind[kind])
    self.counts[kind] = self.counts[kind] or #self.by_kind[kind]
  end
  for _, change in ipairs(self.changes) do self.offences = self.offences + (change.gate and 1 or 0) end
end

function Comparison:summary()
  local parts = {}
  for _, kind in ipairs { "helped", "hurt", "mixed", "same", "fixed", "new", "vanished", "failing" } do
    parts[#parts + 1] = self.counts[kind] > 0 and ("%d %s"):format(self.counts[kind], kind) or nil
  end
  return ("%d compared with the baseline: %s"):format(self.compared, table.concat(parts, ", "))
end

baseline.columns = { "change", "file", "chip", "kernel", "metric", "before", "after", "percent", "gate" }

--- The result has `changes`, which are records with those columns, how many of them are `offences` against
--- the thresholds, and how many shaders were `compared`.
function baseline.compare(saved, result, chips, thresholds)
  local self = setmetatable({ thresholds = thresholds, metrics = joined(main_metrics), totals = {},
    by_kind = {},
    kinds = { "helped", "hurt", "fixed", "new", "vanished", "failing", "total" }, changes = {}, offences = 0,
    compared = 0, counts = { helped = 0, hurt = 0, mixed = 0, same = 0 } }, Comparison)
  for _, metric in ipairs(other_metrics) do
    if thresholds[metric] or thresholds["total." .. metric] then table.insert(self.metrics, metric) end
  end
  for _, metric in ipairs(self.metrics) do self.totals[metric] = { before = 0, after = 0 } end
  for _, kind in ipairs(self.kinds) do self.by_kind[kind] = {} end
  self:match(saved, result, chips)
  self:conclude(#saved.records)
  return self
end

return baseline
