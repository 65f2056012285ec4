/* A unit's stamp: the hash of its source, then all that the compiler learnt from other modules, as the notes
 * of loader/unit/notes.h. While those stay the same, compiling again would give the same unit. */
#ifndef COMPILER_EMIT_STAMP_H
#define COMPILER_EMIT_STAMP_H

#include "compiler/check/model.h"

/* All that the compiler can learn by seeking a name, as a number: 0 if it finds nothing, and 1 if it finds
 * something that is not exported. */
uint64_t stamp_hash_symbol(const Unit *unit, Str name);

void stamp_start(Compiler *compiler);
/* Records, by inverting the source's hash, that the module has warnings, or may gain some from a change that
 * the notes do not follow. Whoever wants warnings must then compile it again. */
void stamp_mark_unsettled(Compiler *compiler);
/* Records that the result depends on a symbol; with an empty name, on the module's being there. */
void stamp_note(Compiler *compiler, const Library *library, Str name);
/* The same for a name that no entity has, however often it is sought. */
void stamp_note_once(Compiler *compiler, Library *library, Str name);

/* A name that stands for which names the module re-exports, and from where. */
#define STAMP_RE_EXPORTS "*"

#endif
