builtin_modules += \
	tools/lsp/framing.src
