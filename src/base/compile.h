/* How formulas and loops are compiled. */
#ifndef HD_BASE_COMPILE_H
#define HD_BASE_COMPILE_H

/* A scalar formula, written once for the CPU's loops and for device code. */
#ifdef __CUDACC__
#define HD_FORMULA static __host__ __device__ __forceinline__
#else
#define HD_FORMULA static inline __attribute__((always_inline))
#endif

/* Zeros a small struct. For an initialiser GCC uses a string instruction, which takes longer to
 * start than a tiny launch does to describe. */
#define HD_ZERO(object)                                                                            \
    _Pragma("GCC unroll 8") for (size_t at_ = 0; at_ < sizeof(object); at_ += 64)                  \
        __builtin_memset((char *)&(object) + at_, 0,                                               \
                         sizeof(object) - at_ < 64 ? sizeof(object) - at_ : 64)

/* Compiles a function for several instruction sets, of which the loader picks one. That happens
 * too early for the thread sanitiser. */
#if !defined(__x86_64__) || defined(__clang__) || defined(__SANITIZE_THREAD__)
#define HD_VECTORISED
#elif __GNUC__ >= 12
#define HD_VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define HD_VECTORISED __attribute__((target_clones("avx512f", "avx2", "default")))
#endif

#endif
