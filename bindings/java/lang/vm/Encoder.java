package lang.vm;

import java.lang.reflect.Array;
import java.math.BigInteger;
import java.util.Collection;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;

/** Java values to the JSON that crosses the boundary. */
final class Encoder {
    /** Deeper than the guest accepts. */
    private static final int MAX_DEPTH = 320;

    private final StringBuilder out = new StringBuilder();
    private final ToLongFunction<Object> handleOf;
    private int depth;

    private Encoder(ToLongFunction<Object> handleOf) {
        this.handleOf = handleOf;
    }

    static byte[] encode(Object value, ToLongFunction<Object> handleOf) {
        var encoder = new Encoder(handleOf);
        encoder.write(value);
        return Text.bytes(encoder.out.toString());
    }

    private void write(Object value) {
        if (++depth > MAX_DEPTH) {
            throw new LangException.WrongType("a value is nested too deeply, or contains itself", "");
        }
        if (value == null || value instanceof Boolean || value instanceof Long || value instanceof Integer
            || value instanceof Short || value instanceof Byte || value instanceof BigInteger) {
            out.append(value);
        } else if (value instanceof Double || value instanceof Float) {
            writeFloat(((Number) value).doubleValue());
        } else if (value instanceof String || value instanceof Character) {
            writeString(value.toString());
        } else if (value instanceof byte[] bytes) {
            writeTagged("$bytes", HexFormat.of().formatHex(bytes));
        } else if (value instanceof Collection<?> items) {
            writeEach("[", items, this::write, "]");
        } else if (value.getClass().isArray()) {
            writeEach("[", IntStream.range(0, Array.getLength(value)).boxed().toList(),
                index -> write(Array.get(value, index)), "]");
        } else if (value instanceof Map<?, ?> map) {
            writeMap(map);
        } else if (value instanceof Optional<?> option) {
            write(option.orElse(null));
        } else if (value instanceof Some some) {
            writeTagged("$some", some.value());
        } else {
            writeTagged("$object", handleOf.applyAsLong(value instanceof HostObject held ? held.value() : value));
        }
        depth--;
    }

    private void writeFloat(double value) {
        if (Double.isFinite(value)) {
            out.append(value);
        } else {
            writeTagged("$float", Double.isNaN(value) ? "nan" : value > 0 ? "inf" : "-inf");
        }
    }

    private void writeString(String text) {
        if (!Text.isUnicode(text)) {
            writeTagged("$string", HexFormat.of().formatHex(Text.bytes(text)));
            return;
        }
        out.append('"');
        for (char unit : text.toCharArray()) {
            if (unit < ' ' || unit == '"' || unit == '\\') {
                out.append("\\u").append(HexFormat.of().toHexDigits(unit));
            } else {
                out.append(unit);
            }
        }
        out.append('"');
    }

    private void writeMap(Map<?, ?> map) {
        boolean plain = map.keySet().stream()
            .allMatch(key -> key instanceof String name && !name.startsWith("$") && Text.isUnicode(name));
        writeEach(plain ? "{" : "{\"$map\":[", map.entrySet(), entry -> {
            out.append(plain ? "" : "[");
            write(entry.getKey());
            out.append(plain ? ':' : ',');
            write(entry.getValue());
            out.append(plain ? "" : "]");
        }, plain ? "}" : "]}");
    }

    private void writeTagged(String tag, Object content) {
        out.append("{\"").append(tag).append("\":");
        write(content);
        out.append('}');
    }

    private <T> void writeEach(String open, Collection<T> items, Consumer<T> writer, String close) {
        out.append(open);
        String separator = "";
        for (T item : items) {
            out.append(separator);
            writer.accept(item);
            separator = ",";
        }
        out.append(close);
    }
}
