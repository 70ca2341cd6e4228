#include <gpubaton/gl.h>

#include "api/arguments.hpp"
#include "core/turns/turns.hpp"
#include "routes/gl/graphics.hpp"
#include "routes/gl/read_batch.hpp"

using namespace gpb;
using routes::GlGraphics;
using routes::ReadBatch;

gpb_status gpb_gl_attach(const gpb_graphics_desc* desc, gpb_graphics* graphics) {
  return api::create(__func__, graphics, [&] {
    const routes::Request request = api::read_request(desc);
    return GlGraphics::attach(gl::Context::attach(), request);
  });
}

gpb_status gpb_gl_create_headless(const gpb_graphics_desc* desc, gpb_graphics* graphics) {
  return api::create(__func__, graphics,
                     [&] { return GlGraphics::create_headless(api::read_request(desc)); });
}

gpb_status gpb_gl_make_current(gpb_graphics graphics, uint32_t current) {
  return api::call(__func__, [&] {
    const auto owner = handles::get<GlGraphics>(graphics);
    const gl::Headless& headless = owner->context().headless();
    if (current == 0) {
      headless.make_not_current();
    } else {
      headless.make_current();
      owner->require_context();
    }
  });
}

gpb_status gpb_gl_is_current(gpb_graphics graphics, uint32_t* current) {
  return api::call(__func__, [&] {
    api::require(current, "current") = handles::get<GlGraphics>(graphics)->is_current() ? 1 : 0;
  });
}

gpb_status gpb_gl_wrap_buffer(gpb_graphics graphics, uint32_t name, const gpb_layout* layout,
                              uint64_t offset, gpb_buffer* buffer) {
  return api::create(__func__, buffer, [&] {
    return handles::get<GlGraphics>(graphics)->wrap_buffer(name, api::require(layout, "layout"),
                                                           offset);
  });
}

gpb_status gpb_gl_wrap_texture(gpb_graphics graphics, uint32_t name, gpb_image* image) {
  return api::create(__func__, image,
                     [&] { return handles::get<GlGraphics>(graphics)->wrap_image(name, 0); });
}

gpb_status gpb_gl_wrap_renderbuffer(gpb_graphics graphics, uint32_t name, gpb_image* image) {
  return api::create(__func__, image, [&] {
    return handles::get<GlGraphics>(graphics)->wrap_image(name, GPB_GL_WRAP_RENDERBUFFER);
  });
}

gpb_status gpb_gl_wrap_image(gpb_graphics graphics, uint32_t name, uint32_t flags,
                             gpb_image* image) {
  return api::create(__func__, image, [&] {
    api::check_flags(flags, GPB_GL_WRAP_RENDERBUFFER | GPB_GL_WRAP_FIXED, "flags");
    return handles::get<GlGraphics>(graphics)->wrap_image(name, flags);
  });
}

gpb_status gpb_gl_refresh(gpb_object object) {
  return api::call(__func__, [&] { turns::refresh(*handles::get<Resource>(object)); });
}

gpb_status gpb_gl_describe_framebuffer(gpb_graphics graphics, uint32_t framebuffer,
                                       int32_t attachment, gpb_image_desc* desc) {
  return api::fill(__func__, desc, [&] {
    return handles::get<GlGraphics>(graphics)->describe_framebuffer(framebuffer, attachment);
  });
}

gpb_status gpb_gl_read_framebuffer(gpb_graphics graphics, uint32_t framebuffer, int32_t attachment,
                                   const gpb_array* array, const gpb_transfer_desc* desc,
                                   gpb_stream stream) {
  return api::call(__func__, [&] {
    const auto owner = handles::get<GlGraphics>(graphics);
    ReadBatch::read(owner, framebuffer, attachment, api::read_array(array),
                    api::read_transfer(desc), owner->device().check(stream));
  });
}

gpb_status gpb_gl_batch_begin(gpb_graphics graphics, gpb_gl_batch* batch) {
  return api::create(__func__, batch,
                     [&] { return ReadBatch::begin(handles::get<GlGraphics>(graphics)); });
}

gpb_status gpb_gl_batch_end(gpb_gl_batch batch, gpb_stream stream) {
  return api::call(__func__, [&] {
    const auto reads = handles::get<ReadBatch>(batch);
    reads->end(reads->device().check(stream));
  });
}

gpb_status gpb_gl_get_name(gpb_object object, uint32_t* name) {
  return api::call(__func__, [&] {
    const auto image = std::dynamic_pointer_cast<routes::GlImage>(handles::get<Resource>(object));
    api::require(name, "name") =
        image != nullptr ? image->name() : handles::get<routes::GlBuffer>(object)->name();
  });
}
