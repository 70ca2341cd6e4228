// Element types.
#include "core/arrays/layout.hpp"

using namespace gpb;

const char* gpb_dtype_name(gpb_dtype dtype) {
  return dtype < dtypes().size() ? dtypes()[dtype].name : nullptr;
}
