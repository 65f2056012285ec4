platform_modules += \
	platform/ffi/c.src

platform_modules += \
	platform/loop/events-output.src \
	platform/loop/events-request.src \
	platform/loop/events-scope.src \
	platform/loop/events-wait.src \
	platform/loop/events.src \
	platform/loop/handle.src \
	platform/loop/queue.src

platform_modules += \
	platform/plugin/plugin.src

platform_modules += \
	platform/posix/default_path.bsd.src \
	platform/posix/default_path.posix.src \
	platform/posix/dirs.posix.src \
	platform/posix/path_rules.posix.src \
	platform/posix/programs.posix.src

platform_modules += \
	platform/std/fs-errors.src \
	platform/std/fs-file.src \
	platform/std/fs-tree.src \
	platform/std/fs.src \
	platform/std/gzip.src \
	platform/std/io.src \
	platform/std/net.src \
	platform/std/os.src \
	platform/std/path.src \
	platform/std/process.src \
	platform/std/signal.src \
	platform/std/tar-places.src \
	platform/std/tar-reader.src \
	platform/std/tar.src \
	platform/std/task-channel.src \
	platform/std/task-interrupt.src \
	platform/std/task-scope.src \
	platform/std/task.src \
	platform/std/time.src

platform_modules += \
	platform/term/term-progress.src \
	platform/term/term-question.src \
	platform/term/term-text.src \
	platform/term/term.src

platform_modules += \
	platform/win32/dirs.win32.src \
	platform/win32/path_rules.win32.src \
	platform/win32/programs.win32.src

platform_modules += \
	platform/worker/worker-channel.src \
	platform/worker/worker-thread.src \
	platform/worker/worker.src

platform_posix_sources += \
	platform/posix/c_loader.c \
	platform/posix/code_memory.c \
	platform/posix/environment.c \
	platform/posix/executable.c \
	platform/posix/files.c \
	platform/posix/listener.c \
	platform/posix/loop.c \
	platform/posix/port.c \
	platform/posix/signals.c \
	platform/posix/spawn.c \
	platform/posix/terminal.c

platform_sources += \
	platform/code_memory.h \
	platform/descriptor.c platform/descriptor.h \
	platform/draft.c platform/draft.h \
	platform/environment.h \
	platform/file.c platform/file.h \
	platform/grant.c platform/grant.h \
	platform/platform.c platform/platform.h \
	platform/port.h \
	platform/signals.h \
	platform/spawn.h \
	platform/state.h \
	platform/system.c platform/system.h

platform_sources += \
	platform/ffi/blocking.c \
	platform/ffi/bundle.c platform/ffi/bundle.h \
	platform/ffi/call.c \
	platform/ffi/callback.c \
	platform/ffi/functions.c platform/ffi/functions.h \
	platform/ffi/library.c platform/ffi/library.h \
	platform/ffi/loader.h \
	platform/ffi/order.c \
	platform/ffi/signature.c platform/ffi/signature.h \
	platform/ffi/state.h \
	platform/ffi/stub.c platform/ffi/stub.h \
	platform/ffi/value.c

platform_sources += \
	platform/loop/companion.c platform/loop/companion.h \
	platform/loop/job.c platform/loop/job.h \
	platform/loop/listener.h \
	platform/loop/outlet.c platform/loop/outlet.h \
	platform/loop/pool.c platform/loop/pool.h \
	platform/loop/request.c platform/loop/request.h \
	platform/loop/sentinel.c platform/loop/sentinel.h \
	platform/loop/stream.c platform/loop/stream.h \
	platform/loop/stream_file.c \
	platform/loop/stream_watched.c \
	platform/loop/tether.c platform/loop/tether.h

platform_sources += \
	platform/plugin/plugin.c platform/plugin/plugin.h

platform_sources += \
	platform/roots/folder.c platform/roots/folder.h \
	platform/roots/packed.c platform/roots/packed.h \
	platform/roots/roots.c platform/roots/roots.h \
	platform/roots/shelf.c platform/roots/shelf.h \
	platform/roots/tarball.c platform/roots/tarball.h

platform_sources += \
	platform/std/clock.c \
	platform/std/fs.c \
	platform/std/gzip.c \
	platform/std/net.c \
	platform/std/os.c \
	platform/std/output.c \
	platform/std/process.c \
	platform/std/signal.c

platform_sources += \
	platform/term/footer.c platform/term/footer.h \
	platform/term/term.c platform/term/term.h \
	platform/term/terminal.h

platform_sources += \
	platform/worker/baton.c platform/worker/baton.h \
	platform/worker/channel.c \
	platform/worker/letter.c \
	platform/worker/peer.c \
	platform/worker/state.h \
	platform/worker/thread.c \
	platform/worker/waiter.c \
	platform/worker/worker.h

platform_win32_sources += \
	platform/win32/c_loader.c \
	platform/win32/code_memory.c \
	platform/win32/console.c platform/win32/console.h \
	platform/win32/environment.c \
	platform/win32/files.c \
	platform/win32/listener.c \
	platform/win32/port.c \
	platform/win32/signals.c \
	platform/win32/spawn.c \
	platform/win32/terminal.c
