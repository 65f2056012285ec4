/* The primitives under std.assets. They make no system call, so every VM can have them. */
#ifndef LOADER_ROOTS_ASSETS_H
#define LOADER_ROOTS_ASSETS_H

#include "loader/roots/root.h"
#include "vm/native.h"

/* Serves the files under `assets/` in `root`, which must outlive the VM. Until then there are none. */
void assets_attach(Vm *vm, Root *root);

/* For VmHost.find_native; NULL if the name is not one of them. */
NativeFunction *assets_find_native(Str name);

#endif
