compiler_sources += \
	compiler/analysis/analysis.c compiler/analysis/analysis.h \
	compiler/analysis/call.c \
	compiler/analysis/complete.c \
	compiler/analysis/diagnose.c \
	compiler/analysis/index.c \
	compiler/analysis/meaning.c \
	compiler/analysis/outline.c compiler/analysis/outline.h \
	compiler/analysis/position.c compiler/analysis/position.h \
	compiler/analysis/state.h \
	compiler/build/stages.h
