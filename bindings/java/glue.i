// The C++ that the typemaps of native.i call.
%{
#include <gpubaton/gpubaton.h>
#include <gpubaton/vulkan.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace {

JavaVM* java_vm = nullptr;

// JNI's own conversions are not UTF-8 beyond U+FFFF, and other languages must see the same names.
jstring make_string(JNIEnv* env, std::string_view utf8) {
  jbyteArray bytes = env->NewByteArray(utf8.size());
  jstring charset = bytes == nullptr ? nullptr : env->NewStringUTF("UTF-8");
  if (charset == nullptr) return nullptr;
  env->SetByteArrayRegion(bytes, 0, utf8.size(), reinterpret_cast<const jbyte*>(utf8.data()));
  jclass type = env->GetObjectClass(charset);
  jmethodID make = env->GetMethodID(type, "<init>", "([BLjava/lang/String;)V");
  auto* made = static_cast<jstring>(env->NewObject(type, make, bytes, charset));
  for (jobject local : std::initializer_list<jobject>{bytes, charset, type}) env->DeleteLocalRef(local);
  return made;
}

// False if Java has thrown, or if a C string cannot carry it: it has a NUL or half a surrogate pair.
bool read_string(JNIEnv* env, jstring given, std::string& utf8) {
  jclass type = env->GetObjectClass(given);
  jstring charset = env->NewStringUTF("UTF-8");
  if (charset == nullptr) return false;
  auto* bytes = static_cast<jbyteArray>(env->CallObjectMethod(
      given, env->GetMethodID(type, "getBytes", "(Ljava/lang/String;)[B"), charset));
  if (env->ExceptionCheck()) return false;
  utf8.resize(env->GetArrayLength(bytes));
  env->GetByteArrayRegion(bytes, 0, utf8.size(), reinterpret_cast<jbyte*>(utf8.data()));
  jstring again = make_string(env, utf8.c_str());
  if (env->ExceptionCheck()) return false;
  const bool same = env->CallBooleanMethod(
      given, env->GetMethodID(type, "equals", "(Ljava/lang/Object;)Z"), again);
  return !env->ExceptionCheck() && same;
}

void throw_last_error(JNIEnv* env) {
  gpb_error_info info{.struct_size = sizeof info};
  gpb_get_error_info(&info);
  const char* const parts[] = {gpb_error_message(), info.operation, info.cause, info.remedy,
                               info.driver};
  jvalue arguments[7];
  for (size_t i = 0; i < std::size(parts); ++i) {
    arguments[i].l = make_string(env, parts[i]);
    if (env->ExceptionCheck()) return;
  }
  arguments[5].i = info.status;
  arguments[6].j = info.driver_code;
  jclass type = env->FindClass("gpubaton/GpbException");
  if (type == nullptr) return;
  jmethodID make = env->GetMethodID(type, "<init>",
                                    "(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;"
                                    "Ljava/lang/String;Ljava/lang/String;IJ)V");
  if (jobject error = env->NewObjectA(type, make, arguments)) {
    env->Throw(static_cast<jthrowable>(error));
  }
}

std::vector<jlong> read_longs(JNIEnv* env, jlongArray array) {
  std::vector<jlong> values(array == nullptr ? 0 : env->GetArrayLength(array));
  if (!values.empty()) env->GetLongArrayRegion(array, 0, values.size(), values.data());
  return values;
}

jlongArray make_longs(JNIEnv* env, const std::vector<jlong>& values) {
  jlongArray array = env->NewLongArray(values.size());
  if (array != nullptr) env->SetLongArrayRegion(array, 0, values.size(), values.data());
  return array;
}

// A layout travels as its dtype and then its shape. The library refuses a rank that is too high.
gpb_layout read_layout(JNIEnv* env, jlongArray packed) {
  const auto values = read_longs(env, packed);
  gpb_layout layout{static_cast<gpb_dtype>(values[0]), static_cast<uint32_t>(values.size() - 1)};
  std::copy_n(values.begin() + 1, std::min<size_t>(layout.rank, GPB_MAX_RANK), layout.shape);
  return layout;
}

jlongArray pack_layout(JNIEnv* env, const gpb_layout& layout) {
  std::vector<jlong> values{layout.dtype};
  std::copy_n(layout.shape, std::min<size_t>(layout.rank, GPB_MAX_RANK), back_inserter(values));
  return make_longs(env, values);
}

// A Runnable that the library calls once, on any thread, if the call that it is given to succeeds.
class Release {
 public:
  ~Release() {
    if (action_ != nullptr) env_->DeleteGlobalRef(action_);
  }

  void offer(JNIEnv* env, jobject action, gpb_callback& callback, void*& user) {
    env_ = env;
    user = action_ = env->NewGlobalRef(action);
    callback = action_ == nullptr ? nullptr : run;
  }

  void taken() { action_ = nullptr; }

 private:
  static void run(void* user) {
    JNIEnv* env = nullptr;
    auto** slot = reinterpret_cast<void**>(&env);
    const bool foreign = java_vm->GetEnv(slot, JNI_VERSION_1_8) != JNI_OK;
    if (foreign && java_vm->AttachCurrentThreadAsDaemon(slot, nullptr) != JNI_OK) return;
    auto* action = static_cast<jobject>(user);
    jclass type = env->GetObjectClass(action);
    env->CallVoidMethod(action, env->GetMethodID(type, "run", "()V"));
    if (env->ExceptionCheck()) env->ExceptionDescribe();
    env->DeleteLocalRef(type);
    env->DeleteGlobalRef(action);
    if (foreign) java_vm->DetachCurrentThread();
  }

  JNIEnv* env_ = nullptr;
  jobject action_ = nullptr;
};

// A GpbArray as a gpb_array, for the length of one call.
struct ArrayArgument {
  gpb_array array{.struct_size = sizeof array};
  std::vector<jlong> strides;
  Release release;

  bool read(JNIEnv* env, jobject given, std::string_view function) {
    jclass type = env->GetObjectClass(given);
    const auto field = [&](const char* name, const char* signature) {
      return env->GetFieldID(type, name, signature);
    };
    const auto longs = [&](const char* name) {
      return static_cast<jlongArray>(env->GetObjectField(given, field(name, "[J")));
    };
    const bool is_written = function == "gpb_read" || function == "gpb_gl_read_framebuffer";
    if (is_written && env->GetBooleanField(given, field("readOnly", "Z"))) {
      SWIG_JavaThrowException(env, SWIG_JavaIllegalArgumentException, "the buffer is read-only");
      return false;
    }
    array.flags = env->GetIntField(given, field("flags", "I"));
    array.data = reinterpret_cast<void*>(env->GetLongField(given, field("data", "J")));
    array.layout = read_layout(env, longs("layout"));
    strides = read_longs(env, longs("strides"));
    array.strides = strides.empty() ? nullptr : strides.data();
    if (function != "gpb_is_drawable") {
      jobject action = env->GetObjectField(given, field("release", "Ljava/lang/Runnable;"));
      release.offer(env, action, array.release, array.user);
    }
    return true;
  }
};

// A result with its own copy of each string and array, since the library's last only for a while.
template <class Result>
struct Snapshot : Result {
  std::vector<std::vector<char>> copies;

  template <class Element>
  void copy(const Element*& elements, size_t count) {
    const auto* bytes = reinterpret_cast<const char*>(elements);
    const auto& own = copies.emplace_back(bytes, bytes + count * sizeof(Element));
    elements = reinterpret_cast<const Element*>(own.data());
  }
};

template <class Result, class... Members>
Result* snapshot(const Result& result, Members... strings) {
  auto* made = new Snapshot<Result>{result};
  (made->copy(made->*strings, std::string_view(result.*strings).size() + 1), ...);
  return made;
}

template <class Result>
Result* keep(const Result& result) {
  return new Result(result);
}
gpb_error_info* keep(const gpb_error_info& info) {
  using Info = gpb_error_info;
  return snapshot(info, &Info::operation, &Info::cause, &Info::remedy, &Info::driver);
}
gpb_device_info* keep(const gpb_device_info& info) {
  return snapshot(info, &gpb_device_info::name);
}
gpb_graphics_info* keep(const gpb_graphics_info& info) {
  return snapshot(info, &gpb_graphics_info::name, &gpb_graphics_info::warning);
}
gpb_diagnosis* keep(const gpb_diagnosis& diagnosis) {
  return snapshot(diagnosis, &gpb_diagnosis::text, &gpb_diagnosis::json);
}
gpb_published* keep(const gpb_published& published) {
  return snapshot(published, &gpb_published::text);
}
gpb_vulkan_sync* keep(const gpb_vulkan_sync& sync) {
  auto* made = new Snapshot<gpb_vulkan_sync>{sync};
  made->copy(made->wait_semaphores, sync.wait_count);
  made->copy(made->wait_values, sync.wait_count);
  made->copy(made->wait_stages, sync.wait_count);
  return made;
}

// For a string in a descriptor. A program uses only a few, so they are never freed.
const char* intern(const char* text) {
  static std::mutex mutex;
  static auto& texts = *new std::set<std::string>;
  const std::scoped_lock lock(mutex);
  return text == nullptr ? nullptr : texts.emplace(text).first->c_str();
}

// DLPack's DLTensor, DLManagedTensor and DLManagedTensorVersioned.
struct Tensor {
  char* data;
  int32_t device_type, device_id, rank;
  uint8_t type_code, type_bits;
  uint16_t type_lanes;
  int64_t *shape, *strides;
  uint64_t byte_offset;
};
struct Managed {
  Tensor tensor;
  void* context;
  void (*deleter)(Managed*);
};
struct ManagedVersioned {
  uint32_t major, minor;
  void* context;
  void (*deleter)(ManagedVersioned*);
  uint64_t flags;
  Tensor tensor;
};

void deleteTensor(void* tensor, uint32_t flags) {
  if (tensor == nullptr) return;
  const auto destroy = [](auto* managed) { managed->deleter(managed); };
  if ((flags & GPB_DLPACK_VERSIONED) != 0) return destroy(static_cast<ManagedVersioned*>(tensor));
  destroy(static_cast<Managed*>(tensor));
}

int64_t tensorSize(void* managed) {
  const Tensor& tensor = static_cast<Managed*>(managed)->tensor;
  int64_t size = tensor.type_bits / 8;
  for (int32_t axis = 0; axis < tensor.rank; ++axis) size *= tensor.shape[axis];
  return size;
}

jobject tensorBytes(JNIEnv* env, void* managed, int64_t offset, int64_t size) {
  const Tensor& tensor = static_cast<Managed*>(managed)->tensor;
  return env->NewDirectByteBuffer(tensor.data + tensor.byte_offset + offset, size);
}

void* bufferAddress(JNIEnv* env, jobject buffer) { return env->GetDirectBufferAddress(buffer); }

void closeDescriptor(int64_t descriptor) {
  if (descriptor == static_cast<int>(descriptor)) close(static_cast<int>(descriptor));
}

}  // namespace

extern "C" JNIEXPORT jint JNI_OnLoad(JavaVM* vm, void*) {
  java_vm = vm;
  return JNI_VERSION_1_8;
}
%}
