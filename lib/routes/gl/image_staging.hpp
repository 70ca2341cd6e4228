// Carries the pixels of images that CUDA has not registered, so that all of one turn's share its
// hand-off. Writes wait in a buffer until the turn ends. The first read has GL pack the other
// images of the turn too.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "gl/image.hpp"
#include "routes/gl/pixel_arena.hpp"

namespace gpb::routes {

/// One for each turn. All but `leave` needs the context current.
class ImageStaging : Immovable {
 public:
  /// An image as GL has it.
  struct Target {
    GLuint name = 0;
    gl::ImageFacts facts;
    bool wrapped = false;
    bool operator==(const Target&) const = default;
  };
  struct Piece {
    PixelPlan box;
    PixelArena::Place place;
  };
  /// An image's part, which it keeps from turn to turn. From `join` to `leave` it is the staging's.
  struct Member {
    Target target;
    /// What its last turns did, which is taken as the forecast.
    bool is_written = false;
    bool is_read = true;
    /// What GL has packed of it in this turn.
    std::optional<Piece> packed;
  };

  /// `handoff` maps the buffers of `arenas`.
  ImageStaging(Handoff& handoff, std::shared_ptr<gl::Context> context, PixelArenas& arenas,
               gl::TexelShaders& shaders)
      : handoff_(handoff), context_(std::move(context)), arenas_(arenas), shaders_(shaders) {}
  ~ImageStaging();

  void join(Member& member, const Target& target);
  /// After every `join`. Maps the buffer for writes with the turn's other objects, if they are
  /// likely.
  void begin(Stream stream);
  void move(Member& member, const PixelPlan& plan, Stream stream);
  /// Gives GL all that has been written, after the work of this staging on any stream.
  void flush(Stream stream);
  /// Gives true if it was the last, and there are writes that GL has not had.
  bool leave(Member& member);

 private:
  struct Write {
    Target target;
    Piece piece;
  };
  /// An arena, for one direction.
  struct Side {
    std::unique_ptr<PixelArena> arena;
    bool mapped = false;
  };

  PixelArena& arena_of(Side& side);
  void map(Side& side, Stream stream);
  void unmap(Side& side, Stream stream);
  void follow(Stream stream);
  void note_work(Stream stream);

  void write(Member& member, const PixelPlan& box, Stream stream);
  void read(Member& member, PixelPlan box, Stream stream);
  Piece fetch(Member& member, const PixelPlan& box, Stream stream);
  Piece pack(Member& member, const PixelPlan& box);
  void send_writes(Stream stream);
  void move_in_gl(const Target& target, const Piece& piece);

  Handoff& handoff_;
  std::shared_ptr<gl::Context> context_;
  PixelArenas& arenas_;
  gl::TexelShaders& shaders_;
  waiting::Mutex mutex_;
  std::vector<Member*> members_;
  std::vector<Write> writes_;
  Side outgoing_;
  Side incoming_;
  /// The end of its work so far, and the stream of that.
  std::shared_ptr<Fence> last_work_;
  uint64_t last_stream_ = 0;
};

}  // namespace gpb::routes
