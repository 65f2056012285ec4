stdlib_modules += \
	stdlib/date.src \
	stdlib/optional.src \
	stdlib/random.src \
	stdlib/stream.src \
	stdlib/url.src

stdlib_modules += \
	stdlib/assets/assets.src

stdlib_modules += \
	stdlib/cli/cli-completion.src \
	stdlib/cli/cli-help.src \
	stdlib/cli/cli-parser.src \
	stdlib/cli/cli.src

stdlib_modules += \
	stdlib/core/core-assert.src \
	stdlib/core/core-bytes.src \
	stdlib/core/core-deque.src \
	stdlib/core/core-equal.src \
	stdlib/core/core-format.src \
	stdlib/core/core-iter.src \
	stdlib/core/core-list.src \
	stdlib/core/core-map.src \
	stdlib/core/core-number.src \
	stdlib/core/core-order.src \
	stdlib/core/core-set.src \
	stdlib/core/core-show.src \
	stdlib/core/core-sort.src \
	stdlib/core/core-string.src \
	stdlib/core/core.src

stdlib_modules += \
	stdlib/csv/csv-scanner.src \
	stdlib/csv/csv-table.src \
	stdlib/csv/csv-writer.src \
	stdlib/csv/csv.src

stdlib_modules += \
	stdlib/encoding/encoding-digits.src \
	stdlib/encoding/encoding-text.src \
	stdlib/encoding/encoding.src

stdlib_modules += \
	stdlib/glob/glob-compiler.src \
	stdlib/glob/glob-machine.src \
	stdlib/glob/glob.src

stdlib_modules += \
	stdlib/hash/hash.src

stdlib_modules += \
	stdlib/host/callback.src \
	stdlib/host/host-receive.src \
	stdlib/host/host-send.src \
	stdlib/host/host.src

stdlib_modules += \
	stdlib/json/json-parser.src \
	stdlib/json/json-reader.src \
	stdlib/json/json-writer.src \
	stdlib/json/json.src

stdlib_modules += \
	stdlib/math/math.src

stdlib_modules += \
	stdlib/regex/regex-machine.src \
	stdlib/regex/regex-parser.src \
	stdlib/regex/regex-program.src \
	stdlib/regex/regex-survey.src \
	stdlib/regex/regex-unicode.src \
	stdlib/regex/regex.src

stdlib_modules += \
	stdlib/toml/toml-parser.src \
	stdlib/toml/toml-reader.src \
	stdlib/toml/toml-scanner.src \
	stdlib/toml/toml-words.src \
	stdlib/toml/toml-writer.src \
	stdlib/toml/toml.src

stdlib_modules += \
	stdlib/walk/walk-names.src \
	stdlib/walk/walk-read.src \
	stdlib/walk/walk-write.src \
	stdlib/walk/walk.src

stdlib_modules += \
	stdlib/xml/xml-declarations.src \
	stdlib/xml/xml-doctype.src \
	stdlib/xml/xml-parser.src \
	stdlib/xml/xml-scanner.src \
	stdlib/xml/xml-writer.src \
	stdlib/xml/xml.src

stdlib_sources += \
	stdlib/natives.c stdlib/natives.h

stdlib_sources += \
	stdlib/assets/assets.c stdlib/assets/assets.h

stdlib_sources += \
	stdlib/core/bytes.c \
	stdlib/core/number.c \
	stdlib/core/search.c \
	stdlib/core/sort.c \
	stdlib/core/string.c

stdlib_sources += \
	stdlib/hash/hash.c \
	stdlib/hash/sha256.c stdlib/hash/sha256.h

stdlib_sources += \
	stdlib/math/circular.c \
	stdlib/math/exponential.c \
	stdlib/math/functions.h \
	stdlib/math/pair.h \
	stdlib/math/polar.c \
	stdlib/math/primitives.c \
	stdlib/math/tables.c stdlib/math/tables.h

EXTRA_DIST += stdlib/math/make_tables.py
