/* The steps that compile_module takes after parsing, for compiler/analysis/, which goes on after errors. */
#ifndef COMPILER_BUILD_STAGES_H
#define COMPILER_BUILD_STAGES_H

#include "compiler/check/model.h"

/* Names the module, and opens std.core. */
void compile_start(Compiler *compiler);
void compile_check(Compiler *compiler);
/* For a module that has no error so far: generates its code, finds its warnings and appends its unit. */
bool compile_finish(Compiler *compiler, Text *out);
/* Appends Compiler.unit as it stands. */
bool compile_write(Compiler *compiler, Text *out);

#endif
