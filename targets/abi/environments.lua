-- The built-in kernel environments, in the form that scripts use. docs/conventions.md has the fields.

-- Adds NAME_x, NAME_y and NAME_z, end to end from `offset`.
local function triple(fields, name, offset, size)
  for i, axis in ipairs { "x", "y", "z" } do
    fields[name .. "_" .. axis] = { offset = offset + (i - 1) * size, size = size }
  end
end

local v4 = {
  hidden_printf_buffer = { offset = 24, size = 8, only = "printf" },
  hidden_hostcall_buffer = { offset = 24, size = 8, unless = "amdgpu-no-hostcall-ptr" },
  hidden_default_queue = { offset = 32, size = 8, unless = "amdgpu-no-default-queue" },
  hidden_completion_action = { offset = 40, size = 8, unless = "amdgpu-no-completion-action" },
  hidden_multigrid_sync_arg = { offset = 48, size = 8, unless = "amdgpu-no-multigrid-sync-arg" },
}
triple(v4, "hidden_global_offset", 0, 8)

local v5 = {
  hidden_grid_dims = { offset = 64, size = 2 },
  hidden_printf_buffer = { offset = 72, size = 8, only = "printf" },
  hidden_hostcall_buffer = { offset = 80, size = 8, unless = "amdgpu-no-hostcall-ptr" },
  hidden_multigrid_sync_arg = { offset = 88, size = 8, unless = "amdgpu-no-multigrid-sync-arg" },
  hidden_heap_v1 = { offset = 96, size = 8, unless = "amdgpu-no-heap-ptr" },
  hidden_default_queue = { offset = 104, size = 8, unless = "amdgpu-no-default-queue" },
  hidden_completion_action = { offset = 112, size = 8, unless = "amdgpu-no-completion-action" },
  hidden_dynamic_lds_size = { offset = 120, size = 4, only = "dynamic_lds" },
  hidden_private_base = { offset = 192, size = 4, only = "no_aperture_registers" },
  hidden_shared_base = { offset = 196, size = 4, only = "no_aperture_registers" },
  hidden_queue_ptr = { offset = 200, size = 8, unless = "amdgpu-no-queue-ptr" },
}
triple(v5, "hidden_block_count", 0, 4)
triple(v5, "hidden_group_size", 12, 2)
triple(v5, "hidden_remainder", 18, 2)
triple(v5, "hidden_global_offset", 40, 8)

local grid = { hidden_grid_dims = { offset = 0, size = 4 } }
triple(grid, "hidden_global_offset", 4, 4)

local nine_dwords = {}
triple(nine_dwords, "hidden_block_count", 0, 4)
triple(nine_dwords, "hidden_global_size", 12, 4)
triple(nine_dwords, "hidden_group_size", 24, 4)

local hsa_sgprs = {
  dispatch_ptr = true,
  queue_ptr = true,
  kernarg_ptr = true,
  dispatch_id = true,
  flat_scratch_init = true,
}

-- The queue is where gfx7 and gfx8 find the apertures of flat addresses.
local bare_sgprs = { queue_ptr = true, kernarg_ptr = true }

return {
  hsa_v4 = {
    os = "amdhsa",
    code_object_version = 4,
    user_sgprs = hsa_sgprs,
    scratch = "preloaded",
    preload = "inreg",
    hidden = v4,
    hidden_align = 8,
    hidden_bytes = 56,
    lists_unused_hidden = true,
  },

  hsa_v5 = {
    os = "amdhsa",
    code_object_version = 5,
    user_sgprs = hsa_sgprs,
    scratch = "preloaded",
    preload = "inreg",
    hidden = v5,
    hidden_align = 8,
    hidden_bytes = 256,
  },

  hsa_v6 = { base = "hsa_v5", code_object_version = 6 },

  mesa3d = {
    os = "mesa3d",
    user_sgprs = hsa_sgprs,
    scratch = "preloaded",
    stage_scratch = "pointer",
    hidden = grid,
  },

  amdpal = {
    os = "amdpal",
    user_sgprs = bare_sgprs,
    scratch = "table",
    stage_scratch = "table",
    hidden = grid,
  },

  none = {
    os = "none",
    user_sgprs = bare_sgprs,
    scratch = "relocations",
    stage_scratch = "relocations",
    header = nine_dwords,
    hidden = grid,
  },
}
