lang_SOURCES += tools/project/glance.c tools/project/glance.h tools/project/project.c tools/project/project.h

builtin_modules += \
	tools/project/cache.src \
	tools/project/commands.src \
	tools/project/edit.src \
	tools/project/graph.src \
	tools/project/host.src \
	tools/project/improve.src \
	tools/project/index.src \
	tools/project/install.src \
	tools/project/lock.src \
	tools/project/main.src \
	tools/project/manifest.src \
	tools/project/names.src \
	tools/project/needs.src \
	tools/project/outline.src \
	tools/project/places.src \
	tools/project/plan.src \
	tools/project/publish.src \
	tools/project/remote.src \
	tools/project/report.src \
	tools/project/runtime.src \
	tools/project/select.src \
	tools/project/settings.src \
	tools/project/signing.src \
	tools/project/source.src \
	tools/project/store.src \
	tools/project/table.src \
	tools/project/update.src \
	tools/project/workspace.src
