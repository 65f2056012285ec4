lang_SOURCES += tools/debug/debug.c tools/debug/debug.h tools/debug/outline.c

builtin_modules += \
	tools/debug/adapter.src \
	tools/debug/agent.src \
	tools/debug/breakpoints.src \
	tools/debug/evaluate.src \
	tools/debug/outline.src \
	tools/debug/probe-view.src \
	tools/debug/probe.src \
	tools/debug/protocol.src \
	tools/debug/stacks.src \
	tools/debug/values.src
