-- Source languages. glslc turns GLSL and HLSL into SPIR-V, and clang turns OpenCL C into LLVM bitcode.
local aliases = require "wavekiln.sources_aliases"
local check = require "wavekiln.check"
local core = require "wavekiln.core"

local sources = {}

---@class wavekiln.ReadOptions
---@field language? "glsl"|"hlsl"|"opencl" by default from the file's name
---@field stage? "vert"|"frag"|"comp" of GLSL or HLSL; by default from the file's name
---@field entry? string the entry point of HLSL; by default "main"
---@field defines? table<string, string|number|boolean>|string[] by name, or a list of "NAME" and "NAME=VALUE"
---@field includes? string[] folders to search
---@field flags? string[] more words for glslc or clang
---@field chip? string what OpenCL C is built for; by default any chip with the os "amdhsa"
---@field os? "amdhsa"|"mesa3d"|"none" likewise

local field_types = { language = "string", stage = "string", entry = "string", defines = "table",
  includes = "table", flags = "table", chip = "string", os = "string" }

local choices = { language = { "glsl", "hlsl", "opencl" }, stage = { "vert", "frag", "comp" },
  os = { "amdhsa", "mesa3d", "amdpal", "none" } }

-- By extension. The reader refuses the stages that it lacks by name, which beats taking them for LLVM IR.
local stages = { vert = "vert", frag = "frag", comp = "comp", vs = "vert", ps = "frag", fs = "frag",
  cs = "comp" }
for stage in ("geom tesc tese mesh task rgen rint rahit rchit rmiss rcall"):gmatch("%S+") do
  stages[stage] = stage
end
local languages = { glsl = "glsl", hlsl = "hlsl", cl = "opencl" }

--- The language and the stage that a name such as a.frag, a.frag.hlsl or a.cl tells of; either may be nil.
function sources.kind_of(path)
  local stem, extension = path:match("([^/]*)%.([^./]*)$")
  if stages[extension] then return "glsl", stages[extension] end
  local language = languages[extension]
  return language, language and language ~= "opencl" and stages[stem:match("[._]([^._]*)$")] or nil
end

local function check_choice(name, value, known)
  local nearest = core.nearest(value, table.unpack(known))
  if nearest ~= value then check.misuse("unknown %s '%s'; did you mean '%s'?", name, value, nearest) end
end

function sources.check_options(given)
  check.fields(given, check.sorted_keys(field_types), "the options for reading")
  for name, value in pairs(given) do
    check.type(value, field_types[name], "`" .. name .. "`")
    if choices[name] then check_choice(name, value, choices[name]) end
  end
  return given
end

local function append(words, ...)
  return table.move({ ... }, 1, select("#", ...), #words + 1, words)
end

local function word(text, what)
  if check.type(text, "string", what):find("%z") then check.misuse("%s must not hold a zero byte", what) end
  return text
end

-- The compilers would take these for an option, or for a file of options.
local function as_path(path) return path:find("^[-@]") and "./" .. path or path end

-- A bare name is 1, as for C; glslc would make it empty.
local function definition(text)
  if not word(text, "a define"):match("^[^=(]*"):find("^[%a_][%w_]*$") or text:find("[\r\n]") then
    check.misuse("the define '%s' must start with a macro's name, and be one line", text)
  end
  return "-D" .. text .. (text:find("=") and "" or "=1")
end

-- A boolean is 1 or 0, so that `#if` works on it.
local function add_defines(words, defines)
  local named = {}
  for name, value in pairs(defines) do
    if math.type(name) ~= "integer" then named[name] = value end
  end
  for _, text in ipairs(defines) do append(words, definition(text)) end
  for _, name in ipairs(check.sorted_keys(named, "`defines`")) do
    local value = named[name]
    if type(value) == "boolean" then value = value and 1 or 0 end
    if type(value) ~= "number" then check.type(value, "string", ("the value of '%s'"):format(name)) end
    append(words, definition(name .. "=" .. value))
  end
end

-- `spell`, if given, changes how a path is written.
local function add_user_words(words, path, given, spell)
  spell = spell or as_path
  add_defines(words, given.defines or {})
  for _, folder in ipairs(given.includes or {}) do
    append(words, "-I", spell(word(folder, "an include path")))
  end
  for _, flag in ipairs(given.flags or {}) do append(words, word(flag, "a flag")) end
  return append(words, spell(path), "-o", "-")
end

local tools = {
  glslc = { variable = "WAVEKILN_GLSLC", names = { "glslc" }, purpose = "GLSL and HLSL need" },
  clang = { variable = "WAVEKILN_CLANG", names = { "clang-22", "clang" }, purpose = "OpenCL C needs" },
}

local NO_SUCH_FILE = 2

-- Gives the output and any warnings, or nil and a message. `words[1]` is left for the program, and `restore`
-- may put names back into its messages.
local function run(tool, path, words, input, restore)
  local chosen = os.getenv(tool.variable)
  local names = chosen and chosen ~= "" and { chosen } or tool.names
  for _, name in ipairs(names) do
    words[1] = name
    local status, output, errors = core.run_program(words, input)
    if status and restore then errors = restore(errors) end
    if status == 0 then return output, (errors:gsub("%s+$", "")) end
    if status and errors:find(path, 1, true) then return nil, (errors:gsub("%s+$", "")) end
    if status then
      return nil, (("%s: %s ended with status %d\n%s"):format(path, name, status, errors):gsub("%s+$", ""))
    end
    if errors ~= NO_SUCH_FILE then return nil, ("%s: cannot run %s"):format(path, output) end
  end
  return nil, ("%s: %s %s, which was not found; install it, or set %s to its path"):format(path, tool.purpose,
    names[1], tool.variable)
end

local function through_glslc(path, language, stage, given)
  local words = { "", "-x", language, "-g", "--target-env=vulkan1.3" }
  if stage then append(words, "-fshader-stage=" .. stage) end
  if language == "hlsl" then
    append(words, "-fauto-bind-uniforms", "-fentry-point=" .. word(given.entry or "main", "`entry`"))
  end
  local names <close> = aliases.new()
  local function spell(name) return names:of(as_path(name)) end
  if spell(path) ~= as_path(path) then
    append(words, "-I", spell(path:match("(.+)/") or path:match("^/") or "."))
  end
  add_user_words(words, path, given, spell)
  local spirv, remarks = run(tools.glslc, path, words, nil, function(text) return names:restore(text) end)
  return spirv and names:restore_in_spirv(spirv), remarks
end

-- libclc's libraries for other systems than HSA name one chip, and so are never inlined for another. Hence
-- its HSA library serves all of GCN, with a prelude for the work-item functions that it gets wrong there: it
-- takes sizes from the dispatch packet, and offsets from where Mesa puts them.
local PRELUDE = [[
#define WAVEKILN_BUILT_IN __attribute__((overloadable, always_inline, nodebug))
%s
WAVEKILN_BUILT_IN size_t get_global_id(uint axis) {
  return get_global_offset(axis) + get_local_size(axis) * get_group_id(axis) + get_local_id(axis);
}
#undef WAVEKILN_BUILT_IN
]]

local HSA_OFFSETS = [[
WAVEKILN_BUILT_IN uint get_work_dim(void) {
  __constant char *hidden = __builtin_amdgcn_implicitarg_ptr();
  return *(__constant ushort *)(hidden + 64);
}
WAVEKILN_BUILT_IN size_t get_global_offset(uint axis) {
  __constant char *hidden = __builtin_amdgcn_implicitarg_ptr();
  return axis > 2 ? 0 : *(__constant ulong *)(hidden + 40 + 8 * axis);
}]]

-- With no os, a kernel's arguments start with three sizes each of the grid in groups, the grid and a group.
local SIZE_IN_ARGUMENTS = [[
WAVEKILN_BUILT_IN size_t NAME(uint axis) {
  extern uint __NAME_0(void) __asm("llvm.r600.read.FIELD.x"), __NAME_1(void) __asm("llvm.r600.read.FIELD.y"),
      __NAME_2(void) __asm("llvm.r600.read.FIELD.z");
  return axis > 2 ? 1 : axis > 1 ? __NAME_2() : axis ? __NAME_1() : __NAME_0();
}
]]

local function size_in_arguments(name, field)
  return (SIZE_IN_ARGUMENTS:gsub("NAME", name):gsub("FIELD", field))
end

local GCN_LIBRARY = "amdgcn-amd-amdhsa"

local gcn_targets = {
  amdhsa = { triple = "amdgcn-amd-amdhsa", library = GCN_LIBRARY, prelude = PRELUDE:format(HSA_OFFSETS) },
  mesa3d = { triple = "amdgcn-mesa-mesa3d", library = GCN_LIBRARY },
  none = { triple = "amdgcn--", library = GCN_LIBRARY, prelude = PRELUDE:format(
    size_in_arguments("get_num_groups", "ngroups") .. size_in_arguments("get_local_size", "local.size")
    .. "WAVEKILN_BUILT_IN size_t get_global_size(uint a) { return get_local_size(a) * get_num_groups(a); }"
  ) },
}

local ELF_CLASS_AT, ELF_32_BITS, ELF_OS_AT, ELF_AMDHSA = 5, 1, 8, 64

-- Also gives the chip's own name. What a chip defaults to is the core's to say, and shows in the header of an
-- empty object.
local function opencl_target(given)
  if not given.chip then return gcn_targets[given.os or "amdhsa"] end
  local empty = assert(check.result(core.compile(assert(core.parse("")), { "chip", given.chip })))
  local header, chip = empty:bytes(), empty:chip()
  if header:byte(ELF_CLASS_AT) == ELF_32_BITS then
    return { triple = "r600--", library = chip .. "-r600--" }, chip
  end
  return gcn_targets[given.os or header:byte(ELF_OS_AT) == ELF_AMDHSA and "amdhsa" or "none"], chip
end

local function find_libclc(name)
  local chosen = os.getenv("WAVEKILN_LIBCLC")
  local folders = chosen and chosen ~= "" and { chosen }
    or { "/usr/lib/clc", "/usr/lib64/clc", "/usr/share/clc", "/usr/local/share/clc" }
  for _, folder in ipairs(folders) do
    local path = ("%s/%s.bc"):format(folder, name)
    if core.kind_of_path(path) == "file" then return path end
  end
  return nil, ("OpenCL C needs libclc's %s.bc, which is not in %s; install libclc, or set WAVEKILN_LIBCLC to "
    .. "its folder"):format(name, folders[1])
end

local function through_clang(path, given)
  local target, chip = opencl_target(given)
  if not target then return nil, ("%s: OpenCL C cannot be built for the os '%s'"):format(path, given.os) end
  local library, problem = find_libclc(target.library)
  if not library then return nil, path .. ": " .. problem end
  local words = { "", "-x", "cl", "--target=" .. target.triple, "-O2", "-c", "-emit-llvm", "-nogpulib",
    "-gline-tables-only", "-fdebug-compilation-dir=.", "-mllvm", "-amdgpu-internalize-symbols",
    "-Wno-linker-warnings", "-Xclang", "-mlink-builtin-bitcode", "-Xclang", library }
  if chip then append(words, "-mcpu=" .. chip) end
  if target.prelude then append(words, "-include", "/dev/stdin") end
  return run(tools.clang, path, add_user_words(words, path, given), target.prelude)
end

local compiled_starts = { ["\3\2\35\7"] = true, ["\7\35\2\3"] = true, ["BC\xc0\xde"] = true }

--- What `wk.parse` takes, for a file with these bytes, and a compiler's warnings; or nil and a message.
function sources.translate(path, bytes, given)
  local language, stage = sources.kind_of(path)
  language = given.language or language or given.stage and not path:find("%.ll$") and "glsl"
  if not language or compiled_starts[bytes:sub(1, 4)] then return bytes, "" end
  if language == "opencl" then return through_clang(path, given) end
  return through_glslc(path, language, given.stage or stage, given)
end

return sources
