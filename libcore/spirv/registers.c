/* The part of a shader's reflection that the back end decides: its resources, and its pixel inputs. */
#include "object/internal.h"
#include "spirv/stage.h"

enum { USER_SGPRS_SHIFT = 1, USER_SGPRS_MASK = 31 << USER_SGPRS_SHIFT, PIXEL_WAVE32 = 1 << 15 };

static const char *const resource_registers[ABI_STAGE_COUNT][2] = {
    [ABI_STAGE_PS] = {"SPI_SHADER_PGM_RSRC1_PS", "SPI_SHADER_PGM_RSRC2_PS"},
    [ABI_STAGE_VS] = {"SPI_SHADER_PGM_RSRC1_VS", "SPI_SHADER_PGM_RSRC2_VS"},
    [ABI_STAGE_GS] = {"SPI_SHADER_PGM_RSRC1_GS", "SPI_SHADER_PGM_RSRC2_GS"},
    [ABI_STAGE_CS] = {"COMPUTE_PGM_RSRC1", "COMPUTE_PGM_RSRC2"},
};

static wk_field describe_registers(const object *o, const object_function *f, const spirv_shader *shader) {
  field_builder table = {.arena = &o->job->arena};
  stage_registers own = stage_pal_registers(o, f);
  uint32_t rsrc2 = (own.at[1].value & ~(uint32_t)USER_SGPRS_MASK) | shader->user_sgprs << USER_SGPRS_SHIFT;
  field_add_integer(&table, resource_registers[shader->hardware][0], own.at[0].value | shader->rsrc1);
  field_add_integer(&table, resource_registers[shader->hardware][1], rsrc2 | shader->rsrc2);
  vec_each(each, shader->registers) field_add_integer(&table, each->name, each->value);
  if (shader->hardware == ABI_STAGE_PS) {
    field_add_integer(&table, "SPI_PS_INPUT_ENA", f->pixel_enable);
    field_add_integer(&table, "SPI_PS_INPUT_ADDR", f->pixel_address);
    field_add_integer(&table, "SPI_PS_IN_CONTROL",
                      shader->pixel_control | (f->wave_size == 32 ? PIXEL_WAVE32 : 0));
  }
  return field_finish(&table, "registers");
}

static wk_field describe_pixel_inputs(const object *o, const object_function *f) {
  field_builder list = {.arena = &o->job->arena};
  for (uint32_t input = 0, reg = 0; input < SYSTEM_PIXEL_VGPRS; input++) {
    if (!(f->pixel_address >> input & 1)) continue;
    spirv_describe_argument(&list, spirv_systems[input].name, reg, spirv_systems[input].dwords);
    reg += spirv_systems[input].dwords;
  }
  return field_finish(&list, "vgprs");
}

wk_field spirv_reflect(const spirv_program *program, const object *o) {
  field_builder all = {.arena = &o->job->arena};
  vec_each(each, program->shaders) {
    spirv_shader *shader = *each;
    const object_function *f = object_find_function(o, shader->name);
    job_check(o->job, f != NULL);
    field_add(&shader->reflection, describe_registers(o, f, shader));
    if (shader->hardware == ABI_STAGE_PS) field_add(&shader->reflection, describe_pixel_inputs(o, f));
    field_add_integer(&shader->reflection, "scratch_bytes", f->total.stack_bytes);
    field_add_integer(&shader->reflection, "lds_bytes", f->total.lds_bytes);
    field_add(&all, field_finish(&shader->reflection, shader->name));
  }
  return field_finish(&all, NULL);
}
