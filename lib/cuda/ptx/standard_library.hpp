// As much of the standard library as the kernels use. NVRTC has none, so compile.py gives it this
// file under the name of each standard header.
#ifndef GPB_STANDARD_LIBRARY
#define GPB_STANDARD_LIBRARY

using int8_t = signed char;
using int16_t = short;
using int32_t = int;
using int64_t = long long;
using uint8_t = unsigned char;
using uint16_t = unsigned short;
using uint32_t = unsigned;
using uint64_t = unsigned long long;

#define UINT32_MAX 0xFFFFFFFFU
#define HUGE_VAL __longlong_as_double(0x7FF0000000000000LL)

namespace std {
using ::fabs;
using ::fma;
using ::fmax;
using ::fmin;
using ::isnan;
using ::rint;
}  // namespace std

#endif
