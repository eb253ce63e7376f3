-- Usage: wavekiln man_page.lua OUT
-- Writes wavekiln(1) from the parser of the command line, so that it says what `--help` says.
local parser = require "wavekiln.commands.main".make_parser()

local function escape(text)
  return (text:gsub("\\", "\\e"):gsub("%-", "\\-"):gsub("%s+", " "):gsub("^ ", "")
    :gsub("`(.-)`", "\\fB%1\\fR"):gsub("^[.']", "\\&%0"))
end

local lines = {}
local function add(...) lines[#lines + 1] = table.concat { ... } end

local function add_entry(label, description)
  add(".TP\n\\fB", escape(label):gsub("<(.-)>", "\\fI%1\\fB"), "\\fR\n", escape(description))
end

local function add_elements(command)
  for _, elements in ipairs { command._arguments, command._options } do
    for _, element in ipairs(elements) do
      if not element._hidden and (command == parser or element._name ~= "-h") then
        add_entry(table.concat(element:_get_label_lines(), " "), element:_get_description())
      end
    end
  end
end

local function add_commands(parent)
  for _, command in ipairs(parent._commands) do
    add(".SS ", escape(command:_get_fullname()))
    add(escape(command._description), "\n.PP\n", escape(command:get_usage()))
    add_elements(command)
    add_commands(command)
  end
end

add('.TH WAVEKILN 1 "" "Wavekiln ', require "wavekiln".version, '"\n.nh\n.ad l')
add(".SH NAME\nwavekiln \\- ", escape(parser._description:gsub("^%u", string.lower):gsub("%.$", "")))
add(".SH SYNOPSIS")
for form in parser:get_usage():gmatch("wavekiln[^\n]*") do add(escape(form), "\n.br") end
add(".SH DESCRIPTION\n", escape [[A script runs as under `lua5.4`, with `arg` set and `require "wavekiln"`
  ready. The commands do the usual jobs without a script. Each has `--help`.]])
add(".SH OPTIONS")
add_elements(parser)
add(".SH COMMANDS")
add_commands(parser)
add(".SH EXIT STATUS")
add_entry("0", "Success.")
add_entry("1", "A failed job, or an error that a script did not catch.")
add_entry("2", "Wrong usage, which includes an unknown chip or compile option.")
add(".SH SEE ALSO\n", escape "The manual, in `share/doc/wavekiln` under the installation's prefix.")

assert(require "wavekiln.host".write_file(arg[1], table.concat(lines, "\n") .. "\n"))
