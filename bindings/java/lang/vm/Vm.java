package lang.vm;

import com.sun.jna.Memory;
import com.sun.jna.Pointer;
import java.io.PrintStream;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.lang.reflect.UndeclaredThrowableException;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.function.BiConsumer;
import java.util.function.Function;
import lang.vm.LibLang.Size;

/**
 * One guest, with its own modules and heap. Threads may share it; their calls take turns. Interrupting a thread
 * ends its call with a {@link CancellationException}, and leaves it interrupted.
 *
 * <pre>{@code
 * try (Vm vm = Vm.builder().budget(1_000_000).build()) {
 *     vm.addPath(Path.of("rules.bc"));
 *     boolean allowed = (Boolean) vm.call("rules.allow", user, "read");
 * }
 * }</pre>
 */
public final class Vm implements AutoCloseable {
    /** The budget that a VM has at first. */
    public static final long NO_BUDGET = Long.MAX_VALUE;

    /** In the order of LangEvent. */
    private enum Event { DONE, FAILED, MODULE, CALL, OUTPUT, BUDGET, RELEASED, EXIT }

    private static final int THREW = 1;
    /** The guest runs this many steps at a time, so that an interrupt is noticed. */
    private static final long SLICE = 1 << 22;
    private static final LibLang C = LibLang.load();
    private static final Cleaner CLEANER = Cleaner.create();
    private static final SecureRandom SEEDS = new SecureRandom();

    private final BiConsumer<String, byte[]> output;
    private final Function<String, byte[]> findModule;
    private final Map<String, HostFunction> functions = new HashMap<>(Members.FUNCTIONS);
    private final Map<Long, Object> objects = new HashMap<>();
    private final Map<Object, Long> handles = new IdentityHashMap<>();
    /** It cannot run during a method, because each holds this object's lock. */
    private final Cleaner.Cleanable free;
    private Pointer pointer;
    private long budget;
    private long stepsLeft;
    private int depth;

    /** The settings of a VM. At first it has no limits and no grants, and prints to System.out and System.err. */
    public static final class Builder {
        private long budget = NO_BUDGET;
        private long maxHeap;
        private BiConsumer<String, byte[]> output = Vm::print;
        private Function<String, byte[]> findModule = name -> null;
        private int grants;
        private List<String> arguments = List.of();

        private Builder() { }

        /** Limits the steps of each call, with those that its host functions make. */
        public Builder budget(long steps) {
            budget = steps;
            return this;
        }

        /** Limits the bytes in use. */
        public Builder maxHeap(long bytes) {
            maxHeap = bytes;
            return this;
        }

        /** Receives "stdout" or "stderr", and what is printed. */
        public Builder output(BiConsumer<String, byte[]> receiver) {
            output = Objects.requireNonNull(receiver);
            return this;
        }

        /** Gives the unit of a module that was not added, or null. */
        public Builder findModule(Function<String, byte[]> finder) {
            findModule = Objects.requireNonNull(finder);
            return this;
        }

        /** Adds to what the guest may have. */
        public Builder grant(Grant... more) {
            for (Grant grant : more) {
                grants |= grant.bit;
            }
            return this;
        }

        /** What {@code os.args} gives. */
        public Builder arguments(String... words) {
            arguments = List.of(words);
            return this;
        }

        /** Makes a VM. */
        public Vm build() {
            var vm = new Vm(this);
            vm.configure(this);
            return vm;
        }
    }

    private Vm(Builder settings) {
        output = settings.output;
        findModule = settings.findModule;
        Pointer made = C.lang_new(null, null, SEEDS.nextLong());
        if (made == null) {
            throw new LangException.OutOfMemory("out of memory", "");
        }
        pointer = made;
        free = CLEANER.register(this, () -> C.lang_free(made));
    }

    /** Begins the settings of a new VM. */
    public static Builder builder() {
        return new Builder();
    }

    /** Frees the guest, and lets go of every object that it holds. */
    @Override
    public synchronized void close() {
        if (depth > 0) {
            throw new IllegalStateException("the VM cannot be closed during a call");
        }
        pointer = null;
        free.clean();
        objects.clear();
        handles.clear();
    }

    /** Sets the steps of each later call. */
    public synchronized void setBudget(long steps) {
        budget = Math.max(steps, 0);
    }

    /** Offers a unit or an uncompressed tar archive, and gives its module or entry module. */
    public String add(byte[] data) {
        return add(data, "a unit");
    }

    /** The same, with a name for it in messages. */
    public synchronized String add(byte[] data, String origin) {
        var module = new Pointer[1];
        check(C.lang_add(vm(), Text.forC(origin), data, new Size(data.length), module));
        return module[0].getString(0, "UTF-8");
    }

    /** The same for a folder, a tarball, or a unit with the folder that holds it. */
    public synchronized String addPath(Path path) {
        var module = new Pointer[1];
        check(C.lang_add_path(vm(), Text.forC(path.toFile().getPath()), module));
        return module[0].getString(0, "UTF-8");
    }

    /** Supplies an {@code extern fn}, such as {@code rules.lookup}. */
    public void define(String name, HostFunction function) {
        define(name, "", function);
    }

    /** The same, with a signature such as {@code fn(string) -> int}, which is checked when its module links. */
    public synchronized void define(String name, String signature, HostFunction function) {
        Objects.requireNonNull(function);
        check(C.lang_declare(vm(), Text.forC(name), Text.forC(signature)));
        functions.put(name, function);
    }

    /** Links and initialises a module now, and not at its first call. */
    public synchronized void load(String module) {
        var call = new long[1];
        check(C.lang_load(vm(), Text.forC(module), call));
        run(call[0]);
    }

    /** Calls a public function, such as {@code rules.allow}, with arguments by position. */
    public Object call(String name, Object... arguments) {
        // Java passes a lone null as the array itself.
        return begin(name, arguments == null ? new Object[1] : arguments);
    }

    /** Calls one with arguments by name. */
    public Object apply(String name, Map<String, ?> arguments) {
        return begin(name, arguments);
    }

    /** Frees what the guest no longer reaches, and lets go of the Java objects among it. */
    public synchronized void collect() {
        check(C.lang_collect(vm()));
        load("std.core");
    }

    private static void print(String stream, byte[] data) {
        PrintStream out = stream.equals("stderr") ? System.err : System.out;
        out.write(data, 0, data.length);
        out.flush();
    }

    private synchronized void configure(Builder settings) {
        setBudget(settings.budget);
        C.lang_set_max_heap(vm(), settings.maxHeap);
        var words = new ArrayList<Memory>();
        for (String argument : settings.arguments) {
            byte[] bytes = Text.forC(argument);
            var word = new Memory(bytes.length);
            word.write(0, bytes, 0, bytes.length);
            words.add(word);
        }
        check(C.lang_grant(vm(), settings.grants, words.toArray(new Pointer[1]), new Size(words.size())));
        Reference.reachabilityFence(words);
    }

    private Pointer vm() {
        if (pointer == null) {
            throw new IllegalStateException("the VM is closed");
        }
        return pointer;
    }

    private void check(int status) {
        if (status != 0) {
            throw failure(status, "");
        }
    }

    private LangException failure(int status, String trace) {
        String message = C.lang_error(vm());
        return switch (status) {
            case 2 -> new LangException.Refused(message, trace);
            case 3 -> new LangException.OutOfMemory(message, trace);
            case 4 -> new LangException.NotFound(message, trace);
            case 5 -> new LangException.WrongType(message, trace);
            default -> new LangException(message, trace);
        };
    }

    private long handleOf(Object object) {
        if (!handles.containsKey(object)) {
            var handle = new long[1];
            check(C.lang_object_new(vm(), null, handle));
            handles.put(object, handle[0]);
            objects.put(handle[0], object);
        }
        return handles.get(object);
    }

    private byte[] text(long call) {
        var size = new Pointer[1];
        return C.lang_event_text(vm(), call, size).getByteArray(0, Math.toIntExact(Pointer.nativeValue(size[0])));
    }

    private Object value(long call) {
        return Decoder.decode(Text.of(text(call)), objects::get);
    }

    private synchronized Object begin(String name, Object arguments) {
        byte[] json = Encoder.encode(arguments, this::handleOf);
        var call = new long[1];
        check(C.lang_call(vm(), Text.forC(name), json, new Size(json.length), call));
        return run(call[0]);
    }

    private Object run(long call) {
        if (depth++ == 0) {
            stepsLeft = budget;
        }
        try {
            for (Event event = next(call); event != Event.DONE; event = next(call)) {
                handle(call, event);
            }
            return value(call);
        } finally {
            depth--;
            C.lang_end(vm(), call);
        }
    }

    private Event next(long call) {
        if (Thread.currentThread().isInterrupted()) {
            throw new CancellationException("the call was interrupted");
        }
        long steps = Math.min(SLICE, stepsLeft);
        C.lang_set_budget(vm(), steps);
        var event = new int[1];
        int status = C.lang_next(vm(), call, event);
        stepsLeft -= steps - C.lang_budget(vm());
        if (status == THREW) {
            throw uncaught(call);
        } else if (status != 0) {
            throw failure(status, Text.of(text(call)));
        }
        return Event.values()[event[0]];
    }

    private RuntimeException uncaught(long call) {
        if (objects.get(C.lang_event_object(vm(), call)) instanceof Exception own) {
            return own instanceof RuntimeException unchecked ? unchecked : new UndeclaredThrowableException(own);
        }
        return new LangException.GuestError(C.lang_error(vm()), Text.of(text(call)), C.lang_event_name(vm(), call));
    }

    private void handle(long call, Event event) {
        String name = C.lang_event_name(vm(), call);
        switch (event) {
            case CALL -> answer(call, functions.get(name));
            case OUTPUT -> output.accept(name, text(call));
            case RELEASED -> handles.remove(objects.remove(C.lang_event_object(vm(), call)));
            case MODULE -> {
                byte[] unit = findModule.apply(name);
                if (unit != null) {
                    add(unit, name);
                }
            }
            case BUDGET -> {
                if (stepsLeft <= 0) {
                    throw new LangException.BudgetSpent("the call has spent its budget", "");
                }
            }
            case EXIT -> {
                var status = new long[1];
                check(C.lang_get_int(vm(), call, new Size(0), status));
                throw new LangException.Exit(status[0]);
            }
            default -> throw new AssertionError(event);
        }
    }

    private void answer(long call, HostFunction function) {
        byte[] reply;
        try {
            reply = Encoder.encode(function.call(new ArrayList<>((List<?>) value(call))), this::handleOf);
        } catch (InterruptedException interruption) {
            // The guest must not catch this. The next step ends the call.
            Thread.currentThread().interrupt();
            return;
        } catch (Exception error) {
            byte[] message = Text.bytes(Objects.toString(error.getMessage(), error.getClass().getSimpleName()));
            check(C.lang_throw(vm(), call, message, new Size(message.length), handleOf(error)));
            return;
        }
        check(C.lang_reply(vm(), call, reply, new Size(reply.length)));
    }
}
