/* The workspace of the commands that compile: files on disk, and messages on standard error. */
#ifndef TOOLS_DISK_H
#define TOOLS_DISK_H

#include "compiler/build/workspace.h"

extern const Workspace disk_workspace;

#endif
