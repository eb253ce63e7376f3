/* lavapipe_oracle JOBS FIRST RESULTS: runs the jobs from number FIRST on. The bytes of each returned resource
 * are flushed as a job ends, so that the caller can tell which job crashed the driver, and go on behind it.
 */
#include <stdlib.h>
#include <unistd.h>

#include "oracle.h"

enum { SECONDS_PER_JOB = 60, MOST_DEVICES = 16 };

void fail(const char *what) {
  fprintf(stderr, "failed: %s\n", what);
  _Exit(1);
}

uint32_t number(oracle *o, const char *key) {
  lua_getfield(o->lua, -1, key);
  lua_Integer value = lua_isboolean(o->lua, -1) ? lua_toboolean(o->lua, -1) : lua_tointeger(o->lua, -1);
  lua_pop(o->lua, 1);
  return (uint32_t)value;
}

float real(oracle *o, const char *key) {
  lua_getfield(o->lua, -1, key);
  lua_Number value = lua_tonumber(o->lua, -1);
  lua_pop(o->lua, 1);
  return (float)value;
}

const char *text(oracle *o, const char *key, size_t *size) {
  lua_getfield(o->lua, -1, key);
  const char *bytes = luaL_optlstring(o->lua, -1, "", size);
  lua_pop(o->lua, 1);
  return bytes;
}

resource *resource_in(oracle *o, const char *key) {
  uint32_t index = number(o, key);
  if (index > o->resource_count) fail("there is no such resource");
  return index ? &o->resources[index - 1] : NULL;
}

bool next_element(oracle *o, const char *key, unsigned index, unsigned most) {
  if (index) lua_pop(o->lua, 1);
  if (lua_getfield(o->lua, -1, key) == LUA_TTABLE) {
    lua_geti(o->lua, -1, index + 1);
    lua_remove(o->lua, -2);
  }
  bool found = !lua_isnil(o->lua, -1);
  if (!found) lua_pop(o->lua, 1);
  if (found && index == most) fail("a list is too long");
  return found;
}

static VkPhysicalDevice find_lavapipe(void) {
  VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                   .apiVersion = VK_API_VERSION_1_3};
  VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                               .pApplicationInfo = &application};
  VkInstance instance;
  VK(vkCreateInstance(&info, NULL, &instance));
  VkPhysicalDevice devices[MOST_DEVICES];
  uint32_t count = MOST_DEVICES;
  VK(vkEnumeratePhysicalDevices(instance, &count, devices));
  for (uint32_t i = 0; i < count; i++) {
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(devices[i], &properties);
    if (properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU) return devices[i];
  }
  fail("lavapipe is not installed");
}

/* With every core feature that the driver has. */
static void open_device(oracle *o) {
  VkPhysicalDevice physical = find_lavapipe();
  VkPhysicalDeviceVulkan13Features v13 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
  VkPhysicalDeviceVulkan12Features v12 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                          .pNext = &v13};
  VkPhysicalDeviceVulkan11Features v11 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
                                          .pNext = &v12};
  VkPhysicalDeviceFeatures2 features = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, .pNext = &v11};
  vkGetPhysicalDeviceFeatures2(physical, &features);
  VkDeviceQueueCreateInfo queue = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &(float){1}};
  VkDeviceCreateInfo device = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               .pNext = &features,
                               .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue};
  VK(vkCreateDevice(physical, &device, NULL, &o->device));
  vkGetDeviceQueue(o->device, 0, 0, &o->queue);

  VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                  .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT};
  VkCommandBufferAllocateInfo commands = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                          .commandBufferCount = 1};
  VK(vkCreateCommandPool(o->device, &pool, NULL, &commands.commandPool));
  VK(vkAllocateCommandBuffers(o->device, &commands, &o->commands));
}

int main(int count, char **words) {
  if (count != 4) fail("usage: lavapipe_oracle JOBS FIRST RESULTS");
  static oracle o;
  o.lua = luaL_newstate();
  if (luaL_dofile(o.lua, words[1])) fail(lua_tostring(o.lua, -1));
  o.results = fopen(words[3], "wb");
  if (!o.results) fail("the results cannot be written");
  open_device(&o);
  for (long i = strtol(words[2], NULL, 10); lua_geti(o.lua, -1, i) == LUA_TTABLE; i++) {
    alarm(SECONDS_PER_JOB);
    make_resources(&o);
    run_job(&o);
    return_and_free_resources(&o);
    /* A job with no results leaves a mark too. */
    if (fputc('\n', o.results) == EOF || fflush(o.results)) fail("the results cannot be written");
    lua_pop(o.lua, 1);
  }
  /* Without exit handlers: the driver's leaks are not for a sanitizer to report. */
  _Exit(0);
}
