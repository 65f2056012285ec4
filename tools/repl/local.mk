lang_SOURCES += \
	tools/repl/entry.c tools/repl/entry.h \
	tools/repl/phrase.c tools/repl/phrase.h \
	tools/repl/repl.c tools/repl/repl.h \
	tools/repl/session.c tools/repl/session.h

builtin_modules += tools/repl/console.src tools/repl/editor.src
