-- The tuner's report: one HTML page with inline SVG and no script. All text goes through `escaped`.
local STYLE = [[
:root { color-scheme: light dark; --ink: #1c2430; --faint: #66707e; --line: #d8dde4; --paper: #fff;
  --mark: #1f66c1; --dot: #9aa6b5; --worse: #c2491d }
@media (prefers-color-scheme: dark) { :root { --ink: #e4e8ee; --faint: #9aa4b2; --line: #343c48;
  --paper: #161a20; --mark: #6aa9f4; --dot: #5d6877; --worse: #f0916a } }
body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper);
  max-width: 56rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.5rem } h2 { font-size: 1.15rem; margin: 2.2rem 0 .3rem } p { margin: .3rem 0 .8rem }
.note { color: var(--faint) }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .15rem 1.2rem .15rem 0; text-align: left; vertical-align: top }
th { color: var(--faint); font-weight: 500; border-bottom: 1px solid var(--line); overflow-wrap: normal }
.number { text-align: right; white-space: nowrap } .first td { border-top: 1px solid var(--line) }
.chosen { font-weight: 650 } .word { white-space: nowrap }
.chart { width: 100%; height: auto } .chart text { fill: var(--faint); font-size: 13px }
.grid { stroke: var(--line) } .dot { fill: var(--dot); opacity: .6 } .mark { fill: var(--mark) }
.path { fill: none; stroke: var(--mark); stroke-width: 2 } .worse { fill: var(--worse) }
.ring { fill: none; stroke: var(--worse); stroke-width: 2 }
]]

local WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 880, 320, 84, 24, 12, 48
local WORST_SHOWN, MOST_FRONT_ROWS, BAR_WIDTH = 2, 30, 160

local entities = { ["<"] = "&lt;", [">"] = "&gt;", ["&"] = "&amp;", ['"'] = "&quot;", ["'"] = "&#39;" }

local function escaped(text) return (tostring(text):gsub("[<>&\"']", entities)) end

local function number(value)
  return math.tointeger(value) and ("%d"):format(value) or ("%.4g"):format(value)
end

local function change(ratio) return ratio == 1 and "0%" or ("%+.1f%%"):format(100 * (ratio - 1)) end

local Page = {}
Page.__index = Page

--- Strings among the arguments are escaped.
function Page:add(format, ...)
  local values = table.pack(...)
  for i = 1, values.n do values[i] = type(values[i]) == "number" and values[i] or escaped(values[i]) end
  self[#self + 1] = format:format(table.unpack(values, 1, values.n))
end

-- A heading that starts with # is for numbers.
function Page:start_table(...)
  self:add("<table><tr>")
  for _, heading in ipairs { ... } do
    self:add('<th class="%s">%s</th>', heading:find("^#") and "number" or "", (heading:gsub("^#", "")))
  end
  self:add("</tr>")
end

function Page:numbers(...)
  for _, text in ipairs { ... } do self:add('<td class="number">%s</td>', text) end
end

local function describe(space, trial)
  local parts = {}
  for i, dimension in ipairs(space) do
    local value = trial.candidate[i]
    if value > 1 or dimension.is_parameter then
      parts[#parts + 1] = dimension.name .. " = " .. dimension.labels[value]
    end
  end
  return parts[1] and table.concat(parts, ", ") or "nothing set"
end

-- An axis from a round number to a round number that holds the values.
local function axis(values, from, to)
  local least, most, is_whole = math.huge, -math.huge, true
  for _, value in ipairs(values) do
    least, most, is_whole = math.min(least, value), math.max(most, value), is_whole and value % 1 == 0
  end
  local span = most > least and most - least or math.max(math.abs(most) / 10, is_whole and 1 or 1e-9)
  local unit = 10 ^ math.floor(math.log(span / 5, 10))
  local step = unit * (span / unit > 25 and 10 or span / unit > 12 and 5 or 2)
  if is_whole then step = math.max(step, 1) end
  local first, last = math.floor(least / step), math.ceil(most / step)
  if first == last then first, last = first - 1, last + 1 end
  return { step = step, first = first, last = last,
    at = function(value) return from + (to - from) * (value / step - first) / (last - first) end }
end

-- Starts a chart that holds the trials, and returns the function that places one.
local function start_chart(page, trials, x_name, x_of, y_name, y_of)
  local xs, ys = {}, {}
  for i, trial in ipairs(trials) do xs[i], ys[i] = x_of(trial), y_of(trial) end
  local x, y = axis(xs, LEFT, WIDTH - RIGHT), axis(ys, HEIGHT - BOTTOM, TOP)
  page:add('<svg class="chart" viewBox="0 0 %d %d" role="img" aria-label="%s against %s">', WIDTH, HEIGHT,
    y_name, x_name)
  for tick = y.first, y.last do
    local at = y.at(tick * y.step)
    page:add('<line class="grid" x1="%d" x2="%d" y1="%.1f" y2="%.1f"/>', LEFT, WIDTH - RIGHT, at, at)
    page:add('<text x="%d" y="%.1f" text-anchor="end">%s</text>', LEFT - 8, at + 4, number(tick * y.step))
  end
  for tick = x.first, x.last do
    page:add('<text x="%.1f" y="%d" text-anchor="middle">%s</text>', x.at(tick * x.step),
      HEIGHT - BOTTOM + 20, number(tick * x.step))
  end
  page:add('<text x="%d" y="%d" text-anchor="middle">%s</text>', (LEFT + WIDTH) // 2, HEIGHT - 6, x_name)
  page:add('<text transform="translate(14 %d) rotate(-90)" text-anchor="middle">%s</text>',
    (HEIGHT - BOTTOM) // 2, y_name)
  return function(trial) return x.at(x_of(trial)), y.at(y_of(trial)) end
end

local function plot(page, space, trials, place, class, radius)
  for _, trial in ipairs(trials) do
    local x, y = place(trial)
    page:add('<circle class="%s" cx="%.1f" cy="%.1f" r="%d"><title>%s</title></circle>', class, x, y, radius,
      ("%s: %s"):format(change(trial.score), describe(space, trial)))
  end
end

local function shown_samples(ranking)
  local shown = {}
  for _, trial in ipairs(ranking.samples) do
    if trial.score <= WORST_SHOWN then shown[#shown + 1] = trial end
  end
  return shown
end

local function joined(...)
  local all = {}
  for _, list in ipairs { ... } do table.move(list, 1, #list, #all + 1, all) end
  return all
end

local function add_summary(page, strategy, ranking)
  local best, base = ranking.best[1], ranking.baseline
  page:add("<p>The best of %d trials, by %s search, changes the objective (%s) by <strong>%s</strong>.</p>",
    ranking.count, strategy, table.concat(ranking.metrics, " and "), change(best.score))
  page:add('<p class="note">Its settings: %s.</p>', describe(ranking.space, best))
  page:start_table("metric", "#baseline", "#best", "#change")
  local listed = {}
  for _, name in ipairs(joined(ranking.metrics, ranking.axes,
    { "cycles", "executed", "instructions", "code_bytes", "vgprs", "sgprs", "scratch_bytes", "waves" })) do
    local before, after = base.metrics[name], best.metrics[name]
    if before and after and not listed[name] then
      page:add("<tr><td>%s</td>", name)
      page:numbers(number(before), number(after), before ~= 0 and change(after / before) or "")
      page:add("</tr>")
    end
    listed[name] = true
  end
  page:add("</table>")
  if base.metrics.cycles then page:add('<p class="note">Cycles are the estimates of a model.</p>') end
end

local function add_progress(page, ranking)
  local samples, steps = shown_samples(ranking), ranking.improvements
  local finish = { number = ranking.count, score = ranking.best[1].score }
  page:add('<h2>Best so far</h2><p class="note">The objective over the baseline\'s; lower is better. '
    .. "Grey dots are trials%s, up to %d times the baseline.</p>",
    ranking.stride > 1 and (" (one in %d)"):format(ranking.stride) or "", WORST_SHOWN)
  local place = start_chart(page, joined(samples, steps, { finish }), "trial",
    function(trial) return trial.number end, "objective", function(trial) return trial.score end)
  plot(page, ranking.space, samples, place, "dot", 3)
  local path = { ("M%.1f %.1f"):format(place(steps[1])) }
  for _, trial in ipairs(joined(steps, { finish })) do
    path[#path + 1] = ("H%.1fV%.1f"):format(place(trial))
  end
  page:add('<path class="path" d="%s"/>', table.concat(path))
  plot(page, ranking.space, steps, place, "mark", 4)
  page:add("</svg>")
end

local function add_front(page, ranking)
  local samples, front, axes = shown_samples(ranking), ranking.front, ranking.axes
  page:add('<h2>Pareto front</h2><p class="note">Blue dots are the trials that no other beats in %s at once. '
    .. "The ring is the baseline.</p>", table.concat(axes, " and "))
  local place = start_chart(page, joined(samples, front, { ranking.baseline }), axes[2],
    function(trial) return trial.metrics[axes[2]] end, axes[1],
    function(trial) return trial.metrics[axes[1]] end)
  plot(page, ranking.space, samples, place, "dot", 3)
  plot(page, ranking.space, front, place, "mark", 5)
  plot(page, ranking.space, { ranking.baseline }, place, "ring", 8)
  page:add("</svg>")
  local headings = {}
  for i, name in ipairs(axes) do headings[i] = "#" .. name end
  page:start_table(table.unpack(joined(headings, { "settings" })))
  for i = 1, math.min(#front, MOST_FRONT_ROWS) do
    page:add("<tr>")
    for _, name in ipairs(axes) do page:numbers(number(front[i].metrics[name])) end
    page:add("<td>%s</td></tr>", describe(ranking.space, front[i]))
  end
  page:add("</table>")
  if #front > MOST_FRONT_ROWS then page:add('<p class="note">And %d more.</p>', #front - MOST_FRONT_ROWS) end
end

local function add_bar(page, score, scale)
  local middle = BAR_WIDTH / 2
  local length = middle * math.min(math.abs(score - 1) / scale, 1)
  page:add('<td><svg width="%d" height="12"><line class="grid" x1="%.1f" x2="%.1f" y2="12"/>'
    .. '<rect class="%s" x="%.1f" y="2" width="%.1f" height="8"/></svg></td>', BAR_WIDTH, middle, middle,
    score < 1 and "mark" or "worse", score < 1 and middle - length or middle, length)
end

local function add_effects(page, ranking)
  page:add('<h2>What each parameter did</h2><p class="note">The objective of the trials with each value, '
    .. "whatever their other values. A search that learns favours good values, so the means are not a "
    .. "controlled comparison. The best trial's values are bold.</p>")
  page:start_table("parameter", "value", "#trials", "#not ok", "#mean", "#best", "")
  local scale = math.max(1 - ranking.best[1].score, 0.01)
  for i, dimension in ipairs(ranking.space) do
    local name = dimension.name
    for value, effect in ipairs(ranking.effects[i]) do
      if effect.trials > 0 then
        page:add('<tr class="%s"><td>%s</td><td class="%s">%s</td>', name ~= "" and "first" or "", name,
          ranking.best[1].candidate[i] == value and "chosen" or "", dimension.labels[value])
        page:numbers(effect.trials, effect.trials - effect.good,
          effect.best and change(effect.sum / effect.good) or "", effect.best and change(effect.best) or "")
        add_bar(page, effect.best or 1, scale)
        page:add("</tr>")
        name = ""
      end
    end
  end
  page:add("</table>")
end

local function add_problems(page, ranking)
  if not next(ranking.problems) then return end
  page:add("<h2>Trials that were not ok</h2>")
  page:start_table("status", "#trials", "the first", "its cause")
  for _, status in ipairs { "wrong", "failed", "hung", "crashed" } do
    local trial = ranking.problems[status]
    if trial then
      page:add('<tr><td class="word">%s</td><td class="number">%d</td><td>%s</td><td>%s</td></tr>',
        status, ranking.statuses[status], describe(ranking.space, trial), trial.message or "")
    end
  end
  page:add("</table>")
end

return function(title, strategy, ranking)
  local page = setmetatable({}, Page)
  page:add('<!doctype html><html lang="en"><meta charset="utf-8">'
    .. '<meta name="viewport" content="width=device-width"><title>Tuning %s</title>', title)
  page[#page + 1] = "<style>\n" .. STYLE .. "</style>"
  page:add("<h1>Tuning %s</h1>", title)
  add_summary(page, strategy, ranking)
  add_progress(page, ranking)
  add_front(page, ranking)
  add_effects(page, ranking)
  add_problems(page, ranking)
  page:add("</html>\n")
  return table.concat(page, "\n")
end
