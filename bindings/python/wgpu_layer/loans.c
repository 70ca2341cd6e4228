// The buffers that wgpu takes for its own. They have memory already, and gpubaton destroys them.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "layer.h"

typedef struct Loan {
  struct Loan* older;
  VkDevice device;
  VkBuffer buffer;
} Loan;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static Loan* loans;
static uint64_t returns;
static __thread Offer* offered;
static __thread bool is_answered;

void set_offer(Offer* offer) {
  offered = offer;
  is_answered = false;
}

bool is_lent(VkBuffer buffer) {
  pthread_mutex_lock(&mutex);
  const Loan* loan = loans;
  while (loan != NULL && loan->buffer != buffer) loan = loan->older;
  const bool found = loan != NULL;
  pthread_mutex_unlock(&mutex);
  return found;
}

uint64_t count_returns(void) {
  pthread_mutex_lock(&mutex);
  const uint64_t count = returns;
  pthread_mutex_unlock(&mutex);
  return count;
}

/// False if the buffer was not lent.
static bool end_loan(VkDevice device, VkBuffer buffer) {
  pthread_mutex_lock(&mutex);
  Loan** link = &loans;
  while (*link != NULL && ((*link)->buffer != buffer || (*link)->device != device))
    link = &(*link)->older;
  Loan* loan = *link;
  const bool found = loan != NULL;
  if (found) {
    *link = loan->older;
    ++returns;
  }
  pthread_mutex_unlock(&mutex);
  free(loan);
  return found;
}

static bool fits(const Offer* offer, VkDevice device, const VkBufferCreateInfo* info) {
  return device == offer->device && info->size >= offer->least_size && info->size <= offer->size &&
         (info->usage & ~offer->usage) == 0 && info->flags == 0 && info->pNext == NULL &&
         info->sharingMode == VK_SHARING_MODE_EXCLUSIVE;
}

static VkResult create_buffer(VkDevice device, const VkBufferCreateInfo* info,
                              const VkAllocationCallbacks* allocator, VkBuffer* buffer) {
  if (offered != NULL && offered->buffer == VK_NULL_HANDLE) offered->device = device;
  if (offered == NULL || is_answered || offered->buffer == VK_NULL_HANDLE ||
      !fits(offered, device, info)) {
    return device_of(device)->create_buffer(device, info, allocator, buffer);
  }
  Loan* loan = malloc(sizeof(Loan));
  if (loan == NULL) return VK_ERROR_OUT_OF_HOST_MEMORY;
  pthread_mutex_lock(&mutex);
  *loan = (Loan){loans, device, offered->buffer};
  loans = loan;
  pthread_mutex_unlock(&mutex);
  is_answered = true;
  *buffer = offered->buffer;
  return VK_SUCCESS;
}

static bool is_being_taken(VkDevice device, VkBuffer buffer) {
  return is_answered && offered->device == device && offered->buffer == buffer;
}

/// wgpu allocates memory for the buffer, which stays unused. So it is told to allocate little.
static void get_requirements(VkDevice device, VkBuffer buffer, VkMemoryRequirements* needed) {
  device_of(device)->get_requirements(device, buffer, needed);
  if (is_being_taken(device, buffer)) needed->size = needed->alignment;
}

static VkResult bind_memory(VkDevice device, VkBuffer buffer, VkDeviceMemory memory,
                            VkDeviceSize offset) {
  if (!is_being_taken(device, buffer))
    return device_of(device)->bind_memory(device, buffer, memory, offset);
  offered->is_taken = 1;
  return VK_SUCCESS;
}

static void destroy_buffer(VkDevice device, VkBuffer buffer,
                           const VkAllocationCallbacks* allocator) {
  if (!end_loan(device, buffer)) device_of(device)->destroy_buffer(device, buffer, allocator);
}

PFN_vkVoidFunction buffer_hook(const char* name) {
  HOOK("vkCreateBuffer", create_buffer);
  HOOK("vkGetBufferMemoryRequirements", get_requirements);
  HOOK("vkBindBufferMemory", bind_memory);
  HOOK("vkDestroyBuffer", destroy_buffer);
  return NULL;
}
