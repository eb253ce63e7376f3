-- The tuner's report.
local html = require "wavekiln.html"

local WORST_SHOWN, MOST_FRONT_ROWS, BAR_WIDTH = 2, 30, 160

local number = html.number

local function change(ratio) return ratio == 1 and "0%" or ("%+.1f%%"):format(100 * (ratio - 1)) end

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

-- Starts a chart that holds the trials, and returns the function that places one.
local function start_chart(page, trials, x_name, x_of, y_name, y_of)
  local xs, ys = {}, {}
  for i, trial in ipairs(trials) do xs[i], ys[i] = x_of(trial), y_of(trial) end
  local place = page:start_chart(x_name, xs, y_name, ys)
  return function(trial) return place(x_of(trial), y_of(trial)) end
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
  local page = html.page("Tuning " .. title)
  add_summary(page, strategy, ranking)
  add_progress(page, ranking)
  add_front(page, ranking)
  add_effects(page, ranking)
  add_problems(page, ranking)
  return page:text()
end
