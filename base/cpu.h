/* The instructions that a CPU has beyond those that every CPU of its kind does. */
#ifndef BASE_CPU_H
#define BASE_CPU_H

/* A set of the flags below. Code that is given 0 uses none of them, and gives the same results. */
typedef unsigned CpuFeatures;

enum {
    CPU_KNOWN = 1 << 0, /* in every answer, so that 0 can mean that no one has asked */
    CPU_AVX2 = 1 << 1,
    CPU_BMI2 = 1 << 2,
    CPU_SHA256 = 1 << 3,
    CPU_SLOW_JUMPS = 1 << 4, /* it may be a Skylake or an heir, which needs jumps kept within 32 bytes */
};

/* Under a hypervisor this takes microseconds, so ask late and keep the answer. */
CpuFeatures cpu_features(void);

#endif
