/* The primitives under std.assets. They make no system call, so every VM can have them. */
#ifndef STDLIB_ASSETS_ASSETS_H
#define STDLIB_ASSETS_ASSETS_H

#include "loader/roots/root.h"
#include "vm/native.h"

/* Serves the files under `assets/` in `root`, which must outlive the VM. Until then there are none. */
void assets_attach(Vm *vm, Root *root);

#endif
