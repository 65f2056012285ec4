package lang.vm;

import java.util.List;

/** The body of an {@code extern fn}. */
@FunctionalInterface
public interface HostFunction {
    /** Gives the result. The guest sees an exception as {@code host.Exception}. */
    Object call(List<Object> arguments) throws Exception;
}
