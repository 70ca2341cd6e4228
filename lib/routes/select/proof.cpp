#include "routes/select/proof.hpp"

#include <vector>

#include "core/turns/buffer.hpp"
#include "core/turns/image.hpp"
#include "core/turns/turns.hpp"
#include "vulkan/error.hpp"
#include "vulkan/semaphore.hpp"

namespace gpb::routes {
namespace {

// Several tiles each way, and no whole number of them, so that two ideas of the tiling differ.
constexpr uint32_t kProofWidth = 150;
constexpr uint32_t kProofHeight = 140;
/// How long a signal may take to show, after the work that gives it has ended.
constexpr uint64_t kSignalPatienceNs = 1'000'000'000;

class Proof : Immovable {
 public:
  explicit Proof(Graphics& graphics)
      : graphics_(graphics), buffer_(graphics.create_buffer(shape_.layout(0), {})) {
    const gpb_route route = graphics.pairing().route;
    if (route != GPB_ROUTE_SHARED && route != GPB_ROUTE_REGISTERED) return;
    try {
      image_ = graphics.create_image(shape_);
    } catch (const vulkan::BeyondLimit&) {
      log::failure(GPB_LOG_DEBUG, "try an image on the route");
    }
  }

  void run() {
    // A new object waits for nothing, so each side shows that it can signal before either waits.
    const std::shared_ptr<Resource> other = image_
                                                ? std::shared_ptr<Resource>(image_)
                                                : graphics_.create_buffer(Layout::of_bytes(1), {});
    in_compute(Batch(*buffer_), [] {});
    in_graphics(Batch(*other), [] {});

    const Batch both(std::array<Resource*, 2>{buffer_.get(), other.get()});
    in_compute(both, [&] { write_in_compute(pattern(1)); });
    in_graphics(both, [&] {
      read_in_graphics(pattern(1));
      buffer_->upload(pattern(2).data());
      if (image_) image_->copy_level(0, pattern(3).data(), true);
    });
    in_compute(both, [&] { read_in_compute(pattern(2), pattern(3)); });
  }

 private:
  using Words = std::vector<uint32_t>;

  /// Integers, which a compatibility context's glPixelTransfer does not change.
  static ImageShape rgba8() {
    gpb_image_desc desc{};
    desc.dtype = GPB_UINT8;
    desc.channels = 4;
    desc.width = kProofWidth;
    desc.height = kProofHeight;
    return ImageShape(desc);
  }

  static Words pattern(uint32_t number) {
    Words words(size_t{kProofWidth} * kProofHeight);
    for (uint32_t i = 0; i < words.size(); ++i) words[i] = number << 24U | i;
    return words;
  }

  /// `read` fills the memory that it is given.
  static void expect(const Words& written, const char* otherwise,
                     const std::function<void(void*)>& read) {
    Words seen(written.size());
    read(seen.data());
    if (seen != written) throw Error(GPB_ERROR_DRIVER, otherwise);
  }

  static void expect_signals(const Batch& batch, const char* otherwise) {
    for (const Resource* resource : batch.all()) {
      const SyncPoint& last = resource->sync_point;
      if (!last.timeline || last.timeline->wait(last.value, Deadline(kSignalPatienceNs))) continue;
      downcast<vulkan::Semaphore>(*last.timeline).stand_in(last.value);  // or closing would hang
      throw Error(GPB_ERROR_DRIVER, otherwise);
    }
  }

  void in_compute(const Batch& batch, const std::function<void()>& work) {
    turns::acquire(batch, stream_, turns::Form::kExplicit);
    work();
    turns::release(batch);
    device_.synchronize(stream_);
    expect_signals(batch, "CUDA's signal did not arrive");
  }

  void in_graphics(const Batch& batch, const std::function<void()>& work) {
    turns::begin(graphics_, batch);
    work();
    turns::end(graphics_, batch);
    graphics_.finish();
    expect_signals(batch, "graphics' signal did not arrive");
  }

  /// Between the buffer and the image. Their rows match, so it needs no kernel.
  void move_texels(bool to_image) {
    gpb_transfer_desc whole{};
    whole.flags = GPB_TRANSFER_CHANNELS_LAST;
    const Array texels(buffer_->turn_memory().get(), shape_.layout(0));
    image_->move(shape_.plan(texels, whole, to_image), stream_);
  }

  void copy(void* destination, const void* source) {
    device_.copy(destination, source, shape_.layout(0).bytes(), stream_);
    device_.synchronize(stream_);
  }

  void write_in_compute(const Words& words) {
    copy(buffer_->turn_memory().get(), words.data());
    if (image_) move_texels(true);
  }

  void read_in_graphics(const Words& written) {
    expect(written, "graphics did not see what compute wrote to a buffer",
           [&](void* seen) { buffer_->download(seen); });
    if (!image_) return;
    expect(written, "graphics did not see what compute wrote to an image",
           [&](void* seen) { image_->copy_level(0, seen, false); });
  }

  void read_in_compute(const Words& in_buffer, const Words& in_image) {
    const auto read = [&](void* seen) { copy(seen, buffer_->turn_memory().get()); };
    expect(in_buffer, "compute did not see what graphics wrote to a buffer", read);
    if (!image_) return;
    move_texels(false);
    expect(in_image, "compute did not see what graphics wrote to an image", read);
  }

  Graphics& graphics_;
  Device& device_ = graphics_.device();
  std::shared_ptr<CUstream_st> own_stream_ = device_.create_stream();
  Stream stream_ = device_.inspect(own_stream_.get());
  ImageShape shape_ = rgba8();
  std::shared_ptr<Buffer> buffer_;
  std::shared_ptr<Image> image_;
};

}  // namespace

void prove(Graphics& graphics) {
  const auto queue = lock_queue(&graphics);
  Proof(graphics).run();
}

}  // namespace gpb::routes
