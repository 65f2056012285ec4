host_sources += \
	host/call.c \
	host/direct.c \
	host/event.c \
	host/extend.h \
	host/function.c \
	host/host.c \
	host/json.c \
	host/link.c \
	host/object.c \
	host/optional.c \
	host/plugin.c host/plugin.h \
	host/probe.c host/probe.h \
	host/source.c \
	host/state.h \
	host/tool.c host/tool.h \
	host/trace.c

include_HEADERS += host/lang.h
pkgconfig_DATA = lang.pc

# `make install prefix=DIR` may name another prefix than configure had.
install-data-hook:
	sed 's|^prefix=.*|prefix=$(prefix)|' lang.pc >'$(DESTDIR)$(pkgconfigdir)/lang.pc'
