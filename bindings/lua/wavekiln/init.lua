-- The public Lua API. Bad input gives nil and a message; misuse raises an error.
local abi = require "wavekiln.abi"
local check = require "wavekiln.check"
local core = require "wavekiln.core"
local launch = require "wavekiln.launch"
local options = require "wavekiln.options"

local wk = {
  ---@type string
  version = core.version,
  buffer = launch.buffer,
  shared = launch.shared,
  image = launch.image,
  sampler = launch.sampler,
  conventions = abi.conventions,
  split = abi.split,
  environments = abi.environments,
}

---Input, ready to compile any number of times. A `<close>` variable frees it before the collector would.
---@class wavekiln.Module
local Module = core.Module

---A code object. A `<close>` variable frees it before the collector would.
---@class wavekiln.Program
local Program = core.Program

local function check_module(value) return check.type(value, "wavekiln.Module", "the module") end
local function check_program(value) return check.type(value, "wavekiln.Program", "the program") end

local function check_name(name)
  return name and check.type(name, "string", "the name")
end

---Makes a module of LLVM text or bitcode, or of Wavekiln's IR text.
---@param bytes string
---@param name? string what error messages call it
---@return wavekiln.Module? module
---@return string? error
function wk.parse(bytes, name)
  return check.result(core.parse(check.type(bytes, "string", "the input"), check_name(name)))
end

-- By module: what the compiler of its source warned of.
local source_warnings = setmetatable({}, { __mode = "k" })

-- Stops just past the limit, so that an endless or huge file is refused without being read.
local function read_input(file)
  local pieces, left = {}, core.limits().input_mib << 20
  while left >= 0 do
    local piece, problem = file:read(math.min(left + 1, 1 << 16))
    if problem then return nil, problem end
    if not piece then return #pieces == 1 and pieces[1] or table.concat(pieces) end
    pieces[#pieces + 1], left = piece, left - #piece
  end
  return nil, ("the input is larger than %d MiB (the limit 'input_mib')"):format(core.limits().input_mib)
end

---Makes a module of a file, as `wk.parse` does of a string. GLSL and HLSL go through glslc first, and
---OpenCL C through clang.
---@param path string
---@param given? wavekiln.ReadOptions for those three languages
---@return wavekiln.Module? module
---@return string? error
function wk.read(path, given)
  local sources = require "wavekiln.sources"
  given = sources.check_options(given == nil and {} or given)
  local file <close>, open_error = io.open(check.type(path, "string", "the path"), "rb")
  if not file then return nil, open_error end
  local bytes, read_error = read_input(file)
  if not bytes then return nil, path .. ": " .. read_error end
  local translated, remarks = sources.translate(path, bytes, given)
  if not translated then return nil, remarks end
  local module, problem = wk.parse(translated, path)
  if not module then return nil, problem end
  source_warnings[module] = remarks ~= "" and remarks or nil
  return module
end

---Writes a file, which appears whole or not at all.
---@param path string
---@param bytes string
---@return true? ok
---@return string? error
function wk.write(path, bytes)
  if check.type(path, "string", "the path"):find("%z") then check.misuse("a path cannot hold a zero byte") end
  local written, problem = core.write_file(path, check.type(bytes, "string", "what is written"))
  return check.result(written, problem)
end

---@class wavekiln.Limits
---@field input_mib? integer
---@field memory_mib? integer
---@field time_ms? integer
---@field llvm_memory_mib? integer
---@field llvm_time_ms? integer

---Changes limits on the calls of this Lua state, and gives those that held before. 0 is a limit's default.
---@param changes? wavekiln.Limits
---@return wavekiln.Limits before
function wk.limits(changes)
  local before = core.limits()
  changes = changes == nil and {} or changes
  check.fields(changes, check.sorted_keys(before, "the limits"), "the limits")
  for name, value in pairs(changes) do check.integer(value, 0, 0x7fffffff, name) end
  for name, value in pairs(changes) do check.result(core.set_limit(name, value)) end
  return before
end

---Compiles a module, which is not changed.
---@param module wavekiln.Module
---@param given? wavekiln.Options
---@return wavekiln.Program? program
---@return string? error
function wk.compile(module, given)
  return options.call(core.compile, check_module(module), given)
end

---Makes a program of a code object from any compiler.
---@param bytes string
---@param name? string what error messages call it
---@return wavekiln.Program? program
---@return string? error
function wk.load(bytes, name)
  return check.result(core.load(check.type(bytes, "string", "the object"), check_name(name)))
end

---Makes a relocatable program of a listing, in the syntax of `program:asm()` and llvm-mc.
---@param text string
---@param name? string what error messages call it
---@param chip? string needed if the listing does not name its target
---@return wavekiln.Program? program
---@return string? error
function wk.assemble(text, name, chip)
  return check.result(core.assemble(check.type(text, "string", "the listing"), check_name(name),
    chip and check.type(chip, "string", "the chip")))
end

---Joins relocatable programs, or the bytes of relocatable objects, into a loadable program.
---@param parts (wavekiln.Program|string)[]
---@return wavekiln.Program? program
---@return string? error
function wk.link(parts)
  local objects = {}
  for i = 1, #check.type(parts, "table", "what is linked") do
    local part = parts[i]
    objects[i] = type(part) == "string" and part or check.type(part, "wavekiln.Program", "part " .. i):bytes()
  end
  return check.result(core.link(objects))
end

---@class wavekiln.Chip
---@field name string
---@field generation string
---@field wave32 boolean
---@field wave64 boolean
---@field native boolean false if only the llvm engine compiles for it

---Lists the chips.
---@return wavekiln.Chip[]
function wk.chips()
  return core.chips()
end

---Makes a pipeline value, whose methods give changed copies.
---@param source "minimal"|"default"|"thorough"|string|wavekiln.Step[] a built-in, or steps in order
---@param chip? string one of the back end that it is for; by default a GCN chip
---@return wavekiln.Pipeline
function wk.pipeline(source, chip)
  return require "wavekiln.pipeline".new(source, chip)
end

---@class wavekiln.Pass
---@field name string
---@field description? string
---@field stage? "generic"|"machine"|"inspect" by default "generic"
---@field run fun(f: wavekiln.Function) called for each function
local Pass = { __name = "wavekiln.Pass" }

---Makes a pass that a pipeline can have as a step.
---@param given wavekiln.Pass
---@return wavekiln.Pass
function wk.pass(given)
  check.fields(given, { "name", "description", "stage", "run" }, "a pass")
  local stage = check.type(given.stage or "generic", "string", "a pass's stage")
  local nearest = core.nearest(stage, "generic", "machine", "inspect")
  if stage ~= nearest then check.misuse("unknown stage '%s'; did you mean '%s'?", stage, nearest) end
  return setmetatable({
    name = check.type(given.name, "string", "a pass's name"),
    description = check.type(given.description or "", "string", "a pass's description"),
    stage = stage,
    run = check.type(given.run, "function", "a pass's run"),
  }, Pass)
end

---@class wavekiln.Blame
---@field pass? string nil if the result is wrong with only the steps that correct code needs
---@field index? integer of the step in the pipeline
---@field reason string

---Finds the first pass that changes what a kernel computes. The launch's buffers are not changed.
---@param module wavekiln.Module
---@param kernel string
---@param run wavekiln.Launch
---@param given wavekiln.Options
---@param same? fun(expected: string, got: string, argument: integer): boolean allows small differences
---@return wavekiln.Blame|false|nil blame false if the compiled kernel gives the interpreter's result
---@return string? error
function wk.blame(module, kernel, run, given, same)
  return require "wavekiln.blame"(check_module(module), kernel, run, given, same)
end

---@class wavekiln.PassOption
---@field name string
---@field description string
---@field type "boolean"|"integer"|"choice"
---@field default boolean|integer|string
---@field min? integer
---@field max? integer
---@field choices? string[]

---@class wavekiln.PassDescription
---@field name string
---@field description string
---@field whole_module boolean
---@field needs string[]
---@field refuses string[]
---@field gives string[]
---@field breaks string[]
---@field options wavekiln.PassOption[]

---Lists the passes of a chip's back end, in the order in which the built-in pipelines first run them.
---@param chip? string by default a GCN chip
---@return wavekiln.PassDescription[]? passes
---@return string? error
function wk.passes(chip)
  return options.call(core.passes, nil, { chip = chip })
end

---Searches for the options, and the script's own parameters, that give the best program.
---@param source wavekiln.Module|fun(point: table): wavekiln.Module
---@param settings? wavekiln.TuneSettings
---@return wavekiln.TuneResult? result
---@return string? error
function wk.tune(source, settings)
  return require "wavekiln.tune"(source, settings)
end

---The module in Wavekiln's IR text, which `wk.parse` reads back.
---@return string? text
---@return string? error
function Module:ir()
  return check.result(core.module_ir(check_module(self)))
end

---What glslc or clang warned of, in their words.
---@return string[] warnings
function Module:warnings()
  return { source_warnings[check_module(self)] }
end

---A new module: this one after the options' pipeline, which must leave generic code with no ABI.
---@param given wavekiln.Options
---@return wavekiln.Module? module
---@return string? error
function Module:transform(given)
  return options.call(core.transform, check_module(self), given)
end

---Runs a kernel's IR on the interpreter.
---@param kernel string
---@param given wavekiln.Launch
---@return true? ok
---@return string? error
function Module:interpret(kernel, given)
  return check.result(
    core.interpret(check_module(self), check.type(kernel, "string", "the kernel"), launch.prepare(given)))
end

---The ELF code object.
---@return string
function Program:bytes()
  return core.program_bytes(check_program(self))
end

---How to launch an entry point that was compiled from SPIR-V. docs/bindings.md has the fields.
---@param entry? string needed if there are several
---@return wavekiln.Reflection? reflection
---@return string? error
function Program:reflect(entry)
  return check.result(core.program_reflect(check_program(self), check_name(entry)))
end

---The instructions of a function, with no object around them.
---@param name? string needed if there are several entries
---@return string? code
---@return string? error
function Program:code(name)
  return check.result(core.program_code(check_program(self), check_name(name)))
end

---A complete listing, in llvm-mc's syntax.
---@return string? listing
---@return string? error
function Program:asm()
  return check.result(core.program_asm(check_program(self)))
end

---What the compile warned of, as "file: cause".
---@return string[] warnings
function Program:warnings()
  return core.program_warnings(check_program(self))
end

---The names of the kernels.
---@return string[]? names
---@return string? error
function Program:kernels()
  return check.result(core.program_kernels(check_program(self)))
end

---Static figures of a kernel or another function: instructions, code_bytes, vgprs, sgprs, waves and more.
---@param name string
---@return wavekiln.Stats? stats
---@return string? error
function Program:stats(name)
  return check.result(core.program_stats(check_program(self), check.type(name, "string", "the name")))
end

---The name of the chip that the program is for.
---@return string? chip
---@return string? error
function Program:chip()
  return check.result(core.program_chip(check_program(self)))
end

---What holds a function's occupancy down, and how much less of it would gain a wave. `limit` names those of
---vgprs, sgprs and lds that do, joined by "+", or is "none".
---@param name string
---@return wavekiln.Occupancy? occupancy
---@return string? error
function Program:occupancy(name)
  local occupancy, problem =
    check.result(core.program_occupancy(check_program(self), check.type(name, "string", "the name")))
  if not occupancy then return nil, problem end
  local limits = {}
  for _, resource in ipairs(occupancy.waves < occupancy.max_waves and { "vgprs", "sgprs", "lds" } or {}) do
    limits[#limits + 1] = occupancy["waves_by_" .. resource] == occupancy.waves and resource or nil
  end
  occupancy.limit = limits[1] and table.concat(limits, "+") or "none"
  return occupancy
end

---The last four are known only with the compile option `["write-stream.annotate"] = true`.
---@class wavekiln.ListedInstruction
---@field text string
---@field offset integer in bytes from the function's first
---@field target? integer the offset that a branch goes to
---@field falls_through boolean
---@field file? string
---@field line? integer
---@field live_vgprs? integer
---@field live_sgprs? integer

---A function's instructions, one by one. Not for the R600 family.
---@param name string
---@return wavekiln.ListedInstruction[]? instructions
---@return string? error
function Program:instructions(name)
  return check.result(core.program_instructions(check_program(self), check.type(name, "string", "the name")))
end

---Runs a kernel on the simulator. Buffers and images are changed in place.
---@param kernel string
---@param given wavekiln.Launch
---@return wavekiln.Counters? counters
---@return string? error
function Program:run(kernel, given)
  return check.result(
    core.run(check_program(self), check.type(kernel, "string", "the kernel"), launch.prepare(given)))
end

---Runs a SPIR-V shader on the simulator, as an engine would launch it. Buffers are changed in place.
---@param job wavekiln.ShadeJob
---@return wavekiln.Shaded? result
---@return string? error
function Program:shade(job)
  return require "wavekiln.shade"(check_program(self), job)
end

return wk
