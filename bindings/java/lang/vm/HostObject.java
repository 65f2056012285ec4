package lang.vm;

/** Makes a value cross as a {@code host.Object}, where it would otherwise be copied. */
public record HostObject(Object value) { }
