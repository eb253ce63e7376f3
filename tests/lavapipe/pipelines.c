/* One dispatch or one draw. */
#include <string.h>

#include "oracle.h"

enum { PUSH_BYTES = 128, MOST_CONSTANTS = 64, MOST_ATTRIBUTES = 32, DESCRIPTOR_TYPES = 11 };

typedef struct pipeline {
  VkDescriptorPool pool;
  VkDescriptorSetLayout set_layouts[MOST_SETS];
  VkDescriptorSet sets[MOST_SETS];
  uint32_t set_count;
  VkPipelineLayout layout;
  VkPipelineShaderStageCreateInfo stages[MOST_STAGES];
  uint32_t stage_count;
  VkSpecializationMapEntry constants[MOST_CONSTANTS];
  VkSpecializationInfo specialisation;
  VkPipeline handle;
} pipeline;

static void write_descriptors(oracle *o, VkDescriptorSet set) {
  VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                .dstSet = set,
                                .dstBinding = number(o, "binding"),
                                .descriptorCount = 1,
                                .descriptorType = number(o, "type")};
  each_element(o, i, "elements", MOST_RESOURCES) {
    const resource none = {0}, *data = resource_in(o, "data"), *sampler = resource_in(o, "sampler");
    if (!data) data = &none;
    VkDescriptorBufferInfo buffer = {data->buffer, 0, VK_WHOLE_SIZE};
    VkDescriptorImageInfo image = {(sampler ? sampler : &none)->sampler, data->view, VK_IMAGE_LAYOUT_GENERAL};
    write.dstArrayElement = i;
    write.pBufferInfo = &buffer;
    write.pImageInfo = &image;
    write.pTexelBufferView = &data->buffer_view;
    vkUpdateDescriptorSets(o->device, 1, &write, 0, NULL);
  }
}

static void make_set(oracle *o, pipeline *p, unsigned number_of_set) {
  VkDescriptorSetLayoutBinding bindings[MOST_BINDINGS];
  VkDescriptorSetLayoutCreateInfo layout = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                            .pBindings = bindings};
  each_element(o, i, "bindings", MOST_BINDINGS) {
    bindings[layout.bindingCount++] = (VkDescriptorSetLayoutBinding){
        number(o, "binding"), number(o, "type"), number(o, "count"), number(o, "stages"), NULL};
  }
  VK(vkCreateDescriptorSetLayout(o->device, &layout, NULL, &p->set_layouts[number_of_set]));
  VkDescriptorSetAllocateInfo allocation = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                            .descriptorPool = p->pool,
                                            .descriptorSetCount = 1,
                                            .pSetLayouts = &p->set_layouts[number_of_set]};
  VK(vkAllocateDescriptorSets(o->device, &allocation, &p->sets[number_of_set]));
  each_element(o, i, "bindings", MOST_BINDINGS) write_descriptors(o, p->sets[number_of_set]);
}

static void make_layout(oracle *o, pipeline *p) {
  VkDescriptorPoolSize sizes[DESCRIPTOR_TYPES];
  for (unsigned type = 0; type < DESCRIPTOR_TYPES; type++)
    sizes[type] = (VkDescriptorPoolSize){type, MOST_RESOURCES};
  VkDescriptorPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                     .maxSets = MOST_SETS,
                                     .poolSizeCount = DESCRIPTOR_TYPES,
                                     .pPoolSizes = sizes};
  VK(vkCreateDescriptorPool(o->device, &pool, NULL, &p->pool));
  each_element(o, i, "sets", MOST_SETS) make_set(o, p, p->set_count++);
  VkPushConstantRange push = {VK_SHADER_STAGE_ALL, 0, PUSH_BYTES};
  VkPipelineLayoutCreateInfo layout = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                       .setLayoutCount = p->set_count,
                                       .pSetLayouts = p->set_layouts,
                                       .pushConstantRangeCount = 1,
                                       .pPushConstantRanges = &push};
  VK(vkCreatePipelineLayout(o->device, &layout, NULL, &p->layout));
}

static void make_stages(oracle *o, pipeline *p) {
  VkSpecializationInfo *special = &p->specialisation;
  special->pMapEntries = p->constants;
  special->pData = text(o, "constant_bytes", &special->dataSize);
  each_element(o, i, "constants", MOST_CONSTANTS) {
    p->constants[special->mapEntryCount++] =
        (VkSpecializationMapEntry){number(o, "id"), number(o, "offset"), number(o, "size")};
  }
  each_element(o, i, "stages", MOST_STAGES) {
    VkShaderModuleCreateInfo module = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO};
    module.pCode = (const void *)text(o, "code", &module.codeSize);
    VkPipelineShaderStageCreateInfo *stage = &p->stages[p->stage_count++];
    *stage = (VkPipelineShaderStageCreateInfo){.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                               .stage = number(o, "stage"),
                                               .pName = text(o, "entry", NULL),
                                               .pSpecializationInfo = special};
    VK(vkCreateShaderModule(o->device, &module, NULL, &stage->module));
  }
}

static void bind(oracle *o, const pipeline *p, VkPipelineBindPoint point) {
  vkCmdBindPipeline(o->commands, point, p->handle);
  if (p->set_count) vkCmdBindDescriptorSets(o->commands, point, p->layout, 0, p->set_count, p->sets, 0, NULL);
  char push[PUSH_BYTES] = {0};
  size_t size;
  const char *bytes = text(o, "bytes", &size);
  if (size > sizeof push) fail("lavapipe has 128 bytes of push constants");
  memcpy(push, bytes, size);
  write_pointers(o, push);
  vkCmdPushConstants(o->commands, p->layout, VK_SHADER_STAGE_ALL, 0, sizeof push, push);
}

static void dispatch(oracle *o, pipeline *p) {
  VkComputePipelineCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, .stage = p->stages[0], .layout = p->layout};
  VK(vkCreateComputePipelines(o->device, VK_NULL_HANDLE, 1, &info, NULL, &p->handle));
  bind(o, p, VK_PIPELINE_BIND_POINT_COMPUTE);
  vkCmdDispatch(o->commands, number(o, "x"), number(o, "y"), number(o, "z"));
}

typedef struct vertex_input {
  VkVertexInputBindingDescription bindings[MOST_ATTRIBUTES];
  VkVertexInputAttributeDescription attributes[MOST_ATTRIBUTES];
  VkPipelineVertexInputStateCreateInfo state;
} vertex_input;

static void bind_attributes(oracle *o, vertex_input *input) {
  input->state = (VkPipelineVertexInputStateCreateInfo){
      .sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
      .pVertexBindingDescriptions = input->bindings,
      .pVertexAttributeDescriptions = input->attributes};
  each_element(o, i, "attributes", MOST_ATTRIBUTES) {
    input->bindings[i] = (VkVertexInputBindingDescription){i, number(o, "stride"), number(o, "per_instance")};
    input->attributes[i] = (VkVertexInputAttributeDescription){number(o, "location"), i, number(o, "format"),
                                                               number(o, "offset")};
    input->state.vertexBindingDescriptionCount = input->state.vertexAttributeDescriptionCount = i + 1;
    vkCmdBindVertexBuffers(o->commands, i, 1, &resource_in(o, "data")->buffer, &(VkDeviceSize){0});
  }
}

typedef struct targets {
  VkFormat formats[MOST_TARGETS];
  VkPipelineColorBlendAttachmentState blends[MOST_TARGETS];
  VkPipelineRenderingCreateInfo state;
} targets;

static VkRenderingAttachmentInfo attachment(const resource *image) {
  return (VkRenderingAttachmentInfo){.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                     .imageView = image ? image->view : VK_NULL_HANDLE,
                                     .imageLayout = VK_IMAGE_LAYOUT_GENERAL};
}

static void begin_rendering(oracle *o, VkRect2D area, targets *t) {
  const resource *depth_image = resource_in(o, "depth");
  VkRenderingAttachmentInfo colours[MOST_TARGETS], depth = attachment(depth_image);
  t->state = (VkPipelineRenderingCreateInfo){.sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                             .pColorAttachmentFormats = t->formats,
                                             .depthAttachmentFormat = depth_image ? VK_FORMAT_D32_SFLOAT : 0};
  each_element(o, i, "targets", MOST_TARGETS) {
    const resource *image = resource_in(o, "data");
    colours[t->state.colorAttachmentCount++] = attachment(image);
    t->formats[i] = image ? image->shape.format : VK_FORMAT_UNDEFINED;
    t->blends[i] = (VkPipelineColorBlendAttachmentState){.colorWriteMask = 0xf};
  }
  VkRenderingInfo info = {.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                          .renderArea = area,
                          .layerCount = 1,
                          .colorAttachmentCount = t->state.colorAttachmentCount,
                          .pColorAttachments = colours,
                          .pDepthAttachment = depth_image ? &depth : NULL};
  vkCmdBeginRendering(o->commands, &info);
}

/* Without a target, the vertices are points that nothing rasterises. */
static void draw(oracle *o, pipeline *p) {
  bool rasterises = number(o, "width");
  VkRect2D area = {{0, 0}, {rasterises ? number(o, "width") : 1, rasterises ? number(o, "height") : 1}};
  VkViewport viewport = {0, 0, real(o, "viewport_width"), real(o, "viewport_height"), 0, 1};
  vertex_input input;
  targets t;
  bind_attributes(o, &input);
  begin_rendering(o, area, &t);
  VkGraphicsPipelineCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
      .pNext = &t.state,
      .stageCount = p->stage_count,
      .pStages = p->stages,
      .pVertexInputState = &input.state,
      .pInputAssemblyState =
          &(VkPipelineInputAssemblyStateCreateInfo){
              .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
              .topology =
                  rasterises ? VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST : VK_PRIMITIVE_TOPOLOGY_POINT_LIST},
      .pViewportState =
          &(VkPipelineViewportStateCreateInfo){VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, NULL, 0,
                                               1, &viewport, 1, &area},
      .pRasterizationState =
          &(VkPipelineRasterizationStateCreateInfo){
              .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
              .rasterizerDiscardEnable = !rasterises,
              .lineWidth = 1},
      .pMultisampleState =
          &(VkPipelineMultisampleStateCreateInfo){
              .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
              .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT},
      .pDepthStencilState =
          &(VkPipelineDepthStencilStateCreateInfo){
              .sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
              .depthTestEnable = number(o, "depth") != 0,
              .depthWriteEnable = true,
              .depthCompareOp = VK_COMPARE_OP_ALWAYS},
      .pColorBlendState =
          &(VkPipelineColorBlendStateCreateInfo){.sType =
                                                     VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                                                 .attachmentCount = t.state.colorAttachmentCount,
                                                 .pAttachments = t.blends},
      .layout = p->layout};
  VK(vkCreateGraphicsPipelines(o->device, VK_NULL_HANDLE, 1, &info, NULL, &p->handle));
  bind(o, p, VK_PIPELINE_BIND_POINT_GRAPHICS);
  vkCmdDraw(o->commands, number(o, "vertices"), number(o, "instances"), number(o, "first_vertex"),
            number(o, "first_instance"));
  vkCmdEndRendering(o->commands);
}

void run_job(oracle *o) {
  pipeline p = {0};
  make_layout(o, &p);
  make_stages(o, &p);
  VK(vkBeginCommandBuffer(o->commands,
                          &(VkCommandBufferBeginInfo){.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO}));
  (p.stages[0].stage == VK_SHADER_STAGE_COMPUTE_BIT ? dispatch : draw)(o, &p);
  VK(vkEndCommandBuffer(o->commands));
  VkSubmitInfo submit = {
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &o->commands};
  VK(vkQueueSubmit(o->queue, 1, &submit, VK_NULL_HANDLE));
  VK(vkQueueWaitIdle(o->queue));

  VK(vkResetCommandBuffer(o->commands, 0));
  vkDestroyPipeline(o->device, p.handle, NULL);
  for (uint32_t i = 0; i < p.stage_count; i++) vkDestroyShaderModule(o->device, p.stages[i].module, NULL);
  vkDestroyPipelineLayout(o->device, p.layout, NULL);
  vkDestroyDescriptorPool(o->device, p.pool, NULL);
  for (uint32_t i = 0; i < p.set_count; i++) vkDestroyDescriptorSetLayout(o->device, p.set_layouts[i], NULL);
}
