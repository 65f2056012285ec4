/* What the files of this folder share. */
#ifndef COMPILER_ANALYSIS_STATE_H
#define COMPILER_ANALYSIS_STATE_H

#include "compiler/analysis/analysis.h"
#include "compiler/syntax/parser.h"

/* analysis.c */

/* The letters, digits and `_` that start at a place. */
Str analysis_word(const Source *source, uint32_t offset);

/* diagnose.c */

/* The first `syntax_errors` of the source's errors are the parser's. */
Diagnostics analysis_diagnose(Compiler *compiler, uint32_t syntax_errors);

/* index.c */

/* Adds the sights of the declarations, which the checker does not visit. */
void analysis_see_declarations(Compiler *compiler);
/* The first sight of a name that starts at a place; NULL if there is none. */
const Sight *analysis_sight(const Compiler *compiler, uint32_t offset);

/* meaning.c. Compiler.generics must be those in scope at the place. */

/* Whether the source could name it: it was found, and is not private to another module. */
bool analysis_is_visible(const Compiler *compiler, const Entity *entity);
Meaning analysis_of_entity(Compiler *compiler, Entity *entity);
Meaning analysis_of_slot(Compiler *compiler, Entity *entity, uint32_t slot);
Meaning analysis_of_local(Compiler *compiler, const Local *local);
/* One that is in scope at `offset`. */
Meaning analysis_of_type_parameter(Compiler *compiler, Str name, uint32_t offset);
/* The built-in method `len`. */
Meaning analysis_of_length(void);
/* `limit: int = ...`, where the type parameters are those of what has the slot. */
Str analysis_slot_text(Compiler *compiler, const Entity *entity, uint32_t slot);

#endif
