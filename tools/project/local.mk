lang_SOURCES += tools/project/project.c tools/project/project.h

builtin_modules += \
	tools/project/plan.src
