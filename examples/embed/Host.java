import java.nio.file.Path;
import lang.vm.LangException;
import lang.vm.Vm;

/** Runs a unit's {@code main} with nothing granted: all that it can do is compute and print. */
final class Host {
    private Host() { }

    public static void main(String[] arguments) {
        if (arguments.length != 1) {
            System.err.println("usage: Host UNIT");
            System.exit(2);
        }
        try (Vm vm = Vm.builder().build()) {
            Object result = vm.call(vm.addPath(Path.of(arguments[0])) + ".main");
            System.exit(result instanceof Long status ? status.intValue() : 0);
        } catch (LangException error) {
            String type = error instanceof LangException.GuestError uncaught ? uncaught.type() + ": " : "";
            System.err.print("Host: " + type + error.getMessage() + "\n" + error.trace());
            boolean ran = error instanceof LangException.GuestError || error instanceof LangException.OutOfMemory;
            System.exit(ran ? 1 : 125);
        }
    }
}
