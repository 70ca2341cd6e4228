/* A program with its own Vulkan renderer and compute loop. Each frame, a kernel moves a field of
 * points in a shared vertex buffer, and a graphics pipeline draws them. The GPU orders the two.
 *
 *   glslangValidator -V --vn vert_spirv -o vulkan_renderer.vert.h vulkan_renderer.vert
 *   glslangValidator -V --vn frag_spirv -o vulkan_renderer.frag.h vulkan_renderer.frag
 *   cc vulkan_renderer.c $(pkg-config --cflags --libs gpubaton vulkan) -lm \
 *      -I$CUDA_HOME/include -L$CUDA_HOME/lib64 -lcudart
 *   ./a.out last_frame.ppm
 */
#include <math.h>
#include <stdint.h>

#include "vulkan_renderer.frag.h"
#include "vulkan_renderer.vert.h"
#include "vulkan_setup.h"

enum { FRAMES = 60, SIDE = 128, WIDTH = 640, HEIGHT = 480 };

/* ---- Compute --------------------------------------------------------------------------------- */

/* Ripples that spread from the middle of a square. */
static void ripple(float (*points)[3], float phase) {
  for (int row = 0; row < SIDE; ++row) {
    for (int column = 0; column < SIDE; ++column) {
      float* point = points[(row * SIDE) + column];
      point[0] = ((float)column * 2 / (SIDE - 1)) - 1;
      point[2] = ((float)row * 2 / (SIDE - 1)) - 1;
      point[1] = 0.12f * sinf((10 * hypotf(point[0], point[2])) - phase);
    }
  }
}

/* The same, with a block per row and a thread per column. It is PTX so that a C compiler is enough.
 */
static const char ripple_source[] =
    ".version 7.0\n.target sm_50\n.address_size 64\n"
    ".visible .entry ripple(.param .u64 points, .param .f32 phase) {\n"
    "  .reg .u32 row, column, side, i; .reg .u64 at; .reg .f32 x, y, z, step, t;\n"
    "  mov.u32 row, %ctaid.x; mov.u32 column, %tid.x; mov.u32 side, %ntid.x;\n"
    "  cvt.rn.f32.u32 step, side; sub.f32 step, step, 1.0; div.rn.f32 step, 2.0, step;\n"
    "  cvt.rn.f32.u32 x, column; fma.rn.f32 x, x, step, -1.0;\n"
    "  cvt.rn.f32.u32 z, row; fma.rn.f32 z, z, step, -1.0;\n"
    "  mul.f32 y, x, x; fma.rn.f32 y, z, z, y; sqrt.rn.f32 y, y; mul.f32 y, y, 10.0;\n"
    "  ld.param.f32 t, [phase]; sub.f32 y, y, t; sin.approx.f32 y, y; mul.f32 y, y, 0.12;\n"
    "  mad.lo.u32 i, row, side, column; ld.param.u64 at, [points]; mad.wide.u32 at, i, 12, at;\n"
    "  st.f32 [at], x; st.f32 [at+4], y; st.f32 [at+8], z;\n"
    "}\n";

/* Gives NULL if the paired device is the host. */
static cudaKernel_t load_kernel(const Gpu* gpu) {
  if (gpu->info.device_index == GPB_DEVICE_HOST) return NULL;
  cudaLibrary_t library = NULL;
  cudaKernel_t kernel = NULL;
  CHECK(cudaLibraryLoadData(&library, ripple_source, NULL, NULL, 0, NULL, NULL, 0));
  CHECK(cudaLibraryGetKernel(&kernel, library, "ripple"));
  return kernel;
}

/* Compute's turn. On a GPU it only queues work: the stream waits for the last draw. */
static void compute(const Gpu* gpu, cudaKernel_t kernel, gpb_buffer vertices, float phase) {
  const gpb_object batch[] = {vertices};
  void* points = NULL;
  CHECK(gpb_acquire(batch, 1, gpu->stream));
  CHECK(gpb_get_pointer(vertices, &points));
  if (kernel) {
    const dim3 side = {SIDE, 1, 1};
    void* arguments[] = {&points, &phase};
    CHECK(cudaLaunchKernel(kernel, side, side, arguments, 0, gpu->stream));
  } else {
    ripple(points, phase);
  }
  CHECK(gpb_release(batch, 1));
}

/* ---- The renderer: plain Vulkan -------------------------------------------------------------- */

typedef struct Renderer {
  VkRenderPass pass;
  VkImageView view;
  VkFramebuffer framebuffer;
  VkPipelineLayout layout;
  VkPipeline pipeline;
} Renderer;

static const VkRect2D whole = {.extent = {WIDTH, HEIGHT}};

static void create_framebuffer(VkDevice device, VkImage image, VkFormat format, Renderer* made) {
  const VkImageLayout layout = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL;
  const VkAttachmentDescription attachment = {.format = format,
                                              .samples = VK_SAMPLE_COUNT_1_BIT,
                                              .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                              .storeOp = VK_ATTACHMENT_STORE_OP_STORE,
                                              .initialLayout = layout,
                                              .finalLayout = layout};
  const VkSubpassDescription subpass = {.colorAttachmentCount = 1,
                                        .pColorAttachments = &(VkAttachmentReference){0, layout}};
  const VkRenderPassCreateInfo pass = {.sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
                                       .attachmentCount = 1,
                                       .pAttachments = &attachment,
                                       .subpassCount = 1,
                                       .pSubpasses = &subpass};
  CHECK(vkCreateRenderPass(device, &pass, NULL, &made->pass));
  const VkImageViewCreateInfo view = {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                      .image = image,
                                      .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                      .format = format,
                                      .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
  CHECK(vkCreateImageView(device, &view, NULL, &made->view));
  const VkFramebufferCreateInfo framebuffer = {.sType = VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                                               .renderPass = made->pass,
                                               .attachmentCount = 1,
                                               .pAttachments = &made->view,
                                               .width = WIDTH,
                                               .height = HEIGHT,
                                               .layers = 1};
  CHECK(vkCreateFramebuffer(device, &framebuffer, NULL, &made->framebuffer));
}

static VkPipelineShaderStageCreateInfo create_stage(VkDevice device, VkShaderStageFlagBits stage,
                                                    const uint32_t* spirv, size_t bytes) {
  const VkShaderModuleCreateInfo code = {
      .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = bytes, .pCode = spirv};
  VkPipelineShaderStageCreateInfo made = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
      .stage = stage,
      .pName = "main"};
  CHECK(vkCreateShaderModule(device, &code, NULL, &made.module));
  return made;
}

static void create_pipeline(VkDevice device, Renderer* made) {
  const VkPipelineLayoutCreateInfo empty = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO};
  CHECK(vkCreatePipelineLayout(device, &empty, NULL, &made->layout));
  const VkPipelineShaderStageCreateInfo stages[] = {
      create_stage(device, VK_SHADER_STAGE_VERTEX_BIT, vert_spirv, sizeof vert_spirv),
      create_stage(device, VK_SHADER_STAGE_FRAGMENT_BIT, frag_spirv, sizeof frag_spirv)};
  const VkVertexInputBindingDescription binding = {.stride = sizeof(float[3])};
  const VkVertexInputAttributeDescription point = {.format = VK_FORMAT_R32G32B32_SFLOAT};
  const VkPipelineVertexInputStateCreateInfo input = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
      .vertexBindingDescriptionCount = 1,
      .pVertexBindingDescriptions = &binding,
      .vertexAttributeDescriptionCount = 1,
      .pVertexAttributeDescriptions = &point};
  const VkPipelineInputAssemblyStateCreateInfo assembly = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
      .topology = VK_PRIMITIVE_TOPOLOGY_POINT_LIST};
  const VkPipelineViewportStateCreateInfo viewport = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
      .viewportCount = 1,
      .pViewports = &(VkViewport){.width = WIDTH, .height = HEIGHT, .maxDepth = 1},
      .scissorCount = 1,
      .pScissors = &whole};
  const VkPipelineRasterizationStateCreateInfo raster = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
  const VkPipelineMultisampleStateCreateInfo samples = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
      .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
  const VkPipelineColorBlendStateCreateInfo blend = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
      .attachmentCount = 1,
      .pAttachments = &(VkPipelineColorBlendAttachmentState){.colorWriteMask = 0xF /* RGBA */}};
  const VkGraphicsPipelineCreateInfo pipeline = {
      .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
      .stageCount = 2,
      .pStages = stages,
      .pVertexInputState = &input,
      .pInputAssemblyState = &assembly,
      .pViewportState = &viewport,
      .pRasterizationState = &raster,
      .pMultisampleState = &samples,
      .pColorBlendState = &blend,
      .layout = made->layout,
      .renderPass = made->pass};
  CHECK(vkCreateGraphicsPipelines(device, NULL, 1, &pipeline, NULL, &made->pipeline));
  for (int i = 0; i < 2; ++i) vkDestroyShaderModule(device, stages[i].module, NULL);
}

static void draw(const Renderer* renderer, VkCommandBuffer commands, VkBuffer vertices) {
  const VkClearValue black = {.color.float32 = {0, 0, 0, 1}};
  const VkRenderPassBeginInfo pass = {.sType = VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                      .renderPass = renderer->pass,
                                      .framebuffer = renderer->framebuffer,
                                      .renderArea = whole,
                                      .clearValueCount = 1,
                                      .pClearValues = &black};
  vkCmdBeginRenderPass(commands, &pass, VK_SUBPASS_CONTENTS_INLINE);
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, renderer->pipeline);
  vkCmdBindVertexBuffers(commands, 0, 1, &vertices, &(VkDeviceSize){0});
  vkCmdDraw(commands, SIDE * SIDE, 1, 0, 0);
  vkCmdEndRenderPass(commands);
}

static void destroy_renderer(VkDevice device, const Renderer* renderer) {
  vkDestroyPipeline(device, renderer->pipeline, NULL);
  vkDestroyPipelineLayout(device, renderer->layout, NULL);
  vkDestroyFramebuffer(device, renderer->framebuffer, NULL);
  vkDestroyImageView(device, renderer->view, NULL);
  vkDestroyRenderPass(device, renderer->pass, NULL);
}

/* ---- The loop -------------------------------------------------------------------------------- */

static gpb_vulkan_handles handles_of(gpb_object object) {
  gpb_vulkan_handles handles = {.struct_size = sizeof handles};
  CHECK(gpb_vulkan_get_handles(object, &handles));
  return handles;
}

static void write_ppm(gpb_image image, const char* path) {
  static unsigned char pixels[HEIGHT][WIDTH][3];
  CHECK(gpb_image_download(image, 0, pixels, sizeof pixels));
  FILE* file = fopen(path, "wb");
  if (!file || fprintf(file, "P6\n%d %d\n255\n", WIDTH, HEIGHT) < 0 ||
      fwrite(pixels, sizeof pixels, 1, file) != 1 || fclose(file) != 0) {
    perror(path);
    exit(1);
  }
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: %s PICTURE.ppm\n", argv[0]);
    return 2;
  }
  const Gpu gpu = open_gpu();
  cudaKernel_t kernel = load_kernel(&gpu);

  /* Only the vertices need to be shared. The target is too, which spares allocating its memory,
   * its barriers and reading it back. */
  const gpb_buffer_desc field = {.struct_size = sizeof field,
                                 .layout = {GPB_FLOAT32, 3, {SIDE, SIDE, 3}},
                                 .vulkan_usage = VK_BUFFER_USAGE_VERTEX_BUFFER_BIT};
  const gpb_image_desc picture = {.struct_size = sizeof picture,
                                  .flags = GPB_IMAGE_NORMALIZED,
                                  .dtype = GPB_UINT8,
                                  .channels = 3,
                                  .width = WIDTH,
                                  .height = HEIGHT,
                                  .vulkan_layout = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL};
  gpb_buffer vertices = NULL;
  gpb_image target = NULL;
  CHECK(gpb_buffer_create(gpu.graphics, &field, &vertices));
  CHECK(gpb_image_create(gpu.graphics, &picture, &target));
  Renderer renderer;
  create_framebuffer(gpu.vk.device, handles_of(target).image, handles_of(target).format, &renderer);
  create_pipeline(gpu.vk.device, &renderer);

  for (int frame = 0; frame < FRAMES; ++frame) {
    compute(&gpu, kernel, vertices, 0.1f * (float)frame);

    /* Graphics' turn, inside this program's own submit: the queue waits for the kernel. */
    const int slot = frame % IN_FLIGHT;
    const gpb_object batch[] = {vertices, target};
    gpb_submission submission = NULL;
    gpb_vulkan_sync sync = {.struct_size = sizeof sync};
    VkCommandBuffer commands = begin_commands(&gpu, slot);
    CHECK(gpb_vulkan_begin(gpu.graphics, batch, 2, commands, &submission));
    draw(&renderer, commands, handles_of(vertices).buffer);
    CHECK(gpb_vulkan_end(submission, commands, &sync));
    CHECK(vkEndCommandBuffer(commands));
    submit(&gpu, slot, &sync);
    CHECK(gpb_vulkan_confirm(submission));
    gpb_close(submission);
  }

  write_ppm(target, argv[1]);
  printf("route: %s\n", gpb_route_name(gpu.info.route));

  CHECK(vkDeviceWaitIdle(gpu.vk.device));
  destroy_renderer(gpu.vk.device, &renderer);
  gpb_close(target);
  gpb_close(vertices);
  close_gpu(&gpu);
  return 0;
}
