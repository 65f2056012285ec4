# A C test program links with $(core_libraries), or with $(runtime_libraries) $(system_libraries).
check_PROGRAMS +=

test-programs: $(check_PROGRAMS)
.PHONY: test-programs

# TESTFLAGS are the arguments of tests/run.
check-local:
	$(PYTHON) $(srcdir)/tests/run --build . $(TESTFLAGS)

# The test programs and their runner, for any system's langrun. Made afresh each time, as it holds hundreds of files.
kit: $(bin_PROGRAMS)
	$(AM_V_GEN)$(PYTHON) $(srcdir)/tests/kit/make . kit.tar.gz
.PHONY: kit
CLEANFILES += kit.tar.gz

if MPFR
check_PROGRAMS += tests/numbers/elementary tests/numbers/float_text
endif
tests_numbers_elementary_CPPFLAGS = $(AM_CPPFLAGS) $(MPFR_CFLAGS)
tests_numbers_elementary_LDADD = $(core_libraries) $(MPFR_LIBS) -lm
tests_numbers_float_text_CPPFLAGS = $(AM_CPPFLAGS) $(MPFR_CFLAGS)
tests_numbers_float_text_LDADD = $(core_libraries) $(MPFR_LIBS) -lm

# scripts/fuzz builds these, with clang.
fuzzers = tests/fuzz/compiler tests/fuzz/tar tests/fuzz/unit
EXTRA_PROGRAMS += $(fuzzers)
fuzzers: $(fuzzers)
.PHONY: fuzzers
tests_fuzz_compiler_LDADD = libcompiler.la $(core_libraries)
tests_fuzz_compiler_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_tar_LDADD = $(core_libraries)
tests_fuzz_tar_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_unit_SOURCES = tests/fuzz/fuzz.h tests/fuzz/unit.c tests/fuzz/unit_mutator.c
tests_fuzz_unit_LDADD = $(core_libraries)
tests_fuzz_unit_LDFLAGS = -fsanitize=fuzzer

if PLATFORM
check_PROGRAMS += tests/frozen/dump_std
endif
tests_frozen_dump_std_LDADD = $(runtime_libraries)

if PLATFORM
check_PROGRAMS += tests/rights/stated
endif
tests_rights_stated_LDADD = $(runtime_libraries)

if PLATFORM
check_PROGRAMS += tests/embed/api tests/embed/conformance
noinst_PROGRAMS += examples/embed/host
endif
tests_embed_api_LDADD = libcompiler.la $(runtime_libraries) $(system_libraries)
tests_embed_api_DEPENDENCIES = libcompiler.la $(runtime_libraries)
tests_embed_conformance_LDADD = $(core_libraries)
examples_embed_host_CPPFLAGS = -I$(top_srcdir)/host
examples_embed_host_LDADD = $(runtime_libraries) $(system_libraries)
examples_embed_host_DEPENDENCIES = $(runtime_libraries)

if PLATFORM
check_PROGRAMS += tests/platform/host
endif
tests_platform_host_LDADD = $(runtime_libraries) $(system_libraries)
tests_platform_host_DEPENDENCIES = $(runtime_libraries)

if PLATFORM
check_PROGRAMS += tests/vm/compiling tests/vm/limits tests/differential/interleave
endif
tests_vm_compiling_LDADD = $(runtime_libraries) $(system_libraries)
tests_vm_compiling_DEPENDENCIES = $(runtime_libraries)
tests_vm_limits_LDADD = $(runtime_libraries) $(system_libraries)
tests_vm_limits_DEPENDENCIES = $(runtime_libraries)
tests_differential_interleave_LDADD = $(runtime_libraries) $(system_libraries)
tests_differential_interleave_DEPENDENCIES = $(runtime_libraries)

if PLATFORM
check_PROGRAMS += tests/library/core/vectors
endif
tests_library_core_vectors_LDADD = $(runtime_libraries) $(system_libraries)
tests_library_core_vectors_DEPENDENCIES = $(runtime_libraries)
