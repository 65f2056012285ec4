package lang.vm;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Drives the Java binding through the script on standard input; conformance.txt describes it. */
final class Conformance {
    private static final Map<Class<?>, String> KINDS = Map.of(
        LangException.Refused.class, "refused", LangException.OutOfMemory.class, "memory",
        LangException.NotFound.class, "not-found", LangException.WrongType.class, "wrong-type",
        ArithmeticException.class, "host");

    private interface Principal { }

    private record Account(long id, String name) implements Principal {
        public boolean hasRole(String role) {
            return role.equals("admin");
        }
    }

    private record Line(int number, String verb, String rest) { }

    private final Deque<Line> lines = new ArrayDeque<>();
    private final Map<Long, WeakReference<Account>> objects = new HashMap<>();
    private Vm vm;
    private int number;

    private Conformance(String script) {
        List<String> all = script.lines().toList();
        for (int i = 0; i < all.size(); i++) {
            String line = all.get(i);
            if (line.startsWith("asks std.host.")) {
                i++;
            } else if (!line.isEmpty() && !line.startsWith("#")) {
                lines.add(new Line(i + 1, split(line)[0], split(line)[1]));
            }
        }
    }

    public static void main(String[] arguments) throws IOException {
        var script = new Conformance(Text.of(System.in.readAllBytes()));
        while (!script.lines.isEmpty()) {
            script.act(script.take());
        }
        System.out.println(script.number + " lines");
    }

    private static String[] split(String text) {
        return text.contains(" ") ? text.split(" ", 2) : new String[] {text, ""};
    }

    private static byte[] unit(String module) {
        try {
            return Files.readAllBytes(Path.of(module + ".bc"));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    private boolean sees(String verb) {
        return !lines.isEmpty() && lines.peek().verb().equals(verb);
    }

    private Line take() {
        number = lines.peek().number();
        return lines.remove();
    }

    private String take(String verb, Object found) {
        Line line = take();
        expect(line.verb().equals(verb), verb + " " + found);
        return line.rest();
    }

    /** An Error, because the binding would hand an Exception to the guest. */
    private void expect(boolean met, Object found) {
        if (!met) {
            throw new AssertionError("conformance.txt:" + number + ": found " + found);
        }
    }

    /** Arrays of bytes are not equal by their contents, so this compares JSON. */
    private void expectValue(Object found, String json) {
        byte[] written = Encoder.encode(found, object -> ((Account) object).id());
        expect(Arrays.equals(written, Encoder.encode(value(json), object -> ((Account) object).id())), found);
    }

    private Object value(String json) {
        return Decoder.decode(json.replaceAll("@(\\d)", "{\"\\$object\":$1}"), id -> {
            Account known = objects.containsKey(id) ? objects.get(id).get() : null;
            Account account = known == null ? new Account(id, "ada") : known;
            objects.put(id, new WeakReference<>(account));
            return account;
        });
    }

    private byte[] findModule(String name) {
        expect(take("wants", name).equals(name), name);
        return sees("add") ? unit(take().rest()) : null;
    }

    private Object answer(String name, List<Object> arguments) {
        String[] asked = split(take("asks", name));
        expect(asked[0].equals(name), name);
        expectValue(arguments, asked[1]);
        while (sees("call")) {
            call(take().rest());
        }
        if (sees("throw")) {
            throw new ArithmeticException(take().rest());
        }
        return value(take().rest());
    }

    @SuppressWarnings("unchecked")
    private void call(String line) {
        String name = split(line)[0];
        Object arguments = value(split(line)[1]);
        try {
            Object result = arguments instanceof List<?> list
                ? vm.call(name, list.toArray()) : vm.apply(name, (Map<String, ?>) arguments);
            expectValue(result, take("done", result));
        } catch (LangException.BudgetSpent spent) {
            take("spent", spent);
        } catch (LangException | ArithmeticException error) {
            String[] wanted = split(take("fails", error));
            String kind = error instanceof LangException.GuestError guest ? guest.type() : KINDS.get(error.getClass());
            expect(wanted[0].equals(kind) && error.getMessage().contains(wanted[1]), error);
            while (sees("trace")) {
                expect(((LangException) error).trace().contains(take().rest()), error);
            }
        }
    }

    private void act(Line line) {
        String rest = line.rest();
        switch (line.verb()) {
            case "case" -> {
                vm = Vm.builder().maxHeap(sees("heap") ? Long.parseLong(take().rest()) : 0).findModule(this::findModule)
                    .output((stream, data) -> expect(Text.of(data).equals(take(stream, "") + "\n"), Text.of(data)))
                    .build();
                objects.clear();
            }
            case "budget" -> vm.setBudget(Long.parseLong(rest));
            case "add" -> expect(vm.add(unit(rest)).equals(rest), "another module");
            case "declare" -> vm.define(split(rest)[0], split(rest)[1], given -> answer(split(rest)[0], given));
            case "holds" -> {
                vm.collect();
                System.gc();
                long held = objects.values().stream().filter(object -> object.get() != null).count();
                expect(held == Long.parseLong(rest), held);
            }
            case "call" -> call(rest);
            default -> expect(false, "no such event");
        }
    }
}
