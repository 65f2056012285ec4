package lang.vm;

import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongFunction;

/** The JSON that liblang writes, which is well formed and has no spaces, to Java values. */
final class Decoder {
    private final String json;
    private final LongFunction<Object> objectOf;
    private int at;

    private Decoder(String json, LongFunction<Object> objectOf) {
        this.json = json;
        this.objectOf = objectOf;
    }

    static Object decode(String json, LongFunction<Object> objectOf) {
        return json.isEmpty() ? null : new Decoder(json, objectOf).read();
    }

    private boolean skip(String text) {
        boolean found = json.startsWith(text, at);
        at += found ? text.length() : 0;
        return found;
    }

    private Object read() {
        if (skip("\"")) {
            return readString();
        } else if (skip("[")) {
            return readList();
        } else if (skip("{")) {
            return readMembers();
        } else if (skip("null")) {
            return null;
        } else if (skip("true")) {
            return true;
        }
        return skip("false") ? Boolean.FALSE : readNumber();
    }

    private Object readNumber() {
        int start = at;
        while (at < json.length() && ",]}".indexOf(json.charAt(at)) < 0) {
            at++;
        }
        String digits = json.substring(start, at);
        if (digits.chars().anyMatch(unit -> ".eE".indexOf(unit) >= 0)) {
            return Double.valueOf(digits);
        }
        var number = new BigInteger(digits);
        return number.bitLength() < Long.SIZE ? (Object) number.longValue() : number;
    }

    private String readString() {
        var text = new StringBuilder();
        while (!skip("\"")) {
            if (skip("\\u")) {
                text.append((char) HexFormat.fromHexDigits(json, at, at + 4));
                at += 4;
            } else if (skip("\\")) {
                text.append("\"\\/\b\f\n\r\t".charAt("\"\\/bfnrt".indexOf(json.charAt(at++))));
            } else {
                text.append(json.charAt(at++));
            }
        }
        return text.toString();
    }

    private List<Object> readList() {
        var items = new ArrayList<Object>();
        while (!skip("]")) {
            items.add(read());
            skip(",");
        }
        return items;
    }

    private Object readMembers() {
        var members = new LinkedHashMap<String, Object>();
        while (!skip("}")) {
            String key = (String) read();
            skip(":");
            members.put(key, read());
            skip(",");
        }
        String tag = members.size() == 1 ? members.keySet().iterator().next() : "";
        Object content = members.get(tag);
        return switch (tag) {
            case "$float" -> Double.valueOf(((String) content).replace("nan", "NaN").replace("inf", "Infinity"));
            case "$string" -> Text.of(HexFormat.of().parseHex((String) content));
            case "$bytes" -> HexFormat.of().parseHex((String) content);
            case "$map" -> mapOf((List<?>) content);
            case "$some" -> new Some(content);
            case "$object" -> objectOf.apply((Long) content);
            default -> members;
        };
    }

    private static Map<Object, Object> mapOf(List<?> pairs) {
        var map = new LinkedHashMap<Object, Object>();
        for (Object pair : pairs) {
            map.put(((List<?>) pair).get(0), ((List<?>) pair).get(1));
        }
        return map;
    }
}
