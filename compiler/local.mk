compiler_sources += \
	compiler/build/build.c compiler/build/build.h \
	compiler/build/catalog.c compiler/build/catalog.h \
	compiler/build/compile.c compiler/build/compile.h \
	compiler/build/find.c compiler/build/find.h \
	compiler/build/named.c \
	compiler/build/package.c compiler/build/package.h \
	compiler/build/workspace.h

compiler_sources += \
	compiler/check/bound.c compiler/check/bound.h \
	compiler/check/call.c \
	compiler/check/check.c compiler/check/check.h \
	compiler/check/control.c \
	compiler/check/coverage.c \
	compiler/check/declare.c compiler/check/declare.h \
	compiler/check/declare_c.c \
	compiler/check/declare_import.c \
	compiler/check/declare_interface.c \
	compiler/check/global.c \
	compiler/check/library.c compiler/check/library.h \
	compiler/check/model.h \
	compiler/check/name.c \
	compiler/check/notation.c \
	compiler/check/operator.c \
	compiler/check/pattern.c \
	compiler/check/row.h \
	compiler/check/scope.c compiler/check/scope.h \
	compiler/check/suggest.c compiler/check/suggest.h \
	compiler/check/ty.c compiler/check/ty.h

compiler_sources += \
	compiler/emit/arms.c \
	compiler/emit/assert.c \
	compiler/emit/control.c \
	compiler/emit/emit.c compiler/emit/emit.h \
	compiler/emit/generate.c compiler/emit/generate.h \
	compiler/emit/loop.c \
	compiler/emit/mark.c \
	compiler/emit/notation.c \
	compiler/emit/operator.c \
	compiler/emit/pattern.c \
	compiler/emit/stamp.c compiler/emit/stamp.h \
	compiler/emit/tables.c compiler/emit/tables.h

compiler_sources += \
	compiler/syntax/ast.h \
	compiler/syntax/declaration.c \
	compiler/syntax/expression.c \
	compiler/syntax/function.c \
	compiler/syntax/lexer.c compiler/syntax/lexer.h \
	compiler/syntax/literal.c compiler/syntax/literal.h \
	compiler/syntax/parse.h \
	compiler/syntax/parser.c compiler/syntax/parser.h \
	compiler/syntax/pattern.c \
	compiler/syntax/range.c \
	compiler/syntax/report.c \
	compiler/syntax/source.c compiler/syntax/source.h \
	compiler/syntax/statement.c \
	compiler/syntax/template.c \
	compiler/syntax/tokens.def \
	compiler/syntax/type.c

compiler_sources += \
	compiler/warn/arms.c \
	compiler/warn/effect.c compiler/warn/effect.h compiler/warn/effect_state.h \
	compiler/warn/flow.c \
	compiler/warn/unused.c \
	compiler/warn/warn.c compiler/warn/warn.h
