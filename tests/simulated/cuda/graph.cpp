// Graphs that are captured from one stream.
#include <utility>

#include "cuda/stream.hpp"

namespace simulated::cuda {
namespace {

/// Also of executable graphs, which are copies.
using Graphs = Handles<Graph>;

struct UserObject {
  static constexpr const char* kNoun = "user object";
  std::shared_ptr<void> reference;
};

thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

void exchange_mode(CUstreamCaptureMode* mode) { std::swap(*mode, thread_mode); }

void begin_capture(CUstream handle, CUstreamCaptureMode mode) {
  require(handle != nullptr && handle != CU_STREAM_LEGACY, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  const auto stream = Stream::of(handle);
  require(!stream->capture, CUDA_ERROR_ILLEGAL_STATE);
  CUgraph graph = nullptr;
  Graphs::open(&graph, std::make_shared<Graph>());
  stream->capture = {Graphs::get(graph), mode, std::this_thread::get_id()};
}

void end_capture(CUstream handle, CUgraph* graph) {
  const std::optional<Capture> ended = std::exchange(Stream::of(handle)->capture, std::nullopt);
  if (!ended) refuse(CUDA_ERROR_ILLEGAL_STATE);
  *graph = reinterpret_cast<CUgraph>(ended->graph.get());
  if (!ended->broken) return;
  Graphs::close(std::exchange(*graph, nullptr));
  refuse(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
}

void is_capturing(CUstream handle, CUstreamCaptureStatus* status) {
  const auto stream = Stream::of(handle);
  require(!stream->behind_a_capture(), CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  *status = CU_STREAM_CAPTURE_STATUS_NONE;
  if (const auto& capture = stream->capture)
    *status =
        capture->broken ? CU_STREAM_CAPTURE_STATUS_INVALIDATED : CU_STREAM_CAPTURE_STATUS_ACTIVE;
}

// NOLINTBEGIN(readability-non-const-parameter): the driver's signature
void get_capture_info(CUstream handle, CUstreamCaptureStatus* status, cuuint64_t* id,
                      CUgraph* graph, const CUgraphNode** nodes, size_t* node_count) {
  // NOLINTEND(readability-non-const-parameter)
  if (id != nullptr || nodes != nullptr || node_count != nullptr)
    not_modelled("a capture's id or nodes");
  is_capturing(handle, status);
  const auto stream = Stream::of(handle);
  if (graph != nullptr && stream->capture)
    *graph = reinterpret_cast<CUgraph>(stream->capture->graph.get());
}

void create_user_object(CUuserObject* handle, void* user, CUhostFn destroy, unsigned references,
                        unsigned /*flags*/) {
  if (references != 1) not_modelled("a user object with several references");
  const std::shared_ptr<void> reference(
      user, [destroy](void* gone) { call_from_driver_thread([=] { destroy(gone); }); });
  Handles<UserObject>::open(handle, std::make_shared<UserObject>(UserObject{reference}));
}

void retain_user_object(CUgraph graph, CUuserObject object, unsigned count, unsigned flags) {
  if (count != 1 || flags != CU_GRAPH_USER_OBJECT_MOVE) not_modelled("a shared user object");
  Graphs::get(graph)->user_objects.push_back(Handles<UserObject>::close(object));
}

void instantiate(CUgraphExec* executable, CUgraph graph, unsigned long long /*flags*/) {
  Graphs::open(executable, std::make_shared<Graph>(*Graphs::get(graph)));
}

void launch(CUgraphExec executable, CUstream handle) {
  const auto stream = Stream::of(handle);
  const std::shared_ptr<Graph> graph = Graphs::get(executable);
  for (const Work& node : graph->nodes) {
    for (const auto& used : node.uses) {
      if (used->retired()) complain("a graph was launched after its memory was freed");
    }
    stream->add(node);
  }
  stream->add({.run = [graph] {}});
}

void destroy(CUgraph graph) { Graphs::close(graph); }
void destroy_executable(CUgraphExec graph) { Graphs::close(graph); }

const Models models{
    MODEL(ThreadExchangeStreamCaptureMode, 10010, exchange_mode),
    MODEL(StreamBeginCapture, 10010, begin_capture),
    MODEL(StreamEndCapture, 10000, end_capture),
    MODEL(StreamIsCapturing, 10000, is_capturing),
    MODEL(StreamGetCaptureInfo, 11030, get_capture_info),
    MODEL(UserObjectCreate, 11030, create_user_object),
    MODEL(GraphRetainUserObject, 11030, retain_user_object),
    MODEL(GraphInstantiateWithFlags, 11040, instantiate),
    MODEL(GraphLaunch, 10000, launch),
    MODEL(GraphDestroy, 10000, destroy),
    MODEL(GraphExecDestroy, 10000, destroy_executable),
};

}  // namespace

void refuse_during_capture() {
  if (thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED) return;
  bool broke = false;
  for (const auto& stream : Stream::all()) {
    std::optional<Capture>& capture = stream->capture;
    if (!capture || capture->mode == CU_STREAM_CAPTURE_MODE_RELAXED) continue;
    const bool global = capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
                        thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
    if (global || capture->thread == std::this_thread::get_id()) broke = capture->broken = true;
  }
  require(!broke, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
}

}  // namespace simulated::cuda
