/* Runs shaders on lavapipe, Mesa's Vulkan driver for processors, so that tests can compare with it.
 * init.lua writes the jobs as a Lua table whose enumerations are already Vulkan's numbers. */
#ifndef WK_TESTS_LAVAPIPE_ORACLE_H
#define WK_TESTS_LAVAPIPE_ORACLE_H

#include <lauxlib.h>
#include <lua.h>
#include <stdbool.h>
#include <stdio.h>
#include <vulkan/vulkan.h>

enum { MOST_RESOURCES = 256, MOST_SETS = 8, MOST_BINDINGS = 64, MOST_STAGES = 3, MOST_TARGETS = 8 };

/* A buffer, an image or a sampler. Memory stays mapped. */
typedef struct resource {
  VkDeviceMemory memory;
  char *mapped;
  VkDeviceSize size;
  bool returned; /* its bytes are a result of the job */
  VkBuffer buffer;
  VkBufferView buffer_view;
  VkImage image;
  VkImageCreateInfo shape;
  VkImageAspectFlags aspect;
  VkImageView view;
  size_t texel_bytes;
  VkSampler sampler;
} resource;

typedef struct oracle {
  lua_State *lua; /* whatever is being read is on top of its stack */
  VkDevice device;
  VkQueue queue;
  VkCommandBuffer commands;
  FILE *results;

  /* Of the job in hand. */
  resource resources[MOST_RESOURCES];
  unsigned resource_count;
} oracle;

_Noreturn void fail(const char *what);
#define VK(call) ((call) == VK_SUCCESS ? (void)0 : fail(#call))

/* Fields of the table on top. A missing one is zero or empty. */
uint32_t number(oracle *o, const char *key);
float real(oracle *o, const char *key);
const char *text(oracle *o, const char *key, size_t *size);
/* Null if the field is missing; else it counts the job's resources from 1. */
resource *resource_in(oracle *o, const char *key);
/* Replaces the previous element of the list `key` on the stack by the one at `index`, from 0. */
bool next_element(oracle *o, const char *key, unsigned index, unsigned most);
#define each_element(o, index, key, most) for (unsigned index = 0; next_element(o, key, index, most); index++)

/* resources.c */
void make_resources(oracle *o);
/* Writes the address of each buffer that the field "pointers" lists into the bytes. */
void write_pointers(oracle *o, char *bytes);
void return_and_free_resources(oracle *o);

/* pipelines.c */
void run_job(oracle *o);

#endif
