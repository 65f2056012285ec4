package lang.vm;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;

/** Strings to and from any bytes. U+DC80 to U+DCFF, alone, stand for the bytes that are not UTF-8. */
final class Text {
    private static final int ESCAPES = 0xDC00;

    private Text() { }

    static boolean isUnicode(String text) {
        return text.codePoints().noneMatch(point -> Character.getType(point) == Character.SURROGATE);
    }

    static byte[] bytes(String text) {
        if (isUnicode(text)) {
            return text.getBytes(UTF_8);
        }
        var out = new ByteArrayOutputStream();
        for (int point : text.codePoints().toArray()) {
            if (point >= ESCAPES + 0x80 && point <= ESCAPES + 0xFF) {
                out.write(point - ESCAPES);
            } else {
                boolean stray = Character.getType(point) == Character.SURROGATE;
                out.writeBytes(Character.toString(stray ? 0xFFFD : point).getBytes(UTF_8));
            }
        }
        return out.toByteArray();
    }

    static String of(byte[] bytes) {
        ByteBuffer in = ByteBuffer.wrap(bytes);
        CharBuffer out = CharBuffer.allocate(bytes.length);
        CharsetDecoder decoder = UTF_8.newDecoder();
        while (decoder.decode(in, out, true).isError()) {
            out.put((char) (ESCAPES + Byte.toUnsignedInt(in.get())));
        }
        return out.flip().toString();
    }

    static byte[] forC(String text) {
        if (text.indexOf(0) >= 0) {
            throw new IllegalArgumentException("a name holds a NUL");
        }
        return bytes(text + '\0');
    }
}
