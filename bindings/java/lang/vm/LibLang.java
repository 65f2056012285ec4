package lang.vm;

import com.sun.jna.IntegerType;
import com.sun.jna.Library;
import com.sun.jna.Native;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;

/** Finds liblang, and declares the functions of lang.h that the binding uses. An array of one receives a result. */
interface LibLang extends Library {
    Pointer lang_new(Pointer allocator, Pointer context, long seed);
    void lang_free(Pointer vm);
    String lang_error(Pointer vm);
    void lang_set_max_heap(Pointer vm, long bytes);
    void lang_set_budget(Pointer vm, long steps);
    long lang_budget(Pointer vm);
    int lang_collect(Pointer vm);
    int lang_add(Pointer vm, byte[] origin, byte[] bytes, Size size, Pointer[] module);
    int lang_add_path(Pointer vm, byte[] path, Pointer[] module);
    int lang_grant(Pointer vm, int grants, Pointer[] arguments, Size count);
    int lang_declare(Pointer vm, byte[] name, byte[] signature);
    int lang_load(Pointer vm, byte[] module, long[] call);
    int lang_call(Pointer vm, byte[] name, byte[] json, Size size, long[] call);
    int lang_end(Pointer vm, long call);
    int lang_next(Pointer vm, long call, int[] event);
    String lang_event_name(Pointer vm, long call);
    /** A size_t is as wide as a pointer, so {@code size} receives one. */
    Pointer lang_event_text(Pointer vm, long call, Pointer[] size);
    long lang_event_object(Pointer vm, long call);
    int lang_reply(Pointer vm, long call, byte[] json, Size size);
    int lang_throw(Pointer vm, long call, byte[] message, Size size, long object);
    int lang_object_new(Pointer vm, Pointer data, long[] object);
    int lang_get_int(Pointer vm, long call, Size index, long[] value);

    /** C's size_t. */
    final class Size extends IntegerType {
        private static final long serialVersionUID = 1;

        public Size() {
            this(0);
        }

        Size(long value) {
            super(Native.SIZE_T_SIZE, value, true);
        }
    }

    /** The name that scripts/cross gives this system. */
    private static String target() throws IOException {
        String cpu = Map.of("x86-64", "x86_64", "x86", "i686", "ppc", "powerpc")
            .getOrDefault(Platform.ARCH, Platform.ARCH);
        String system = Platform.isWindows() ? "windows"
            : Platform.isMac() ? "macos" : System.getProperty("os.name").toLowerCase(Locale.ROOT);
        // A machine may have both C libraries, so ask which one this process has.
        Path maps = Path.of("/proc/self/maps");
        boolean musl = Platform.isLinux() && Files.isReadable(maps)
            && Files.readString(maps, StandardCharsets.ISO_8859_1).contains("/ld-musl-");
        return system + "-" + cpu + (musl ? "-musl" : "");
    }

    private static LibLang open(File file) {
        return Native.load(file.getAbsolutePath(), LibLang.class, Map.of(OPTION_STRING_ENCODING, "UTF-8"));
    }

    /** Loads the library that LANG_LIBRARY names, or else the jar's own. */
    static LibLang load() {
        String named = System.getenv("LANG_LIBRARY");
        if (named != null && !named.isEmpty()) {
            return open(new File(named));
        }
        try {
            String resource = "/lang/vm/native/" + target() + "/" + System.mapLibraryName("lang");
            if (LibLang.class.getResource(resource) == null) {
                throw new IOException("the jar has none for " + target());
            }
            // JNA removes its copy at exit, or on Windows at the next start.
            return open(Native.extractFromResourcePath(resource, LibLang.class.getClassLoader()));
        } catch (IOException error) {
            throw new UnsatisfiedLinkError(
                "cannot load liblang: " + error.getMessage() + ". Build Lang, and set LANG_LIBRARY to its library.");
        }
    }
}
