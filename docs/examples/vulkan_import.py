"""CuPy computes in a buffer that a program made with Vulkan itself and exported."""

import os

import cupy
import numpy as np
import vulkan as vk

import gpubaton as gb

OPAQUE_FD = vk.VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT
MAPPABLE = vk.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | vk.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT

# The exporter. gpubaton only helps it to pick the GPU that CUDA is on.
application = vk.VkApplicationInfo(apiVersion=vk.VK_MAKE_VERSION(1, 2, 0))
instance = vk.vkCreateInstance(vk.VkInstanceCreateInfo(pApplicationInfo=application), None)
gpus = vk.vkEnumeratePhysicalDevices(instance)
gpu = next(g for g in gpus if gb.Vulkan.requirements(instance, g).route != "staged")
queue = vk.VkDeviceQueueCreateInfo(queueFamilyIndex=0, pQueuePriorities=[1.0])
extensions = ["VK_KHR_external_memory_fd"]
device = vk.vkCreateDevice(
    gpu, vk.VkDeviceCreateInfo(pQueueCreateInfos=[queue], ppEnabledExtensionNames=extensions), None
)

external = vk.VkExternalMemoryBufferCreateInfo(handleTypes=OPAQUE_FD)
usage = vk.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT
buffer = vk.vkCreateBuffer(
    device, vk.VkBufferCreateInfo(pNext=external, size=16384, usage=usage), None
)
needs = vk.vkGetBufferMemoryRequirements(device, buffer)
properties = vk.vkGetPhysicalDeviceMemoryProperties(gpu)
memory_type = next(
    index
    for index in range(properties.memoryTypeCount)
    if needs.memoryTypeBits >> index & 1
    and properties.memoryTypes[index].propertyFlags & MAPPABLE == MAPPABLE
)
exported = vk.VkExportMemoryAllocateInfo(handleTypes=OPAQUE_FD)
allocation = vk.VkMemoryAllocateInfo(
    pNext=exported, allocationSize=needs.size, memoryTypeIndex=memory_type
)
memory = vk.vkAllocateMemory(device, allocation, None)
vk.vkBindBufferMemory(device, buffer, memory, 0)
get_fd = vk.vkGetDeviceProcAddr(device, "vkGetMemoryFdKHR")
fd = get_fd(device, vk.VkMemoryGetFdInfoKHR(memory=memory, handleType=OPAQUE_FD))

# The importer. With no semaphores, leaving the block waits for the GPU.
shared = gb.ExternalMemory.from_fd(fd, needs.size).map(4096, "int32")
os.close(fd)
with shared.acquire() as view:
    numbers = view.asarray(cupy)
    numbers[:] = cupy.arange(1, 4097)
    numbers *= 2

print(shared.route, np.frombuffer(vk.vkMapMemory(device, memory, 0, 16384, 0), "int32"))

vk.vkDestroyBuffer(device, buffer, None)
vk.vkFreeMemory(device, memory, None)
vk.vkDestroyDevice(device, None)
vk.vkDestroyInstance(instance, None)
