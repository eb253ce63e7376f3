-- The page of `wavekiln report`. Instruction I of function F has the anchor fF-I.
local common = require "wavekiln.commands.common"
local graph = require "wavekiln.commands.report_graph"
local html = require "wavekiln.html"

local STYLE = [[
body { max-width: 84rem } h3 { font-size: 1rem; margin: 1.8rem 0 .3rem } .chart { max-width: 56rem }
a { color: var(--mark); text-decoration: none } a:hover { text-decoration: underline }
.figures { display: flex; flex-wrap: wrap; gap: 0 3rem; align-items: start }
.scalar { stroke: var(--dot); stroke-width: 1.5 } .chart .peak { fill: var(--worse); font-weight: 600 }
.graph { overflow: auto; max-height: 44rem } .graph text { fill: var(--ink); font-size: 13px }
.box { fill: var(--paper); stroke: var(--dot) } .box.hot { stroke: var(--worse); stroke-width: 2 }
.edge { fill: none; stroke: var(--faint); stroke-width: 1.3 } .edge.head { fill: var(--faint); stroke: none }
.edge.loop { stroke: var(--mark) } .edge.loop.head { fill: var(--mark) }
.code table { width: 100% } .code td, pre { font: 12.5px/1.45 ui-monospace, monospace; padding-block: 0 }
.code th { position: sticky; top: 0; background: var(--paper) } .code tr { scroll-margin: 30vh }
.text { white-space: pre-wrap; tab-size: 4; width: 42% } .whole .text { width: 100% }
.place { white-space: nowrap; color: var(--faint) }
.label td { border-top: 1px solid var(--line); font-weight: 650 }
.bar { display: inline-block; height: .7em; background: var(--mark) } .hot .bar { background: var(--worse) }
tr.hot { background: #c2491d22 } tr:target { outline: 2px solid var(--mark) }
]]

local BAR_WIDTH = 60

local resources = { "instructions", "code_bytes", "vgprs", "sgprs", "vgpr_spills", "sgpr_spills",
  "scratch_bytes", "lds_bytes", "wave_size" }
local kinds = { "vector_alu", "transcendentals", "dual_issues", "scalar_alu", "vector_memory", "images",
  "exports", "scalar_memory", "local_memory", "branches", "waits", "nops", "alu_groups", "clauses" }

local function add_figures(page, heading, names, stats, shows_zeros)
  page:start_table(heading, "#")
  for _, name in ipairs(names) do
    if shows_zeros or stats[name] > 0 then
      page:add('<tr><td>%s</td><td class="number">%d</td></tr>', name, stats[name])
    end
  end
  page:add("</table>")
end

local function add_summary(page, program, name)
  local stats, occupancy = assert(program:stats(name)), assert(program:occupancy(name))
  page:add("<p>Occupancy is <strong>%d of %d</strong> waves per SIMD%s.</p>", occupancy.waves,
    occupancy.max_waves, occupancy.limit == "none" and ""
      or (", limited by %s. Another would fit with %s"):format(occupancy.limit,
        (common.next_wave(occupancy):gsub(" %-", " and -"):gsub("%-(%d+)", "%1 fewer"))))
  page:add('<div class="figures">')
  add_figures(page, "resources", resources, stats, true)
  add_figures(page, "instructions by kind", kinds, stats, false)
  page:add("</div>")
end

local function anchor(f, index) return ("f%d-%d"):format(f.number, index) end

local function place_of(inst) return inst.file and ("%s:%d"):format(inst.file:match("[^/]*$"), inst.line) end

local function add_steps(page, f, place, field, class)
  local path = { ("M%.1f %.1f"):format(place(0, f.code[1][field])) }
  for i, inst in ipairs(f.code) do
    local following = f.code[i + 1] or inst
    if following[field] ~= inst[field] or following == inst then
      path[#path + 1] = ("H%.1fV%.1f"):format(place(i, following[field]))
    end
  end
  page:add('<path class="%s" d="%s"/>', class, table.concat(path))
end

local function add_pressure(page, f)
  local peak, most_sgprs = f.code[f.peak], 0
  for _, inst in ipairs(f.code) do most_sgprs = math.max(most_sgprs, inst.live_sgprs) end
  page:add('<h3>Register pressure</h3><p>At most <strong>%d VGPRs</strong> are live, first at '
    .. '<a href="#%s">offset 0x%x%s</a>. <span class="note">Blue is VGPRs, and grey SGPRs, which peak at %d.'
    .. "</span></p>", peak.live_vgprs, anchor(f, f.peak), peak.offset,
    peak.file and ", " .. place_of(peak) or "", most_sgprs)
  local place = page:start_chart("instruction", { 0, #f.code }, "live registers",
    { 0, peak.live_vgprs * 1.1 // 1 + 1, most_sgprs })
  add_steps(page, f, place, "live_sgprs", "path scalar")
  add_steps(page, f, place, "live_vgprs", "path")
  local x, y = place(f.peak - 0.5, peak.live_vgprs)
  page:add('<a href="#%s"><circle class="ring" cx="%.1f" cy="%.1f" r="6"/>'
    .. '<text class="peak" x="%.1f" y="%.1f" text-anchor="middle">peak %d</text></a></svg>',
    anchor(f, f.peak),
    x, y, x, y - 10, peak.live_vgprs)
end

local function add_graph(page, f)
  page:add('<h3>Control flow</h3><p class="note">The branches that the wave takes; loops are blue. Code that '
    .. "runs under a mask without a branch shares its block. Counts include waits and hints.</p>")
  graph.draw(page, f.blocks, function(block)
    local count, most = block.last - block.first + 1, 0
    local label = { ("B%d"):format(block.number), count == 1 and "1 instruction" or count .. " instructions" }
    for i = block.first, block.last do most = math.max(most, f.code[i].live_vgprs or 0) end
    label[#label + 1] = f.peak and ("%d VGPRs"):format(most)
    for i = block.first, block.last do
      if f.code[i].file and not label[4] then label[4] = ("line %d"):format(f.code[i].line) end
    end
    return anchor(f, block.first), table.concat(label, " · "), f.peak and most == f.code[f.peak].live_vgprs
  end)
end

local function add_pressure_cells(page, f, live_vgprs)
  if not f.peak then return end
  page:add('<td class="number">%s</td><td class="word"><span class="bar" style="width:%.0fpx"></span></td>',
    live_vgprs or "", BAR_WIDTH * (live_vgprs or 0) / math.max(f.code[f.peak].live_vgprs, 1))
end

local function is_hot(f, live_vgprs) return f.peak and live_vgprs == f.code[f.peak].live_vgprs end

local function add_instruction(page, f, index)
  local inst = f.code[index]
  page:add('<tr id="%s" class="%s"><td class="number place">%x</td>', anchor(f, index),
    is_hot(f, inst.live_vgprs) and "hot" or "", inst.offset)
  local target = inst.target and inst.block.target
  if target then
    page:add('<td class="text">%s <a href="#%s">B%d</a></td>', inst.text:match("%S+"),
      anchor(f, target.first),
      target.number)
  else
    page:add('<td class="text">%s</td>', inst.text)
  end
  add_pressure_cells(page, f, inst.live_vgprs)
end

-- A source line stands beside the first of a run of its instructions; a dash starts a run with no line.
local function add_listing(page, f, lines_of)
  page:add('<h3>Listing</h3><div class="code">')
  if not f.files[1] then
    page:add('<p class="note">The input has no source lines; compilers record them with -g.</p>')
  end
  page:start_table("#offset", "instruction", table.unpack(f.peak
    and { "#VGPRs", "", "", f.files[1] and "source" } or {}))
  local shown
  for i, inst in ipairs(f.code) do
    if inst.block.first == i then
      page:add('<tr class="label"><td class="number">B%d</td><td colspan="5"></td></tr>', inst.block.number)
      shown = nil
    end
    add_instruction(page, f, i)
    local line = inst.file and f.files[inst.file].lines[inst.line] or false
    if line and line ~= shown then
      page:add('<td class="place" title="%s">%s</td><td class="text">%s</td>', inst.file,
        f.files[2] and place_of(inst) or inst.line,
        ((lines_of(inst.file) or {})[inst.line] or ""):match("%S.*") or "")
    elseif f.peak then
      page:add('<td class="place">%s</td><td class="text"></td>', shown and not line and "–" or "")
    end
    shown = line
    page:add("</tr>")
  end
  page:add("</table></div>")
end

-- From the first line that has code to the last, with a little around them.
local function add_source(page, f, file, lines)
  local CONTEXT = 3
  page:add('<h3>%s</h3><div class="code whole">', file.name)
  page:start_table("#line", "#instructions", "#VGPRs", "", "source")
  for number = math.max(file.first - CONTEXT, 1), math.min(file.last + CONTEXT, #lines) do
    local line = file.lines[number] or {}
    page:add('<tr class="%s"><td class="number place">%d</td><td class="number">',
      is_hot(f, line.live_vgprs) and "hot" or "", number)
    if line.count then page:add('<a href="#%s">%d</a>', anchor(f, line.first), line.count) end
    page:add("</td>")
    add_pressure_cells(page, f, line.live_vgprs)
    page:add('<td class="text">%s</td></tr>', lines[number])
  end
  page:add("</table></div>")
end

-- A list of files that is also a table by name. Each has `lines`, by number, of those that have code.
local function files_of(code)
  local files = {}
  for i, inst in ipairs(code) do
    if inst.file then
      local file = files[inst.file] or { name = inst.file, lines = {}, first = inst.line, last = inst.line }
      if not files[inst.file] then files[#files + 1], files[inst.file] = file, file end
      local line = file.lines[inst.line] or { first = i, count = 0, live_vgprs = 0 }
      line.count, line.live_vgprs = line.count + 1, math.max(line.live_vgprs, inst.live_vgprs)
      file.lines[inst.line] = line
      file.first, file.last = math.min(file.first, inst.line), math.max(file.last, inst.line)
    end
  end
  return files
end

local function add_code(page, number, code, lines_of)
  local f = { number = number, code = code, blocks = graph.blocks(code), files = files_of(code) }
  for i, inst in ipairs(code) do
    if inst.live_vgprs and (not f.peak or inst.live_vgprs > code[f.peak].live_vgprs) then f.peak = i end
  end
  if f.peak then add_pressure(page, f) end
  add_graph(page, f)
  add_listing(page, f, lines_of)
  for _, file in ipairs(f.files) do
    if lines_of(file.name) then add_source(page, f, file, lines_of(file.name)) end
  end
end

--- `lines_of(name)` gives the lines of a source file, or nil.
return function(path, program, names, lines_of)
  local page, lacks_code = html.page(("%s on %s"):format(path, assert(program:chip())), STYLE), false
  for number, name in ipairs(names[2] and names or {}) do page:add('<a href="#f%d">%s</a><br>', number,
    name) end
  for number, name in ipairs(names) do
    page:add('<h2 id="f%d">%s</h2>', number, name)
    add_summary(page, program, name)
    local code = program:instructions(name)
    if code and code[1] then add_code(page, number, code, lines_of) end
    lacks_code = lacks_code or not code
  end
  if lacks_code then page:add("<h2>Listing</h2><pre>%s</pre>", assert(program:asm())) end
  return page:text()
end
