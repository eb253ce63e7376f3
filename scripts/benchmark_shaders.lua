-- Compile time and instructions of SPIR-V pipelines, beside a Vulkan driver's. See docs/performance.md.
--
-- The peer is a program that is run as `PEER -f FAMILY -n RUNS -d FOLDER PIPELINE...`, where a pipeline is
-- "x.comp.spv" or "x.vert.spv,x.frag.spv". It prints a header and then a line for each stage, with tabs
-- between the columns `pipeline` (its last path), `stage` (vs, ps or cs), `cpu_us` (on its first line) and
-- `vgprs`. It writes each stage's listing to FOLDER/NAME.STAGE.s, where NAME is that path with _ for /.
package.path = arg[0]:gsub("[^/]*$", "../?.lua;", 1) .. package.path
local common = require "wavekiln.commands.common"
local system = require "scripts.lib.system"
local wk = require "wavekiln"

local parser = require "argparse"("benchmark_shaders.lua", "Compare SPIR-V compiles with a Vulkan driver's.")
parser:argument("folder", "Has NAME.comp.spv files, and pairs of NAME.vert.spv and NAME.frag.spv.")
parser:argument("peer", "The program that measures the driver.")
parser:option("--chip", "The chip.", "gfx1030")
parser:option("--family", "The peer's name for it.", "navi21")
parser:option("--wave", "The wave size that the peer uses.", "64"):convert(math.tointeger)
parser:option("--options", "A Lua file that returns more compile options.")
parser:option("--match", "Only pipelines whose path has this Lua pattern.", "")
parser:option("--runs", "Each time is the least of this many runs.", "5"):convert(math.tointeger)
parser:option("--worst", "How many shaders to list by their extra instructions.", "10")
  :convert(math.tointeger)
parser:option("--listings", "Keep both compilers' listings in this folder.")
local given = parser:parse()

local STAGES = { comp = "cs", vert = "vs", frag = "ps" }

local function find_pipelines()
  local pipelines = {}
  local paths = system.lines { "find", given.folder, "-name", "*.comp.spv", "-o", "-name", "*.frag.spv" }
  table.sort(paths)
  for _, path in ipairs(paths) do
    local vertex = path:gsub("%.frag%.spv$", ".vert.spv")
    if path:find(given.match) and system.exists(vertex) then
      pipelines[#pipelines + 1] = vertex == path and { path } or { vertex, path }
    end
  end
  return pipelines
end

local IDLE = { "^s_wait", "^s_nop", "^s_clause", "^s_delay_alu", "^s_inst_prefetch", "^s_set_inst_prefetch" }

-- Both listings are counted alike: every instruction, and those that are not waits, no-ops or hints.
local function count(listing)
  local all, working = 0, 0
  for mnemonic in listing:gmatch("\n[ \t]+(%l[%w_]*)") do
    local is_idle = false
    for _, pattern in ipairs(IDLE) do is_idle = is_idle or mnemonic:find(pattern) ~= nil end
    if mnemonic ~= "s_code_end" then all, working = all + 1, working + (is_idle and 0 or 1) end
  end
  return { all = all, working = working }
end

local function listing_path(folder, pipeline, stage, suffix)
  return ("%s/%s.%s.%s"):format(folder, pipeline[#pipeline]:gsub("/", "_"), stage, suffix)
end

local function rows_of(output)
  local rows, header = {}, nil
  for line in output:gmatch("([^\n]*)\n") do
    local cells = {}
    for cell in line:gmatch("[^\t]+") do cells[#cells + 1] = cell end
    for i, column in ipairs(header or {}) do cells[column] = cells[i] end
    rows[#rows + 1], header = header and cells, header or cells
  end
  return rows
end

-- Gives each pipeline a `peer` table by stage, with the time in `seconds`. A driver may crash on what it
-- cannot take, and is then started again behind that pipeline.
local function run_peer(pipelines, folder)
  local next_one = 1
  while pipelines[next_one] do
    local command, by_name = { given.peer, "-f", given.family, "-n", given.runs, "-d", folder }, {}
    for i = next_one, #pipelines do
      local pipeline = pipelines[i]
      command[#command + 1], by_name[pipeline[#pipeline]] = table.concat(pipeline, ","), pipeline
    end
    local _, output = system.run("RADV_DEBUG=nonggc " .. system.quote(command))
    for _, row in ipairs(rows_of(output)) do
      local pipeline = by_name[row.pipeline]
      pipeline.peer = pipeline.peer or { seconds = tonumber(row.cpu_us) / 1e6 }
      pipeline.peer[row.stage] = count(system.read(listing_path(folder, pipeline, row.stage, "s")))
      pipeline.peer[row.stage].vgprs = tonumber(row.vgprs)
    end
    while pipelines[next_one] and pipelines[next_one].peer do next_one = next_one + 1 end
    next_one = next_one + 1
  end
end

local extra_options = given.options and dofile(given.options) or {}

local function compile(bytes, bindings)
  local options = { chip = given.chip, wave = given.wave, bindings = bindings }
  for name, value in pairs(extra_options) do options[name] = value end
  local module, problem = wk.parse(bytes)
  if not module then return nil, problem end
  return wk.compile(module, options)
end

-- The peer's targets have 8-bit channels, which take halves, unless the shader writes integers.
local function exports_for(bytes)
  local program, problem = compile(bytes)
  if not program then return nil, problem end
  local exports = {}
  for _, output in ipairs(program:reflect().outputs) do
    local format = output.type == "float" and "fp16_abgr" or "32_abgr"
    exports[#exports + 1] = { location = output.location, format = format }
  end
  return exports
end

-- As the driver does, the vertex shader is linked with the fragment shader.
local function compile_pipeline(sources, exports)
  local last = assert(compile(sources[#sources], { exports = exports, pack_varyings = true }))
  if #sources == 1 then return { last } end
  return { assert(compile(sources[1], { varyings = last:reflect().varyings })), last }
end

local function run_ours(pipeline, folder)
  local sources, result = {}, { seconds = math.huge }
  for i, path in ipairs(pipeline) do sources[i] = system.read(path) end
  local exports = exports_for(sources[#sources])
  if not (exports and compile(sources[1])) then return nil end
  local programs
  for _ = 1, given.runs do
    local started = os.clock()
    programs = compile_pipeline(sources, exports)
    result.seconds = math.min(result.seconds, os.clock() - started)
  end
  for i, program in ipairs(programs) do
    local stage, listing = STAGES[pipeline[i]:match("(%a+)%.spv$")], assert(program:asm())
    system.write(listing_path(folder, pipeline, stage, "wavekiln.s"), listing)
    result[stage] = count(listing)
    result[stage].vgprs = program:stats(program:reflect().name).vgprs
  end
  return result
end

local function measure(folder)
  local shaders, seconds, counts = {}, { ours = 0, peer = 0 }, { both = 0, refused = 0, failed = 0 }
  local taken = {}
  for _, pipeline in ipairs(find_pipelines()) do
    pipeline.ours = run_ours(pipeline, folder)
    if pipeline.ours then taken[#taken + 1] = pipeline else counts.refused = counts.refused + 1 end
  end
  run_peer(taken, folder)
  for _, pipeline in ipairs(taken) do
    local ours, peer = pipeline.ours, pipeline.peer
    local outcome = peer and "both" or "failed"
    counts[outcome] = counts[outcome] + 1
    if peer then
      seconds.ours, seconds.peer = seconds.ours + ours.seconds, seconds.peer + peer.seconds
      for _, path in ipairs(pipeline) do
        local stage = STAGES[path:match("(%a+)%.spv$")]
        shaders[#shaders + 1] =
          { name = path:sub(#given.folder + 2), stage = stage, ours = ours[stage], peer = peer[stage] }
      end
    end
  end
  return shaders, seconds, counts
end

local function show_worst(shaders)
  local function excess(shader) return shader.ours.all - shader.peer.all end
  table.sort(shaders, function(a, b)
    return excess(a) > excess(b) or excess(a) == excess(b) and a.name < b.name
  end)
  local rows = { { "shader", "instructions", "peer", "working", "peer", "vgprs", "peer" } }
  for i = 1, math.min(given.worst, #shaders) do
    local ours, peer = shaders[i].ours, shaders[i].peer
    rows[i + 1] = { shaders[i].name, ours.all, peer.all, ours.working, peer.working, ours.vgprs, peer.vgprs }
  end
  if rows[2] then print(common.columns(rows)) end
end

local function totals(shaders, stage, figure)
  local ours, peer, logarithm, n = 0, 0, 0, 0
  for _, shader in ipairs(shaders) do
    if stage == "all" or shader.stage == stage then
      ours, peer, n = ours + shader.ours[figure], peer + shader.peer[figure], n + 1
      logarithm = logarithm + math.log(shader.ours[figure] / shader.peer[figure])
    end
  end
  return n > 0 and { stage, figure == "all" and "instructions" or "without waits and hints", n, ours, peer,
    ("%.3f"):format(ours / peer), ("%.3f"):format(math.exp(logarithm / n)) } or nil
end

local function show_totals(shaders)
  local rows = { { "stage", "figure", "shaders", "total", "peer", "ratio", "geometric mean" } }
  for _, figure in ipairs { "all", "working" } do
    for _, stage in ipairs { "vs", "ps", "cs", "all" } do rows[#rows + 1] = totals(shaders, stage, figure) end
  end
  print(common.columns(rows))
end

local scratch <close> = system.temporary_folder()
if given.listings then system.make_folder(given.listings) end
local shaders, seconds, counts = measure(given.listings or scratch.path)
assert(shaders[1], "both compilers took no pipeline")
show_worst(shaders)
show_totals(shaders)
print(("%d pipelines; left out are %d that Wavekiln refuses and %d more that the peer fails on"):format(
  counts.both, counts.refused, counts.failed))
print(("Wavekiln takes %.1f ms of processor time and the peer %.1f ms: %.1f times as fast"):format(
  1000 * seconds.ours, 1000 * seconds.peer, seconds.peer / seconds.ours))
