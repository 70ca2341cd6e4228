/** @file
 * Element types and shapes. The rules in gpubaton.h hold here.
 */
#ifndef GPUBATON_LAYOUTS_H
#define GPUBATON_LAYOUTS_H

#include "errors.h"

#ifdef __cplusplus
extern "C" {
#endif

/** The type of an element. */
typedef uint32_t gpb_dtype;
/** Values of gpb_dtype. */
enum {
  GPB_UINT8 = 0,      /**< The default: plain bytes. */
  GPB_INT8 = 1,       /**< `int8_t`. */
  GPB_UINT16 = 2,     /**< `uint16_t`. */
  GPB_INT16 = 3,      /**< `int16_t`. */
  GPB_UINT32 = 4,     /**< `uint32_t`. */
  GPB_INT32 = 5,      /**< `int32_t`. */
  GPB_UINT64 = 6,     /**< `uint64_t`. */
  GPB_INT64 = 7,      /**< `int64_t`. */
  GPB_FLOAT16 = 8,    /**< IEEE half precision. */
  GPB_BFLOAT16 = 9,   /**< The upper half of a `float`. */
  GPB_FLOAT32 = 10,   /**< `float`. */
  GPB_FLOAT64 = 11,   /**< `double`. */
  GPB_BOOL = 12,      /**< One byte, 0 or 1. */
  GPB_COMPLEX64 = 13, /**< Two `float`s. */
  GPB_COMPLEX128 = 14 /**< Two `double`s. */
};

/** NumPy's name of a type, such as "float32", or NULL for no type. The string is static.
 *
 * Does not block. Needs no GL context. */
GPB_API const char* gpb_dtype_name(gpb_dtype dtype);

#define GPB_MAX_RANK 8 /**< The most axes that an array can have. */

/** A dense array in C order. This struct never grows. */
typedef struct gpb_layout {
  gpb_dtype dtype;             /**< The type of an element. */
  uint32_t rank;               /**< 1 to GPB_MAX_RANK. */
  int64_t shape[GPB_MAX_RANK]; /**< Elements along each axis; 0 makes it empty. */
} gpb_layout;

#ifdef __cplusplus
}
#endif

#endif
