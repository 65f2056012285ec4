import java.io.IOException;
import java.lang.reflect.UndeclaredThrowableException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.stream.LongStream;
import lang.vm.Grant;
import lang.vm.HostObject;
import lang.vm.LangException;
import lang.vm.Vm;

/** What is particular to the Java binding. It runs in the folder that holds the compiled guests. */
final class Binding {
    private Binding() { }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Vm vm = Vm.builder().build();
        vm.addPath(Path.of("."));
        values(vm);
        threads(vm);
        hostFunctions(vm);
        grants();
    }

    private static void expect(Object found, Object wanted) {
        if (!wanted.equals(found)) {
            throw new AssertionError("found " + found + ", not " + wanted);
        }
    }

    private static <T> T thrown(Class<T> type, Runnable action) {
        try {
            action.run();
        } catch (RuntimeException error) {
            return type.cast(error);
        }
        throw new AssertionError("no " + type);
    }

    private static void values(Vm vm) {
        String escaped = "a" + (char) 0xDCFF;
        expect(vm.call("values.of_string", escaped), List.of(escaped, 2L));
        expect(vm.call("values.of_string", ""), List.of("", 0L));
        expect(vm.call("values.of_set", new int[] {3, 1, 3}), List.of(3L, 1L));
        expect(vm.call("values.of_any", Optional.of(1e300)), 1e300);
        var cycle = new Object[1];
        cycle[0] = cycle;
        thrown(LangException.WrongType.class, () -> vm.call("values.of_any", cycle));

        Map<String, String> plain = Map.of("name", "plain");
        vm.call("objects.keep", new HostObject(plain));
        expect(vm.call("objects.first") == plain, true);
        expect(vm.call("objects.peek", new HostObject(plain), "empty"), true);
        expect(vm.call("objects.peek", new HostObject(plain), "class"), false);
        expect(vm.call("objects.peek", String.class, "class_loader"), false);
    }

    private static void threads(Vm vm) {
        expect(LongStream.range(0, 100).parallel().map(n -> (Long) vm.call("limits.depth", n)).sum(), 4950L);
        Thread caller = Thread.currentThread();
        new Thread(caller::interrupt).start();
        thrown(CancellationException.class, () -> vm.call("limits.spin_in_try"));
        expect(Thread.interrupted(), true);
    }

    private static void hostFunctions(Vm vm) {
        var checked = new IOException();
        vm.define("calls.lookup", given -> switch ((String) given.get(0)) {
            case "throw" -> throw checked;
            case "spin" -> vm.call("limits.spin");
            default -> {
                vm.close();
                yield null;
            }
        });
        expect(thrown(UndeclaredThrowableException.class, () -> vm.call("calls.total", "throw")).getCause(), checked);
        vm.setBudget(50_000);
        thrown(LangException.BudgetSpent.class, () -> vm.call("calls.total", "spin"));
        expect(vm.call("calls.guarded"), "caught the VM cannot be closed during a call");
        vm.close();
        thrown(IllegalStateException.class, () -> vm.call("calls.double", 1));
    }

    private static void grants() throws IOException, InterruptedException {
        try (Vm vm = Vm.builder().grant(Grant.C_FUNCTIONS, Grant.JIT).arguments("é").build()) {
            vm.addPath(Path.of("."));
            expect(vm.call("files.arguments"), List.of("é"));
            expect(vm.call("native.magnitude", -4), 4L);
            vm.call("children.run");
            expect(new ProcessBuilder("false").start().waitFor(), 1);
            expect(thrown(LangException.Exit.class, () -> vm.call("files.leave")).status(), 3L);
        }
    }
}
