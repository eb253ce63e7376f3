/* Buffers, images and samplers. lavapipe keeps every image in rows that the host can reach. */
#include <string.h>

#include "oracle.h"

enum { MOST_POINTERS = 64 };

static void allocate(oracle *o, resource *r, VkDeviceSize size) {
  VkMemoryAllocateFlagsInfo flags = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                     .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  VkMemoryAllocateInfo info = {
      .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .pNext = &flags, .allocationSize = size};
  void *mapped;
  VK(vkAllocateMemory(o->device, &info, NULL, &r->memory));
  VK(vkMapMemory(o->device, r->memory, 0, VK_WHOLE_SIZE, 0, &mapped));
  r->mapped = mapped;
  r->size = size;
}

void write_pointers(oracle *o, char *bytes) {
  each_element(o, i, "pointers", MOST_POINTERS) {
    VkBufferDeviceAddressInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                      .buffer = resource_in(o, "target")->buffer};
    VkDeviceAddress address = vkGetBufferDeviceAddress(o->device, &info);
    memcpy(bytes + number(o, "offset"), &address, sizeof address);
  }
}

static void make_buffer(oracle *o, resource *r) {
  size_t size;
  const char *bytes = text(o, "bytes", &size);
  VkBufferCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
      .size = size,
      .usage = VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
               VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT |
               VK_BUFFER_USAGE_VERTEX_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
  VK(vkCreateBuffer(o->device, &info, NULL, &r->buffer));
  allocate(o, r, size);
  VK(vkBindBufferMemory(o->device, r->buffer, r->memory, 0));
  memcpy(r->mapped, bytes, size);
  write_pointers(o, r->mapped);
  VkBufferViewCreateInfo view = {.sType = VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO,
                                 .buffer = r->buffer,
                                 .format = number(o, "format"),
                                 .range = VK_WHOLE_SIZE};
  if (view.format) VK(vkCreateBufferView(o->device, &view, NULL, &r->buffer_view));
}

static uint32_t at_level(uint32_t size, uint32_t level) { return size >> level ? size >> level : 1; }

/* Copies rows from `source` into the image, or without one from the image to the results. Vulkan does not
 * say where samples lie: lavapipe gives each a whole image, one after the other. */
static void transfer_rows(oracle *o, const resource *r, const char *source) {
  const VkImageCreateInfo *shape = &r->shape;
  for (uint32_t level = 0; level < shape->mipLevels; level++) {
    VkSubresourceLayout layout;
    vkGetImageSubresourceLayout(o->device, r->image, &(VkImageSubresource){r->aspect, level, 0}, &layout);
    size_t row_bytes = at_level(shape->extent.width, level) * r->texel_bytes;
    uint32_t planes = shape->arrayLayers * at_level(shape->extent.depth, level) * shape->samples;
    for (uint32_t plane = 0; plane < planes; plane++) {
      char *row = r->mapped + layout.offset + plane % shape->samples * (r->size / shape->samples) +
                  plane / shape->samples *
                      (shape->imageType == VK_IMAGE_TYPE_3D ? layout.depthPitch : layout.arrayPitch);
      for (uint32_t y = 0; y < at_level(shape->extent.height, level); y++, row += layout.rowPitch) {
        if (!source) {
          fwrite(row, 1, row_bytes, o->results);
          continue;
        }
        memcpy(row, source, row_bytes);
        source += row_bytes;
      }
    }
  }
}

static void make_image(oracle *o, resource *r) {
  VkImageViewType view_type = number(o, "view");
  bool cube = view_type == VK_IMAGE_VIEW_TYPE_CUBE || view_type == VK_IMAGE_VIEW_TYPE_CUBE_ARRAY;
  r->shape = (VkImageCreateInfo){.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                 .flags = cube ? VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT : 0,
                                 .imageType = number(o, "type"),
                                 .format = number(o, "format"),
                                 .extent = {number(o, "width"), number(o, "height"), number(o, "depth")},
                                 .mipLevels = number(o, "levels"),
                                 .arrayLayers = number(o, "layers"),
                                 .samples = number(o, "samples"),
                                 .tiling = VK_IMAGE_TILING_LINEAR,
                                 .usage = number(o, "usage"),
                                 .initialLayout = VK_IMAGE_LAYOUT_PREINITIALIZED};
  r->aspect = r->shape.format == VK_FORMAT_D32_SFLOAT ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT;
  r->texel_bytes = number(o, "texel_bytes");
  VK(vkCreateImage(o->device, &r->shape, NULL, &r->image));
  VkMemoryRequirements needs;
  vkGetImageMemoryRequirements(o->device, r->image, &needs);
  allocate(o, r, needs.size);
  VK(vkBindImageMemory(o->device, r->image, r->memory, 0));
  transfer_rows(o, r, text(o, "bytes", NULL));
  VkImageViewCreateInfo view = {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                .image = r->image,
                                .viewType = view_type,
                                .format = r->shape.format,
                                .subresourceRange = {r->aspect, number(o, "first_level"),
                                                     VK_REMAINING_MIP_LEVELS, number(o, "first_layer"),
                                                     VK_REMAINING_ARRAY_LAYERS}};
  VK(vkCreateImageView(o->device, &view, NULL, &r->view));
}

static void make_sampler(oracle *o, resource *r) {
  VkSamplerCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                              .magFilter = number(o, "mag_filter"),
                              .minFilter = number(o, "min_filter"),
                              .mipmapMode = number(o, "mip_filter"),
                              .addressModeU = number(o, "u"),
                              .addressModeV = number(o, "v"),
                              .addressModeW = number(o, "w"),
                              .mipLodBias = real(o, "lod_bias"),
                              .compareEnable = number(o, "compares"),
                              .compareOp = number(o, "compare"),
                              .minLod = real(o, "min_lod"),
                              .maxLod = real(o, "max_lod"),
                              .borderColor = number(o, "border"),
                              .unnormalizedCoordinates = number(o, "unnormalized")};
  VK(vkCreateSampler(o->device, &info, NULL, &r->sampler));
}

void make_resources(oracle *o) {
  each_element(o, i, "resources", MOST_RESOURCES) {
    resource *r = &o->resources[o->resource_count++];
    *r = (resource){.returned = number(o, "returned")};
    const char *kind = text(o, "kind", NULL);
    (!strcmp(kind, "buffer") ? make_buffer : !strcmp(kind, "image") ? make_image : make_sampler)(o, r);
  }
}

void return_and_free_resources(oracle *o) {
  for (const resource *r = o->resources; r < o->resources + o->resource_count; r++) {
    if (r->returned && r->image) transfer_rows(o, r, NULL);
    if (r->returned && r->buffer) fwrite(r->mapped, 1, r->size, o->results);
    vkDestroySampler(o->device, r->sampler, NULL);
    vkDestroyImageView(o->device, r->view, NULL);
    vkDestroyImage(o->device, r->image, NULL);
    vkDestroyBufferView(o->device, r->buffer_view, NULL);
    vkDestroyBuffer(o->device, r->buffer, NULL);
    vkFreeMemory(o->device, r->memory, NULL);
  }
  o->resource_count = 0;
}
