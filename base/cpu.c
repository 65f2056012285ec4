/* Asking the CPU what it can do. */
#include "base/cpu.h"

#ifdef __x86_64__

#include <cpuid.h>
#include <stdbool.h>

/* Whether the system saves the wide registers when it switches threads. */
static bool cpu_keeps_wide_registers(void)
{
    enum { SSE_AND_AVX_STATE = 6 };
    unsigned low, high;
    __asm__("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return (low & SSE_AND_AVX_STATE) == SSE_AND_AVX_STATE;
}

CpuFeatures cpu_features(void)
{
    unsigned highest, maker, basic, extended, a, b, c, d;
    __cpuid(0, highest, maker, c, d);
    if (highest < 7)
        return CPU_KNOWN;
    __cpuid(1, a, b, basic, d);
    __cpuid_count(7, 0, a, extended, c, d);
    bool avx2 = (extended & bit_AVX2) && (basic & bit_OSXSAVE) && cpu_keeps_wide_registers();
    bool sha = (extended & bit_SHA) && (basic & bit_SSE4_1);
    return CPU_KNOWN | (avx2 ? CPU_AVX2 : 0) | (extended & bit_BMI2 ? CPU_BMI2 : 0) | (sha ? CPU_SHA256 : 0) |
           (maker == signature_INTEL_ebx && !sha ? CPU_SLOW_JUMPS : 0);
}

#else

CpuFeatures cpu_features(void)
{
#ifdef __ARM_FEATURE_SHA2
    return CPU_KNOWN | CPU_SHA256;
#else
    return CPU_KNOWN;
#endif
}

#endif
