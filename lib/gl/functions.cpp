#include "gl/functions.hpp"

#include <epoxy/gl.h>

#include <mutex>

// A test compares this with what the library imports.
#define GPB_GL_FUNCTIONS(X)              \
  X(BindBuffer)                          \
  X(BindBufferBase)                      \
  X(BindBufferRange)                     \
  X(BindFramebuffer)                     \
  X(BindImageTexture)                    \
  X(BindSampler)                         \
  X(BindTexture)                         \
  X(BlitNamedFramebuffer)                \
  X(BufferStorage)                       \
  X(CheckFramebufferStatus)              \
  X(ClampColor)                          \
  X(ClearNamedBufferSubData)             \
  X(ClearTexImage)                       \
  X(ClientWaitSync)                      \
  X(CopyImageSubData)                    \
  X(CopyNamedBufferSubData)              \
  X(CopyTextureSubImage2D)               \
  X(CreateBuffers)                       \
  X(CreateFramebuffers)                  \
  X(CreateMemoryObjectsEXT)              \
  X(CreateRenderbuffers)                 \
  X(CreateSamplers)                      \
  X(CreateShaderProgramv)                \
  X(CreateTextures)                      \
  X(DeleteBuffers)                       \
  X(DeleteFramebuffers)                  \
  X(DeleteMemoryObjectsEXT)              \
  X(DeleteProgram)                       \
  X(DeleteRenderbuffers)                 \
  X(DeleteSamplers)                      \
  X(DeleteSemaphoresEXT)                 \
  X(DeleteSync)                          \
  X(DeleteTextures)                      \
  X(Disable)                             \
  X(DispatchCompute)                     \
  X(Enable)                              \
  X(FenceSync)                           \
  X(Finish)                              \
  X(Flush)                               \
  X(GetError)                            \
  X(GetFramebufferAttachmentParameteriv) \
  X(GetInteger64i_v)                     \
  X(GetInteger64v)                       \
  X(GetIntegeri_v)                       \
  X(GetIntegerv)                         \
  X(GetInternalformativ)                 \
  X(GetNamedBufferParameteri64v)         \
  X(GetNamedBufferSubData)               \
  X(GetNamedRenderbufferParameteriv)     \
  X(GetObjectLabel)                      \
  X(GetProgramInfoLog)                   \
  X(GetProgramInterfaceiv)               \
  X(GetProgramiv)                        \
  X(GetString)                           \
  X(GetTexImage)                         \
  X(GetTextureLevelParameteriv)          \
  X(GetTextureParameteriv)               \
  X(GetTextureSubImage)                  \
  X(GetUnsignedBytei_vEXT)               \
  X(GetUnsignedBytevEXT)                 \
  X(ImportMemoryFdEXT)                   \
  X(ImportSemaphoreFdEXT)                \
  X(IsBuffer)                            \
  X(IsEnabled)                           \
  X(IsFramebuffer)                       \
  X(IsRenderbuffer)                      \
  X(IsTexture)                           \
  X(LineWidth)                           \
  X(MapNamedBufferRange)                 \
  X(MemoryBarrier)                       \
  X(MemoryObjectParameterivEXT)          \
  X(NamedBufferStorage)                  \
  X(NamedBufferStorageMemEXT)            \
  X(NamedBufferSubData)                  \
  X(NamedFramebufferRenderbuffer)        \
  X(NamedFramebufferTexture)             \
  X(NamedRenderbufferStorage)            \
  X(ObjectLabel)                         \
  X(PixelStorei)                         \
  X(ReadBuffer)                          \
  X(ReadPixels)                          \
  X(SamplerParameteri)                   \
  X(SemaphoreParameterui64vEXT)          \
  X(SignalSemaphoreEXT)                  \
  X(TexSubImage2D)                       \
  X(TextureParameteri)                   \
  X(TextureStorage2D)                    \
  X(TextureStorage3D)                    \
  X(TextureStorageMem2DEXT)              \
  X(TextureStorageMem3DEXT)              \
  X(TextureSubImage2D)                   \
  X(TextureSubImage3D)                   \
  X(Uniform1i)                           \
  X(Uniform4iv)                          \
  X(UnmapNamedBuffer)                    \
  X(UseProgram)                          \
  X(WaitSemaphoreEXT)

namespace gpb::gl {
namespace {

template <class Function>
void resolve(const WindowSystem& system, const char* name, Function*& function) {
  if (void* found = system.get_proc(name)) function = reinterpret_cast<Function*>(found);
}

}  // namespace

void resolve_functions(const WindowSystem& system) {
  static std::once_flag once;
  std::call_once(once, [&] {
#define GPB_RESOLVE(name) resolve(system, "gl" #name, epoxy_gl##name);
    GPB_GL_FUNCTIONS(GPB_RESOLVE)
#undef GPB_RESOLVE
  });
}

}  // namespace gpb::gl
